"""Finds where each value is born and used, along the code laid out in a line."""

import bisect
import itertools
from collections import defaultdict

from .machine import Block, Instr, Item, Registers, Routine, Value

NEVER = 1 << 30


class Liveness:
    """The live range of each value, and the register pressure at each position.

    An instruction has one position; a block has one for its entry and one for its edge.
    A value that a loop reads from outside counts as used at that loop's edge too.
    """

    def __init__(self, routine: Routine, registers: Registers) -> None:
        self.born: dict[Value, int] = dict.fromkeys(routine.arguments, 0)
        self.uses: dict[Value, list[int]] = defaultdict(list)
        self.position: dict[Item, int] = {}
        self.edge: dict[Block, int] = {}
        self.read_inside: dict[Block, dict[Value, None]] = {}
        self._clobbers: dict[frozenset[int], list[int]] = defaultdict(list)  # the positions of each
        self._now = 0
        self._walk(routine.body)
        changes = [[0] * (self._now + 2) for _ in registers.banks]
        for value, born in self.born.items():
            changes[value.bank][born] += 1
            changes[value.bank][max(self.last_use(value), born + 1)] -= 1
        # In each bank, just after each position.
        self.pressure = [list(itertools.accumulate(change)) for change in changes]
        for pressure, bank in zip(self.pressure, registers.banks, strict=True):
            for lost, positions in self._clobbers.items():
                for at in positions:
                    pressure[at] += len(lost.intersection(bank))

    def last_use(self, value: Value) -> int:
        uses = self.uses.get(value)
        return uses[-1] if uses else -1

    def next_use(self, value: Value, now: int) -> int:
        uses = self.uses[value]
        at = bisect.bisect_right(uses, now)
        return uses[at] if at < len(uses) else NEVER

    def clobbered(self, start: int, end: int) -> frozenset[int]:
        """The registers that do not survive from `start` to `end`."""
        between = (
            lost
            for lost, positions in self._clobbers.items()
            if bisect.bisect_right(positions, start) < bisect.bisect_left(positions, end)
        )
        return frozenset().union(*between)

    def _use(self, values: list[Value], read: dict[Value, None]) -> None:
        for value in values:
            self.uses[value].append(self._now)
            read[value] = None

    def _walk(self, body: list[Item]) -> dict[Value, None]:
        read: dict[Value, None] = {}
        for item in body:
            self._now += 1
            self.position[item] = self._now
            if isinstance(item, Instr):
                self._use(item.uses, read)
                self.born.update(dict.fromkeys(item.defs, self._now))
                if item.form.clobbers:
                    self._clobbers[item.form.clobbers].append(self._now)
            else:
                self._block(item, read)
        return read

    def _block(self, block: Block, read: dict[Value, None]) -> None:
        entry = self._now
        tested = [v for branch in block.branches for v in branch.uses if v not in block.params]
        self._use(block.inits + tested, read)
        self.born.update(dict.fromkeys(block.params, entry))
        inside = self._walk(block.body)
        self._now += 1
        self.edge[block] = self._now
        self._use(block.nexts + (tested if block.again else []), inside)
        outer = [v for v in inside if self.born[v] < entry]
        self.read_inside[block] = dict.fromkeys(outer)
        read.update(self.read_inside[block])
        if block.again:
            self._use(outer, read)
        self.born.update(dict.fromkeys(block.results, self._now))
