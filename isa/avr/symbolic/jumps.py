"""Branches, skips, calls and returns, with the cycles of each way."""

from collections.abc import Callable

from ....gen.symbolic.core import Jump, Meaning, StateChange
from ....gen.symbolic.state import SymbolicState
from ....gen.symbolic.terms import Symbolic, field, is_zero, join, shift_left, split, xor
from ..simulator.decode import Decoded, Z
from .flags import FLAG_READERS
from .registers import NAMES, read_pair
from .transfers import pop, push

SKIPS = ("sbrc", "sbrs", "cpse")
_JumpTarget = Callable[[SymbolicState], Symbolic]


def skip_meaning(skip: Decoded, skipped_bytes: int) -> Meaning:
    d, r, target = NAMES[skip.d], skip.r, skip.end + skipped_bytes
    compares, if_clear = skip.mnemonic == "cpse", int(skip.mnemonic == "sbrc")

    def effect(state: SymbolicState) -> Jump:
        if compares:
            return Jump(target, is_zero(xor(state[d], state[NAMES[r]])))
        return Jump(target, xor(field(state[d], r, 1), if_clear))

    return Meaning(skip.size, str(skip), effect, skip.cycles, skip.cycles + skipped_bytes // 2)


def jump_meaning(instruction: Decoded, link_bytes: int) -> Meaning | None:
    """A return address has `link_bytes`, and each takes a cycle."""
    name, target, cycles = instruction.mnemonic, instruction.k, instruction.cycles
    link = split(instruction.end // 2, 8, link_bytes)

    def timed(effect: StateChange, if_taken: int) -> Meaning:
        return Meaning(instruction.size, str(instruction), effect, cycles, if_taken)

    def calling(where: _JumpTarget) -> Meaning:
        def effect(state: SymbolicState) -> Jump:
            for byte in link:
                push(state, byte)
            return Jump(where(state))

        return timed(effect, cycles + link_bytes - 2)

    def returning(state: SymbolicState) -> Jump:
        popped = [pop(state) for _ in range(link_bytes)]
        return Jump(shift_left(join(8, *reversed(popped)), 1))

    match name:
        case "brbs" | "brbc":
            flag, if_clear = FLAG_READERS[instruction.r], int(name == "brbc")
            return timed(lambda state: Jump(target, xor(flag(state), if_clear)), cycles + 1)
        case "rjmp" | "jmp":
            return timed(lambda state: Jump(target), cycles)
        case "ijmp" | "eijmp":
            return timed(lambda state: Jump(_indirect(state)), cycles)
        case "rcall" | "call":
            return calling(lambda state: target)
        case "icall" | "eicall":
            return calling(_indirect)
        case "ret":
            return timed(returning, cycles + link_bytes - 2)
    return None


def _indirect(state: SymbolicState) -> Symbolic:
    """The extended forms also read EIND, which a C program leaves at zero."""
    return shift_left(read_pair(state, Z), 1)
