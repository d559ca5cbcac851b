"""Cycles on a Cortex-M0+ by its reference manual: no wait states, and the one-cycle multiplier."""

from collections.abc import Iterable
from functools import cache

from ...gen.simulation.emulator import Instruction

_TAKEN_BRANCH = 1  # more than one that is not taken
_LISTS = ("ldm", "stm", "push", "pop")
_JUMPS = {"b": 2, "bx": 2, "blx": 2, "bl": 3}
CONDITIONAL_BRANCHES = frozenset(
    f"b{condition}"
    for pair in ("eq ne", "hs lo", "mi pl", "vs vc", "hi ls", "ge lt", "gt le")
    for condition in pair.split()
)


@cache
def _cycles(mnemonic: str, operands: str) -> int:
    if mnemonic in _LISTS:
        registers = operands.partition("{")[2].removesuffix("}").split(", ")
        return len(registers) + (3 if "pc" in registers else 1)
    if mnemonic.startswith(("ldr", "str")) or operands.startswith("pc,"):
        return 2
    return _JUMPS.get(mnemonic, 1)


def cycles(executed: Iterable[Instruction]) -> int:
    """The cost of a whole call, whose last instruction is its return."""
    total, if_not_taken = 0, None
    for address, size, mnemonic, operands in executed:
        if if_not_taken not in (None, address):
            total += _TAKEN_BRANCH
        total += _cycles(mnemonic, operands)
        if_not_taken = address + size if mnemonic in CONDITIONAL_BRANCHES else None
    return total
