"""The status register. Few flags are ever read, so the state holds what they are derived from."""

from collections.abc import Callable

from ....gen.symbolic.state import SymbolicState
from ....gen.symbolic.terms import Symbolic, field, is_zero, join, shift_left, split, xor

CARRY, TRANSFER, INTERRUPTS = "C", "T", "the interrupt flag"
ZERO = "Z's result"  # Z is set if this is zero
_NEGATIVE = "N's result"  # N is its top bit
# S is the sign of a sum that does not wrap: the XOR of its operands' top bits and its carry.
_SIGN_A, _SIGN_B, _SIGN_CARRY = "S's first", "S's second", "S's carry"
_ODD = "N ^ V ^ S"  # zero, unless a flag was written by name
# H is bit 4 of the XOR of a sum and its operands.
_HALF_A, _HALF_B, _HALF_SUM = "H's first", "H's second", "H's result"

SCRATCH_FLAGS = {
    **dict.fromkeys((CARRY, TRANSFER, _SIGN_CARRY, _ODD), 1),
    **dict.fromkeys((_NEGATIVE, _SIGN_A, _SIGN_B, _HALF_A, _HALF_B, _HALF_SUM), 8),
    ZERO: 16,
}


def note_result(
    state: SymbolicState, result: Symbolic, a: Symbolic, b: Symbolic = 0, carry: Symbolic = 0
) -> None:
    """Set Z and N by `result`, and S and V as for a sum or a difference of `a` and `b`."""
    state[ZERO] = state[_NEGATIVE] = result
    state[_SIGN_A], state[_SIGN_B], state[_SIGN_CARRY] = a, b, carry
    state[_ODD] = 0


def note_sum(
    state: SymbolicState, result: Symbolic, a: Symbolic, b: Symbolic, carry: Symbolic
) -> None:
    """Set C and H too. After a subtraction, `carry` is the borrow."""
    note_result(state, result, a, b, carry)
    state[CARRY] = carry
    state[_HALF_A], state[_HALF_B], state[_HALF_SUM] = a, b, result


def _negative(state: SymbolicState) -> Symbolic:
    return field(state[_NEGATIVE], 7, 1)


def _sign(state: SymbolicState) -> Symbolic:
    return xor(field(xor(state[_SIGN_A], state[_SIGN_B]), 7, 1), state[_SIGN_CARRY])


FLAG_READERS: tuple[Callable[[SymbolicState], Symbolic], ...] = (
    lambda state: state[CARRY],
    lambda state: is_zero(state[ZERO]),
    _negative,
    lambda state: xor(xor(_negative(state), _sign(state)), state[_ODD]),
    _sign,
    lambda state: field(xor(xor(state[_HALF_A], state[_HALF_B]), state[_HALF_SUM]), 4, 1),
    lambda state: state[TRANSFER],
    lambda state: state[INTERRUPTS],
)
"""By their bits in the status register."""


def read_status(state: SymbolicState) -> Symbolic:
    return join(1, *(read(state) for read in FLAG_READERS))


def write_status(state: SymbolicState, value: Symbolic) -> None:
    carry, zero, negative, overflow, sign, half, transfer, interrupts = split(value, 1, 8)
    note_result(state, shift_left(negative, 7), 0, 0, sign)
    state[ZERO], state[_ODD] = xor(zero, 1), xor(xor(negative, overflow), sign)
    state[_HALF_A], state[_HALF_B], state[_HALF_SUM] = 0, 0, shift_left(half, 4)
    state[CARRY], state[TRANSFER], state[INTERRUPTS] = carry, transfer, interrupts


def write_flag(state: SymbolicState, number: int, value: int) -> None:
    bits = (value if at == number else read(state) for at, read in enumerate(FLAG_READERS))
    write_status(state, join(1, *bits))
