"""The instructions that touch only registers and flags."""

from collections.abc import Callable
from functools import partial

from ....gen.symbolic.core import StateChange
from ....gen.symbolic.state import SymbolicState
from ....gen.symbolic.terms import (
    Symbolic,
    and_,
    field,
    join,
    not_,
    ones,
    or_,
    product,
    remembered,
    rotate_right,
    shift_left,
    sign_extend,
    spread,
    total,
    xor,
)
from ..simulator.decode import Decoded
from .flags import CARRY, INTERRUPTS, TRANSFER, ZERO, note_result, note_sum, write_flag
from .registers import NAMES, read_pair, write_pair

_WithCarry = tuple[Symbolic, Symbolic]  # a result, and its carry or borrow
_NameOrByte = str | int  # a register's name, or a constant


@remembered
def _sum(a: Symbolic, b: Symbolic, carry: Symbolic, bits: int) -> _WithCarry:
    # Shifts and rotations to the left are spelled as sums, but need no adder.
    if a == b:
        return xor(shift_left(field(a, 0, bits - 1), 1), carry), field(a, bits - 1, 1)
    if b == 0 and not ones(a) & 1:
        return xor(a, carry), 0
    whole = total(a, b, carry)
    return field(whole, 0, bits), field(whole, bits, 1)


@remembered
def _difference(a: Symbolic, b: Symbolic, borrow: Symbolic, bits: int) -> _WithCarry:
    if a == b:
        return spread(borrow, bits), borrow
    whole = total(a, not_(b, bits), xor(borrow, 1))
    return field(whole, 0, bits), xor(field(whole, bits, 1), 1)


@remembered
def _halved(a: Symbolic, top: Symbolic) -> _WithCarry:
    return join(7, field(a, 1, 7), top), field(a, 0, 1)


@remembered
def _with_bit(a: Symbolic, at: int, bit: Symbolic) -> Symbolic:
    return xor(and_(a, 255 ^ 1 << at), shift_left(bit, at))


def _add(d: str, r: _NameOrByte, is_chained: bool = False) -> StateChange:
    def effect(state: SymbolicState) -> None:
        a, b = state[d], state[r]
        result, carry = _sum(a, b, state[CARRY] if is_chained else 0, 8)
        note_sum(state, result, a, b, carry)
        state[d] = result

    return effect


def _subtract(
    d: str, r: _NameOrByte, is_chained: bool = False, is_kept: bool = True
) -> StateChange:
    def effect(state: SymbolicState) -> None:
        a, b = state[d], r if isinstance(r, int) else state[r]
        result, borrow = _difference(a, b, state[CARRY] if is_chained else 0, 8)
        zero = or_(state[ZERO], result) if is_chained else result
        note_sum(state, result, a, b, borrow)
        state[ZERO] = zero
        if is_kept:
            state[d] = result

    return effect


def _logic(
    compute: Callable[[Symbolic, Symbolic], Symbolic], d: str, r: _NameOrByte
) -> StateChange:
    def effect(state: SymbolicState) -> None:
        state[d] = result = compute(state[d], r if isinstance(r, int) else state[r])
        note_result(state, result, result)

    return effect


def _move(d: str, r: _NameOrByte) -> StateChange:
    def effect(state: SymbolicState) -> None:
        state[d] = r if isinstance(r, int) else state[r]

    return effect


def _multiply(d: str, r: _NameOrByte, signed: int = 0, shift: int = 0) -> StateChange:
    """The first so many operands are `signed`."""

    def effect(state: SymbolicState) -> None:
        a = sign_extend(state[d], 8, 16) if signed > 0 else state[d]
        b = sign_extend(state[r], 8, 16) if signed > 1 else state[r]
        whole = product(a, b, 16)
        state[ZERO] = result = field(shift_left(whole, shift), 0, 16)
        state[CARRY] = field(whole, 15, 1)
        write_pair(state, 0, result)

    return effect


def _count(compute: Callable[..., _WithCarry], d: str) -> StateChange:
    def effect(state: SymbolicState) -> None:
        result, carry = compute(a := state[d], 1, 0, 8)
        note_result(state, result, a, 1, carry)
        state[d] = result

    return effect


