"""Finds when each register and slot of allocated code holds a value that is still to be read."""

import bisect
from collections import defaultdict
from collections.abc import Iterable

from .machine import Code, Copy, Location, PlacedBlock, PlacedStep

LiveInterval = tuple[int, int]
"""From the position of a write to that of the last read. A value from outside starts at -1."""


def reads(step: PlacedStep) -> Iterable[Location]:
    return (step.source,) if isinstance(step, Copy) else step.uses


def writes(step: PlacedStep) -> Iterable[Location]:
    return (step.to,) if isinstance(step, Copy) else (*step.defs, *step.instr.form.clobbers)


def _inside(block: PlacedBlock) -> Code:
    return [*block.body, *block.edge, *filter(None, [block.again])]


def _read_first(code: Code) -> set[Location]:
    """The places that the code may read before it writes them."""
    found: set[Location] = set()
    for entry in reversed(code):
        if isinstance(entry, PlacedBlock):
            found |= _read_first([*filter(None, [entry.skip]), *_inside(entry)])
        else:
            found.difference_update(writes(entry))
            found.update(reads(entry))
    return found


class Lifetimes:
    """Each step has a position, in the order in which the code is written."""

    def __init__(self, code: Code) -> None:
        self.position: dict[PlacedStep, int] = {}
        self._number(code)
        self.stretches: dict[Location, list[LiveInterval]] = defaultdict(list)  # in rising order
        self._read_until: dict[Location, int] = {}
        self._now = len(self.position)
        self._walk_back(code)
        for place, end in self._read_until.items():
            self.stretches[place].append((-1, end))
        for stretches in self.stretches.values():
            stretches.reverse()

    def outlives(self, place: Location, step: PlacedStep) -> bool:
        """Whether what `place` holds before `step` is read after it."""
        now, stretches = self.position[step], self.stretches[place]
        at = bisect.bisect_left(stretches, (now,))
        return at > 0 and stretches[at - 1][1] > now

    def _number(self, code: Code) -> None:
        for entry in code:
            if isinstance(entry, PlacedBlock):
                self._number([*filter(None, [entry.skip]), *_inside(entry)])
            else:
                self.position[entry] = len(self.position)

    def _walk_back(self, code: Code) -> None:
        for entry in reversed(code):
            if isinstance(entry, PlacedBlock):
                self._block(entry)
                continue
            self._now -= 1
            for place in writes(entry):
                self.stretches[place].append((self._now, self._read_until.pop(place, self._now)))
            self._keep(reads(entry))

    def _block(self, block: PlacedBlock) -> None:
        after = list(self._read_until)
        if block.again:
            self._keep(_read_first(_inside(block)))
        self._walk_back(_inside(block))
        if block.skip:
            self._keep(after)
            self._walk_back([block.skip])

    def _keep(self, places: Iterable[Location]) -> None:
        for place in places:
            self._read_until.setdefault(place, self._now)
