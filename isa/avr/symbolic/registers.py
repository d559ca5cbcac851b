"""The names of the registers in the state, and their use in pairs."""

from ....gen.symbolic.state import SymbolicState
from ....gen.symbolic.terms import Symbolic, join, split

NAMES = tuple(f"r{number}" for number in range(32))
STACK_POINTER, FLASH_BANK = "SP", "RAMPZ"
SHIELDED = "the shielded instruction"  # its address: no interrupt can come before it


def read_pair(state: SymbolicState, number: int) -> Symbolic:
    low, high = state[NAMES[number]], state[NAMES[number + 1]]
    if isinstance(low, int) and isinstance(high, int):
        return low | high << 8
    return join(8, low, high)


def write_pair(state: SymbolicState, number: int, value: Symbolic) -> None:
    halves = (value & 255, value >> 8) if isinstance(value, int) else split(value, 8, 2)
    state[NAMES[number]], state[NAMES[number + 1]] = halves