def _shift_right(top: Callable[[SymbolicState, Symbolic], Symbolic], d: str) -> StateChange:
    def effect(state: SymbolicState) -> None:
        result, carry = _halved(a := state[d], top(state, a))
        note_result(state, result, 0, 0, carry)
        state[d], state[CARRY] = result, carry

    return effect


def _complement(d: str) -> StateChange:
    def effect(state: SymbolicState) -> None:
        state[d] = result = xor(state[d], 255)
        note_result(state, result, result)
        state[CARRY] = 1

    return effect


def _negate(d: str) -> StateChange:
    def effect(state: SymbolicState) -> None:
        result, borrow = _difference(0, b := state[d], 0, 8)
        note_sum(state, result, 0, b, borrow)
        state[d] = result

    return effect


def _writing(name: str, compute: Callable[[SymbolicState], Symbolic]) -> StateChange:
    def effect(state: SymbolicState) -> None:
        state[name] = compute(state)

    return effect


def _move_pair(to: int, source: int) -> StateChange:
    low, high, source_low, source_high = *NAMES[to : to + 2], *NAMES[source : source + 2]

    def effect(state: SymbolicState) -> None:
        state[low], state[high] = state[source_low], state[source_high]

    return effect


def _change_pair(compute: Callable[..., _WithCarry], number: int, amount: int) -> StateChange:
    high = NAMES[number + 1]

    def effect(state: SymbolicState) -> None:
        before = state[high]
        result, carry = compute(read_pair(state, number), amount, 0, 16)
        write_pair(state, number, result)
        note_result(state, state[high], before, 0, carry)
        state[ZERO], state[CARRY] = result, carry

    return effect


_OF_TWO: dict[str, Callable[[str, _NameOrByte], StateChange]] = {
    "add": _add,
    "adc": partial(_add, is_chained=True),
    "sub": _subtract,
    "sbc": partial(_subtract, is_chained=True),
    "cp": partial(_subtract, is_kept=False),
    "cpc": partial(_subtract, is_chained=True, is_kept=False),
    "and": partial(_logic, and_),
    "or": partial(_logic, or_),
    "eor": partial(_logic, xor),
    "mov": _move,
    **{
        f"{'f' * shift}mul{suffix}": partial(_multiply, signed=signed, shift=shift)
        for shift in (0, 1)
        for signed, suffix in enumerate(("", "su", "s"))
    },
}
_WITH_IMMEDIATE = {f"{name}i": _OF_TWO[name] for name in ("sub", "sbc", "cp", "and", "or")}
_OF_ONE: dict[str, Callable[[str], StateChange]] = {
    "com": _complement,
    "neg": _negate,
    "inc": partial(_count, _sum),
    "dec": partial(_count, _difference),
    "lsr": partial(_shift_right, lambda state, a: 0),
    "asr": partial(_shift_right, lambda state, a: field(a, 7, 1)),
    "ror": partial(_shift_right, lambda state, a: state[CARRY]),
    "swap": lambda d: _writing(d, lambda state: rotate_right(state[d], 4, 8)),
}


def computing_effect(instruction: Decoded) -> StateChange | None:
    name, d, r, k = instruction.mnemonic, NAMES[instruction.d], instruction.r, instruction.k
    if name in _OF_TWO:
        return _OF_TWO[name](d, NAMES[r])
    if name in _WITH_IMMEDIATE:
        return _WITH_IMMEDIATE[name](d, k)
    if name in _OF_ONE:
        return _OF_ONE[name](d)
    match name:
        case "nop":
            return lambda state: None
        case "ldi":
            return _move(d, k)
        case "movw":
            return _move_pair(instruction.d, r)
        case "adiw" | "sbiw":
            return _change_pair(_sum if name == "adiw" else _difference, instruction.d, k)
        case "bst":
            return _writing(TRANSFER, lambda state: field(state[d], r, 1))
        case "bld":
            return _writing(d, lambda state: _with_bit(state[d], r, state[TRANSFER]))
        case "bset" | "bclr":
            return lambda state: write_flag(state, r, int(name == "bset"))
        case "sei" | "cli":
            return _move(INTERRUPTS, int(name == "sei"))
    return None
