"""Instructions that compute in the general registers."""

from collections.abc import Callable
from functools import partial
from operator import itemgetter

from ....gen.symbolic.core import StateChange
from ....gen.symbolic.state import SymbolicState
from ....gen.symbolic.terms import (
    Symbolic,
    SymbolicBytes,
    add,
    and_,
    field,
    join,
    mask,
    moved_by,
    not_,
    or_,
    product,
    select,
    shift_left,
    split,
    subtract,
    total,
    xor,
)
from ....gen.symbolic.words import leading_zeros, reversed_bits
from ...neon.symbolic.lanes import extended
from ...neon.symbolic.moves import reversed_within
from ...neon.symbolic.operands import immediate
from ...neon.symbolic.readers import Reader, UnknownForm, applied, assigning, constant
from .flags import FLAGS, condition, flags_of_logic, flags_of_sum
from .operands import SHIFTS, GeneralRegister, general, modified

# As base instructions. Z is the zero register, and * is all the operands that are not named.
_ALIASES = {
    "cmp": "subs Z 0 *",
    "cmn": "adds Z 0 *",
    "tst": "ands Z 0 *",
    "neg": "sub 0 Z *",
    "negs": "subs 0 Z *",
    "ngc": "sbc 0 Z *",
    "ngcs": "sbcs 0 Z *",
    "mvn": "orn 0 Z *",
    "movz": "mov *",
    "movn": "orn 0 Z *",
    "bfc": "bfi 0 Z *",
    "mul": "madd * Z",
    "mneg": "msub * Z",
    **{f"{sign}mull": f"{sign}maddl * Z" for sign in "us"},
    **{f"{sign}mnegl": f"{sign}msubl * Z" for sign in "us"},
}
# Each with whether it inverts its second operand.
_LOGICAL = {
    **{"and": (and_, False), "orr": (or_, False), "eor": (xor, False)},
    **{"bic": (and_, True), "orn": (or_, True), "eon": (xor, True)},
}
_SUMS = ("add", "sub", "adc", "sbc")
_CHANGES: dict[str, Callable[[Symbolic, int], Symbolic]] = {
    "el": lambda a, bits: a,
    "inc": lambda a, bits: add(a, 1, bits),
    "inv": not_,
    "neg": lambda a, bits: subtract(0, a, bits),
}


def integer_effect(name: str, operands: list[str]) -> StateChange:
    if name in _ALIASES:
        name, operands = _unaliased(name, operands)
    target = general(operands[0])
    bits, base = target.bits, name.removesuffix("s")
    if name in ("ccmp", "ccmn"):
        return _conditional_comparison(name, target, *operands[1:])
    if base in _SUMS:
        a, b = general(operands[1]).read, modified(bits, *operands[2:])
        return _sum(target, *_addends(base, bits, a, b), sets_flags=name != base)
    if base in _LOGICAL:
        a, b = general(operands[1]).read, modified(bits, *operands[2:])
        operation, inverts = _LOGICAL[base]
        result = applied(operation, a, applied(not_, b, constant(bits)) if inverts else b)
        return assigning(target.name, result) if name == base else _testing(target, result)
    return assigning(target.name, _result(name, target, operands[1:]))


def _unaliased(name: str, operands: list[str]) -> tuple[str, list[str]]:
    name, *places = _ALIASES[name].split()
    zero = "wzr" if operands[0][0] == "w" else "xzr"
    parts = {"Z": [zero], "0": operands[:1], "*": operands["0" in places :]}
    return name, [operand for place in places for operand in parts[place]]


def _addends(name: str, bits: int, a: Reader, b: Reader) -> tuple[Reader, Reader, Reader]:
    subtracts = name[0] == "s"
    carry: Reader = itemgetter("c") if name[2] == "c" else constant(int(subtracts))
    return a, applied(xor, b, constant(mask(bits))) if subtracts else b, carry


def _sum(
    target: GeneralRegister, a: Reader, b: Reader, carry: Reader, sets_flags: bool
) -> StateChange:
    name, bits = target

    def effect(state: SymbolicState) -> None:
        addends = a(state), b(state), carry(state)
        state[name] = field(total(*addends), 0, bits)
        if sets_flags:
            state["n"], state["z"], state["c"], state["v"] = flags_of_sum(*addends, bits)

    return effect


def _testing(target: GeneralRegister, result: Reader) -> StateChange:
    def effect(state: SymbolicState) -> None:
        state[target.name] = value = result(state)
        state.update(zip(FLAGS, flags_of_logic(value, target.bits), strict=True))

    return effect


