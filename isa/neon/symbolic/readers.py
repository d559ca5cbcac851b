"""Builds an instruction's effect from its operands once, so that each run of it is cheap."""

from collections.abc import Callable

from ....gen.symbolic.core import StateChange
from ....gen.symbolic.state import SymbolicState
from ....gen.symbolic.terms import Symbolic, field

Reader = Callable[[SymbolicState], Symbolic]
Writer = Callable[[SymbolicState, Symbolic], None]


class UnknownForm(Exception):
    """An instruction, or one of its operands, has no meaning here."""


def constant(value: Symbolic) -> Reader:
    return lambda state: value


def bits_of(read: Reader, low: int, bits: int) -> Reader:
    return lambda state: field(read(state), low, bits)


def applied(function: Callable[..., Symbolic], *readers: Reader) -> Reader:
    match readers:
        case [a]:
            return lambda state: function(a(state))
        case [a, b]:
            return lambda state: function(a(state), b(state))
    return lambda state: function(*[read(state) for read in readers])


def writer(register: str) -> Writer:
    def write(state: SymbolicState, value: Symbolic) -> None:
        state[register] = value

    return write


def assigning(register: str, read: Reader) -> StateChange:
    def effect(state: SymbolicState) -> None:
        state[register] = read(state)

    return effect
