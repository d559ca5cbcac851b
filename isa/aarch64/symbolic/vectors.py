"""Instructions that compute in the SIMD registers, or move values to and from them."""

import re
from functools import partial

from ....gen.symbolic.core import StateChange
from ....gen.symbolic.terms import mask
from ...neon.symbolic import arithmetic
from ...neon.symbolic.arithmetic import REDUCING, WIDENING, computed, in_each_lane
from ...neon.symbolic.lanes import extended
from ...neon.symbolic.moves import (
    PERMUTATIONS,
    extracted,
    paired,
    permuted,
    repeated,
    replaced,
    reversed_within,
)
from ...neon.symbolic.operands import VectorRegister, immediate, matched
from ...neon.symbolic.readers import Reader, UnknownForm, applied, assigning, bits_of, constant
from ...neon.symbolic.tables import looked_up
from .operands import general, is_general, vector, vector_list


def vector_effect(name: str, operands: list[str]) -> StateChange:
    first, *sources = operands
    if is_general(first):
        matched(r"[usf]?mov", name)
        register, source = general(first), _moved(*sources)
        extend = partial(extended, source.bits, register.bits, name == "smov")
        return assigning(register.name, applied(extend, source.read))
    target = vector(first)
    if name not in ("mov", "ins", "fmov", "dup"):
        return assigning(target.name, _result(name, target, sources))
    if name == "fmov" and target.bits < 32:
        raise UnknownForm  # half precision is an extension
    value = general(sources[0]).read if is_general(sources[0]) else vector(sources[0]).read
    if target.lane is not None:
        value = applied(partial(replaced, target.bits, target.lane), target.whole, value)
    elif name == "dup":
        value = applied(partial(repeated, target.bits, target.lanes), value)
    return assigning(target.name, value)


def _moved(text: str) -> VectorRegister:
    if text[0] == "h":
        raise UnknownForm  # half precision is an extension
    return vector(text)


def _result(name: str, target: VectorRegister, sources: list[str]) -> Reader:
    _, bits, lanes, _ = target
    size, stem = target.width // 8, name.removesuffix("2")
    match name, sources:
        case "movi" | "mvni" | "orr" | "bic", [value, *shift] if value[0] == "#":
            pattern = _pattern(immediate(value), *shift) ^ -(name == "mvni")
            filled = in_each_lane(pattern & mask(bits), bits, lanes)
            if name[0] == "m":
                return filled
            return computed(name, bits, lanes, target.whole, [target.whole, filled])
        case "rev16" | "rev32" | "rev64", [a]:
            return reversed_within(int(name[3:]), bits, size, vector(a).whole)
        case "ext", [a, b, start]:
            return extracted(immediate(start), size, vector(a).whole, vector(b).whole)
        case "tbl" | "tbx", [table, indices]:
            old = target.whole if name == "tbx" else constant(0)
            rows = [each.whole for each in vector_list(table)]
            return applied(partial(looked_up, lanes, 16), vector(indices).read, old, *rows)
        case _, [a, b] if name[:-1] in PERMUTATIONS:
            half = int(name[-1]) - 1
            return permuted(name[:-1], half, bits, lanes, vector(a).whole, vector(b).whole)
        case _, [a, b] if name[:-1] in REDUCING and name[-1] == "p":
            return arithmetic.pairwise(name[:-1], bits, lanes, vector(a).whole, vector(b).whole)
        case _, [a] if name[:-1] in REDUCING and name[-1] in "pv":
            return arithmetic.across(name[:-1], bits, vector(a).lanes, vector(a).whole)
        case _, [a, *by] if stem in ("xtn", "shrn"):
            low = immediate(by[0]) if by else 0
            narrow = arithmetic.narrowed(bits, 64 // bits, low, vector(a).whole)
            return narrow if name == stem else applied(paired, target.whole, narrow)
    if found := re.fullmatch(rf"([usp]?)({'|'.join(WIDENING)})", stem):
        operation = "pmul" if found[1] == "p" else WIDENING[found[2]]
        readers = [_operand(each, target, found[1] == "s", name != stem) for each in sources]
        return computed(operation, bits, lanes, target.whole, readers)
    return computed(name, bits, lanes, target.whole, [_operand(each, target) for each in sources])


def _pattern(byte: int, shift: str = "lsl #0") -> int:
    """MSL shifts ones in."""
    found = matched(r"([lm])sl (#\w+)", shift)
    by = immediate(found[2])
    return byte << by | (mask(by) if found[1] == "m" else 0)


def _operand(
    text: str, target: VectorRegister, is_signed: bool = False, is_upper: bool = False
) -> Reader:
    """With as many lanes as the target, and as wide. Narrow ones may come from the upper half."""
    if text[0] == "#":
        return in_each_lane(immediate(text), target.bits, target.lanes)
    source = vector(text)
    is_narrow = source.bits < target.bits
    if source.lane is not None:
        read = applied(partial(repeated, source.bits, target.lanes), source.read)
    else:
        read = bits_of(source.whole, 64, 64) if is_narrow and is_upper else source.whole
    return arithmetic.widened(source.bits, target.lanes, is_signed, read) if is_narrow else read
