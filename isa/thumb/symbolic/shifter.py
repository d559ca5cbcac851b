"""The barrel shifter, and the second operand that it makes."""

from collections.abc import Callable
from operator import itemgetter

from ....gen.symbolic.state import SymbolicState
from ....gen.symbolic.terms import (
    Symbolic,
    field,
    is_zero,
    moved_by,
    rotate_right,
    select,
    shift_left,
    subtract,
    xor,
)
from ....gen.symbolic.words import shifted_left, shifted_right_signed
from .decoded import DecodedThumb
from .flags import carry

OperandReader = Callable[[SymbolicState], Symbolic]


SHIFTS: dict[str, Callable[[Symbolic, int], Symbolic]] = {
    "lsl": lambda a, by: shifted_left(a, by, 32),
    "lsr": lambda a, by: field(a, by, 32),
    "asr": lambda a, by: shifted_right_signed(a, by, 32),
    "ror": lambda a, by: rotate_right(a, by, 32),
}
_LAST_BIT_OUT: dict[str, Callable[[int], int]] = {  # a word's bit 32 is clear
    "lsl": lambda by: 32 - by if by <= 32 else 32,
    "lsr": lambda by: by - 1,
    "asr": lambda by: min(by - 1, 31),
    "ror": lambda by: (by - 1) % 32,
}


def second_operand(decoded: DecodedThumb, sets_carry: bool = False) -> OperandReader:
    """The immediate, or else the last register after its shift."""
    if decoded.numbers and not decoded.shift:
        return _immediate(decoded.numbers[0], sets_carry)
    if not decoded.shift:
        return itemgetter(decoded.registers[-1])
    by = decoded.numbers[-1] if decoded.numbers else 1
    return shifted(decoded.shift, decoded.registers[-1], by, sets_carry)


def _immediate(value: int, sets_carry: bool) -> OperandReader:
    is_rotated_byte = value > 0xFF and value // (value & -value) <= 0xFF
    if not (sets_carry and is_rotated_byte):
        return lambda state: value

    def read(state: SymbolicState) -> Symbolic:
        state["c_word"], state["c_at"] = value, 31
        return value

    return read


def shifted(kind: str, source: str, by: int, sets_carry: bool) -> OperandReader:
    if kind == "rrx":
        return _through_carry(source, sets_carry)
    move, last_out = SHIFTS[kind], _LAST_BIT_OUT[kind](by)
    if not (sets_carry and by):
        return lambda state: move(state[source], by)

    def read(state: SymbolicState) -> Symbolic:
        state["c_word"] = a = state[source]
        state["c_at"] = last_out
        return move(a, by)

    return read


def _through_carry(source: str, sets_carry: bool) -> OperandReader:
    def read(state: SymbolicState) -> Symbolic:
        result = xor(field(state[source], 1, 31), shift_left(carry(state), 31))
        if sets_carry:
            state["c_word"], state["c_at"] = state[source], 0
        return result

    return read


def shifted_by_register(kind: str, source: str, distance: str, sets_carry: bool) -> OperandReader:
    move, last_out = SHIFTS[kind], _LAST_BIT_OUT[kind]

    def read(state: SymbolicState) -> Symbolic:
        a, by = state[source], field(state[distance], 0, 8)
        if sets_carry and not isinstance(by, int):
            all_but_one = moved_by(a, subtract(by, 1, 8), move)
            bit = field(all_but_one, 31 if kind == "lsl" else 0, 1)
            state["c_word"], state["c_at"] = select(is_zero(by), carry(state), bit), 0
        elif sets_carry and isinstance(by, int) and by:
            state["c_word"], state["c_at"] = a, last_out(by)
        return moved_by(a, by, move)

    return read
