"""Remembers what straight runs of instructions have done, since most cases repeat them.

A **stretch** ends at a jump, or where the stack pointer moves. What it writes follows from what it
reads. So when the same places hold the same values again, its writes are simply made again.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from .core import Jump
from .state import StateKey, SymbolicState
from .terms import Symbolic

_SHORTEST = 12  # instructions. Fewer are sooner run than looked up
_MOST_FOOTPRINTS = 24  # for the same registers. Pointers that come from memory make several


class StretchEnd(NamedTuple):
    address: int  # of its last instruction
    jump: Jump | None
    steps: int


class _StretchOutcome(NamedTuple):
    end: StretchEnd
    left: dict[StateKey, Symbolic]  # in all the places that it read or wrote
    lowest: int  # the part of the stack that it needs
    highest: int
    loaded: list[int]  # the addresses in the caller's buffers
    stored: list[int]


_StretchValues = tuple[Symbolic, ...]
_StretchPlaces = tuple[StateKey, ...]
_ByMemory = dict[_StretchPlaces, dict[_StretchValues, _StretchOutcome]]


class _StretchDraft(SymbolicState):
    """Lies over a state, which it leaves as it is, and notes all that is taken from that."""

    def __init__(self, below: SymbolicState) -> None:
        vars(self).update(vars(below))
        self._below, self.lowest, self.highest = below, below.ceiling, 0
        self.registers_read: dict[StateKey, Symbolic] = {}
        self.bytes_read: dict[StateKey, Symbolic] = {}
        self.loaded: list[int] = []
        self.stored: list[int] = []
        self.has_decided = False  # and so depends on what the case supposes

    def __missing__(self, location: StateKey) -> Symbolic:
        read = self.bytes_read if isinstance(location, int) else self.registers_read
        self[location] = read[location] = value = self._below[location]
        return value

    def decided(self, value: Symbolic) -> int | None:
        self.has_decided = True
        return super().decided(value)

    def may_access(self, addresses: range, is_store: bool) -> bool:
        if not super().may_access(addresses, is_store):
            return False
        if addresses.start < self.floor:
            (self.stored if is_store else self.loaded).extend(addresses)
        elif addresses.stop > self.highest:
            self.highest = addresses.stop
        return True


class Stretches:
    """`run` runs the stretch at an address. The states must differ only in buffers and stacks."""

    def __init__(self, run: Callable[[SymbolicState, int], StretchEnd]) -> None:
        self._run = run
        self._short: set[int] = set()
        # The registers come first, as they mostly decide which bytes are read.
        self._known: dict[int, dict[_StretchPlaces, dict[_StretchValues, _ByMemory]]] = {}

    def run(self, state: SymbolicState, address: int) -> StretchEnd:
        if address in self._short:
            return self._run(state, address)
        outcome = self._recall(state, address) or self._learn(state, address)
        state.update(outcome.left)
        state.lowest = min(state.lowest, outcome.lowest)
        return outcome.end

    def _recall(self, state: SymbolicState, address: int) -> _StretchOutcome | None:
        for registers, by_registers in self._known.get(address, {}).items():
            for addresses, by_bytes in by_registers.get(_held(state, registers), {}).items():
                outcome = by_bytes.get(_held(state, addresses))
                if outcome and _is_allowed(outcome, state):
                    return outcome
        return None

    def _learn(self, state: SymbolicState, address: int) -> _StretchOutcome:
        draft = _StretchDraft(state)
        end = self._run(draft, address)
        outcome = _StretchOutcome(
            end, dict(draft), draft.lowest, draft.highest, draft.loaded, draft.stored
        )
        if end.steps < _SHORTEST:
            self._short.add(address)
        elif not draft.has_decided:
            registers, memory = draft.registers_read, draft.bytes_read
            by_registers = self._known.setdefault(address, {}).setdefault(tuple(registers), {})
            by_memory = by_registers.setdefault(tuple(registers.values()), {})
            by_memory.setdefault(tuple(memory), {})[tuple(memory.values())] = outcome
            if len(by_memory) > _MOST_FOOTPRINTS:
                del by_memory[next(iter(by_memory))]
        return outcome


def _held(state: SymbolicState, places: Sequence[StateKey]) -> _StretchValues:
    return tuple(map(state.__getitem__, places))


def _is_allowed(outcome: _StretchOutcome, state: SymbolicState) -> bool:
    """Whether the checks on its accesses would pass in this state too."""
    return (
        state.floor <= outcome.lowest
        and outcome.highest <= state.ceiling
        and state.layout.readable.issuperset(outcome.loaded)
        and state.layout.writable.issuperset(outcome.stored)
    )
