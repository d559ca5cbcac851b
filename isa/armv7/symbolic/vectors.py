"""NEON's computations and moves. Most have the meaning of an instruction of AArch64."""

from collections.abc import Sequence
from functools import partial
from operator import itemgetter

from ....gen.symbolic.core import StateChange
from ....gen.symbolic.state import SymbolicState
from ....gen.symbolic.terms import join, mask
from ...neon.symbolic import arithmetic
from ...neon.symbolic.arithmetic import WIDENING, computed, in_each_lane
from ...neon.symbolic.lanes import extended
from ...neon.symbolic.moves import PERMUTATIONS, extracted, permuted, repeated, reversed_within
from ...neon.symbolic.operands import VectorRegister, immediate, matched
from ...neon.symbolic.readers import (
    Reader,
    UnknownForm,
    Writer,
    applied,
    assigning,
    bits_of,
    constant,
    writer,
)
from ...neon.symbolic.tables import looked_up
from .operands import is_general, listed, vector

# AArch64's names, by the name here and the letter of the type. The others are the same.
_NAMES = {
    ("mul", "p"): "pmul",
    ("ceq", "i"): "cmeq",
    ("tst", ""): "cmtst",
    ("cgt", "u"): "cmhi",
    ("cge", "u"): "cmhs",
    **{(f"c{relation}", "s"): f"cm{relation}" for relation in ("gt", "ge", "lt", "le")},
    **{(name, sign): sign + name for name in ("shl", "shr", "sra", "min", "max") for sign in "us"},
}


def vector_effect(name: str, kind: str, operands: list[str]) -> StateChange:
    if name == "mov" and kind in ("f32", "f64") and not operands[1].startswith("#"):
        kind = ""  # which only copies bits
    found = matched(r"(?:([ius]?|p(?=8))(8|16|32|64))?", kind)
    letter, bits = found[1] or "", int(found[2] or 64)
    if name == "mov" and any(map(is_general, operands)):
        return _with_general(letter == "s", bits, operands)
    if not operands:
        raise UnknownForm
    target = vector(operands[0])
    if name in (*PERMUTATIONS, "swp"):
        return _exchanging(name, bits, target, vector(operands[1]))
    result = _result(name, letter, bits, target, operands[1:])
    if target.lane is None:
        return assigning(target.name, result)
    write = target.write
    return lambda state: write(state, result(state))


def _at_once(writers: Sequence[Writer], readers: Sequence[Reader]) -> StateChange:
    def effect(state: SymbolicState) -> None:
        for write, value in zip(writers, [read(state) for read in readers], strict=True):
            write(state, value)

    return effect


def _with_general(is_signed: bool, bits: int, operands: list[str]) -> StateChange:
    match [each if is_general(each) else vector(each, bits) for each in operands]:
        case [str(word), VectorRegister() as part]:
            return assigning(word, applied(partial(extended, part.bits, 32, is_signed), part.read))
        case [VectorRegister() as part, str(word)]:
            return _at_once([part.write], [itemgetter(word)])
        case [str(low), str(high), VectorRegister(bits=64) as both] if low != high:
            halves = [bits_of(both.read, at, 32) for at in (0, 32)]
            return _at_once([writer(low), writer(high)], halves)
        case [VectorRegister(bits=64) as both, str(low), str(high)]:
            whole = applied(partial(join, 32), itemgetter(low), itemgetter(high))
            return _at_once([both.write], [whole])
    raise UnknownForm


def _exchanging(name: str, bits: int, a: VectorRegister, b: VectorRegister) -> StateChange:
    if a == b:
        raise UnknownForm  # the architecture leaves the result open
    results = [b.read, a.read]
    if name != "swp":
        results = [permuted(name, half, bits, a.width // bits, a.read, b.read) for half in (0, 1)]
    return _at_once([a.write, b.write], results)


def _result(
    name: str, letter: str, bits: int, target: VectorRegister, sources: list[str]
) -> Reader:
    lanes, size, old = target.width // bits, target.width // 8, target.read
    match name, sources:
        case "mov" | "mvn" | "orr" | "bic", [value] if value[0] == "#":
            filled = in_each_lane((immediate(value) ^ -(name == "mvn")) & mask(bits), bits, lanes)
            return filled if name[0] == "m" else computed(name, bits, lanes, old, [old, filled])
        case "mov", [a]:
            return vector(a).read
        case "orr", [a, b] if a == b:
            return vector(a).read
        case "dup", [a]:
            element = itemgetter(a) if is_general(a) else vector(a, bits).read
            return applied(partial(repeated, bits, lanes), element)
        case "rev16" | "rev32" | "rev64", [a] if bits < int(name[3:]):
            return reversed_within(int(name[3:]), bits, size, vector(a).read)
        case "ext", [a, b, start] if immediate(start) < lanes:
            return extracted(immediate(start) * bits // 8, size, vector(a).read, vector(b).read)
        case "tbl" | "tbx", [table, indices]:
            rows = [vector(each).read for each in listed(table)]
            kept = old if name == "tbx" else constant(0)
            return applied(partial(looked_up, 8, 8), vector(indices).read, kept, *rows)
        case "padd" | "pmin" | "pmax", [a, b]:
            operation = _NAMES.get((name[1:], letter), name[1:])
            return arithmetic.pairwise(operation, bits, lanes, vector(a).read, vector(b).read)
        case "movn" | "shrn", [a, *by]:
            low = immediate(by[0]) if by else 0
            return arithmetic.narrowed(bits // 2, 2 * lanes, low, vector(a).read)
        case "movl", [a]:
            return arithmetic.widened(bits, lanes // 2, letter == "s", vector(a).read)
        case _ if name in WIDENING:
            readers = [_wide_operand(each, bits, letter == "s") for each in sources]
            operation = "pmul" if letter == "p" else WIDENING[name]
            return computed(operation, 2 * bits, lanes // 2, old, readers)
    readers = [_operand(each, bits, lanes) for each in sources]
    return computed(_NAMES.get((name, letter), name), bits, lanes, old, readers)


def _operand(text: str, bits: int, lanes: int) -> Reader:
    if text[0] == "#":
        return in_each_lane(immediate(text), bits, lanes)
    read = vector(text, bits).read
    return applied(partial(repeated, bits, lanes), read) if text.endswith("]") else read


def _wide_operand(text: str, bits: int, is_signed: bool) -> Reader:
    """With lanes of twice the `bits`, which those of a Q register already have."""
    lanes = 64 // bits
    if text[0] in "#q":
        return _operand(text, 2 * bits, lanes)
    return arithmetic.widened(bits, lanes, is_signed, _operand(text, bits, lanes))