def _conditional_comparison(
    name: str, first: GeneralRegister, second: str, otherwise: str, code: str
) -> StateChange:
    bits, holds = first.bits, condition(code)
    addends = _addends("sub" if name == "ccmp" else "add", bits, first.read, modified(bits, second))
    given: SymbolicBytes = split(immediate(otherwise), 1, 4)[::-1]

    def effect(state: SymbolicState) -> None:
        found = flags_of_sum(*(read(state) for read in addends), bits)
        state.update(zip(FLAGS, map(partial(select, holds(state)), found, given), strict=True))

    return effect


def _result(name: str, target: GeneralRegister, sources: list[str]) -> Reader:
    bits, width = target.bits, constant(target.bits)
    match name, sources:
        case "mov", _:
            return modified(bits, *sources)
        case "adr" | "adrp", [address]:
            return modified(bits, address)
        case "movk", [part, *shift]:
            low = immediate(shift[0].removeprefix("lsl ")) if shift else 0
            return applied(partial(_inserted, low, 16, bits), target.read, modified(bits, part))
        case "uxtb" | "uxth" | "sxtb" | "sxth" | "sxtw", [a]:
            return modified(bits, a, name)
        case "lsl" | "lsr" | "asr" | "ror", [a, by] if by[0] == "#":
            return modified(bits, a, f"{name} {by}")
        case "lsl" | "lsr" | "asr" | "ror", [a, by]:
            return applied(partial(_shifted, name, bits), general(a).read, general(by).read)
        case "extr", [high, low_half, by]:
            both = applied(partial(join, bits), general(low_half).read, general(high).read)
            return applied(field, both, constant(immediate(by)), width)
        case "ubfx" | "sbfx" | "ubfiz" | "sbfiz" | "bfi" | "bfxil", [a, start, length]:
            return _bit_field(name, target, general(a).read, immediate(start), immediate(length))
        case "rev" | "rev16" | "rev32", [a]:
            return reversed_within(int(name[3:] or bits), 8, bits // 8, general(a).read)
        case "rbit" | "clz", [a]:
            return applied(
                leading_zeros if name == "clz" else reversed_bits, general(a).read, width
            )
        case "csel" | "csinc" | "csinv" | "csneg", [a, b, code]:
            other = applied(_CHANGES[name[2:]], general(b).read, width)
            return applied(select, condition(code), general(a).read, other)
        case "cinc" | "cinv" | "cneg", [a, code]:
            changed = applied(_CHANGES[name[1:]], general(a).read, width)
            return applied(select, condition(code), changed, general(a).read)
        case "cset" | "csetm", [code]:
            value = constant(1 if name == "cset" else mask(bits))
            return applied(select, condition(code), value, constant(0))
        case "madd" | "msub" | "umaddl" | "umsubl" | "smaddl" | "smsubl", [a, b, start]:
            factors = [_factor(general(each), bits, name[0] == "s") for each in (a, b)]
            combine, term = add if "add" in name else subtract, applied(product, *factors, width)
            return applied(combine, general(start).read, term, width)
        case "umulh" | "smulh" | "udiv" | "sdiv", [a, b]:
            numbers = [_number(general(each), name[0] == "s") for each in (a, b)]
            compute = _quotient if name.endswith("div") else lambda a, b: a * b >> bits
            return applied(lambda a, b: compute(a, b) & mask(bits), *numbers)
    raise UnknownForm


def _shifted(name: str, bits: int, a: Symbolic, amount: Symbolic) -> Symbolic:
    amount = field(amount, 0, bits.bit_length() - 1)
    return moved_by(a, amount, lambda a, by: SHIFTS[name](a, by, bits))


def _inserted(low: int, length: int, bits: int, old: Symbolic, new: Symbolic) -> Symbolic:
    kept = and_(old, mask(bits) ^ mask(length) << low)
    return or_(kept, shift_left(field(new, 0, length), low))


def _bit_field(name: str, target: GeneralRegister, a: Reader, low: int, length: int) -> Reader:
    if "x" in name:  # the field moves down, and not up
        a, low = applied(field, a, constant(low), constant(length)), 0
    if name[0] == "b":
        return applied(partial(_inserted, low, length, target.bits), target.read, a)
    wide = applied(partial(extended, length, target.bits - low, name[0] == "s"), a)
    return applied(shift_left, wide, constant(low))


def _factor(register: GeneralRegister, bits: int, is_signed: bool) -> Reader:
    """On small cores, a product of 64-bit operands can end early."""
    if register.bits == 64:
        return _number(register, is_signed=False)
    return applied(partial(extended, 32, bits, is_signed), register.read)


def _number(register: GeneralRegister, is_signed: bool) -> Reader:
    """An operand that may decide how long its instruction takes, and so must be known."""
    read, sign = register.read, is_signed << register.bits - 1
    return lambda state: (state.known(read(state), "can take a time chosen") ^ sign) - sign


def _quotient(a: int, b: int) -> int:
    """Rounded towards zero."""
    size = abs(a) // abs(b) if b else 0
    return size if (a < 0) == (b < 0) else -size
