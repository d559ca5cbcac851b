"""A list scheduler for register pressure: it finishes with the values in registers first.

At each step it looks at the readers of recently touched values. A reader's *cone* is the reader
and all that must still come before it. The cheapest cone goes next, so a row or a column of a
layer, once begun, is completed: its last operations are few, and each frees a register.
"""

from collections.abc import Iterable, Sequence
from math import inf
from typing import NamedTuple

from .machine import Instr, Value
from .runs import StraightRun

_MOST_READERS = 16  # a value with more, such as a pointer, says nothing about what belongs together
_REST = 3  # instructions to schedule before a cone that was too large is measured again


class Priorities(NamedTuple):
    """What makes a cone attractive, in units of one instruction of its size."""

    freeing: float  # for each register that it frees
    height: float  # for each operation on the longest path from its reader to the run's end
    age: float  # against, for each value touched since the one that its reader reads
    reload: float  # against, for each operand of its reader that has left the registers
    largest: int  # of the cones that are considered
    margin: int  # registers that are not counted on to hold recent values


class Dependences:
    """A run as a graph. Instructions and values go by number, for speed."""

    def __init__(self, run: StraightRun) -> None:
        self.instrs = run.instrs
        numbers: dict[Value, int] = {}

        def number(values: list[Value]) -> list[int]:
            held = (value for value in dict.fromkeys(values) if not value.recipe)
            return [numbers.setdefault(value, len(numbers)) for value in held]

        uses = [number(instr.uses) for instr in run.instrs]
        self.defs = [number(instr.defs) for instr in run.instrs]
        self.readers: list[list[int]] = [[] for _ in numbers]
        for at, values in enumerate(uses):
            for value in values:
                self.readers[value].append(at)
        self.uses = [[v for v in each if len(self.readers[v]) <= _MOST_READERS] for each in uses]
        self.lives_on = [value in run.needed_after for value in numbers]
        self.before = _predecessors(run.instrs)
        self.height = [0] * len(run.instrs)
        for at in reversed(range(len(run.instrs))):
            above = self.height[at] + (not run.instrs[at].form.pinned)
            for earlier in self.before[at]:
                self.height[earlier] = max(self.height[earlier], above)

    def in_order(self, goals: Iterable[int], sizes: Sequence[int] = ()) -> list[Instr]:
        """Each goal in turn, after all that it still waits for: of that, the largest first."""
        done: dict[int, None] = {}
        for goal in goals:
            stack = [goal]
            while stack:
                if waits := [at for at in self.before[stack[-1]] if at not in done]:
                    stack.append(max(waits, key=sizes.__getitem__) if sizes else waits[0])
                else:
                    done[stack.pop()] = None
        return [self.instrs[at] for at in done]


def _predecessors(instrs: list[Instr]) -> list[list[int]]:
    """What each instruction waits for. Pinned ones keep their order, and no load passes one."""
    makers = {value: at for at, instr in enumerate(instrs) for value in instr.defs}
    before: list[list[int]] = []
    pinned: list[int] = []  # the last one
    loads: list[int] = []  # since then
    for at, instr in enumerate(instrs):
        read = (use for v in instr.uses for use in (v.recipe.uses if v.recipe else [v]))
        waits = [makers[value] for value in read if value in makers]
        if instr.form.pinned:
            waits += pinned + loads
            pinned, loads = [at], []
        elif instr.form.loads:
            waits += pinned
            loads.append(at)
        before.append(list(dict.fromkeys(waits)))
    return before


def schedule(graph: Dependences, registers: int, priorities: Priorities) -> list[Instr]:
    return _ListScheduler(graph, registers, priorities).run()


class _ListScheduler:
    def __init__(self, graph: Dependences, registers: int, priorities: Priorities) -> None:
        self.graph, self.priorities = graph, priorities
        self.capacity = registers - priorities.margin
        self.order: list[int] = []
        self.is_done = [False] * len(graph.instrs)
        self.rests_until = [0] * len(graph.instrs)
        self.reads_left = [len(readers) for readers in graph.readers]
        self.recent: dict[int, None] = {}  # live values, the most recently touched last

    def run(self) -> list[Instr]:
        for first in range(len(self.is_done)):
            while not self.is_done[first]:
                for at in sorted(self.cheapest_cone() or [first]):
                    self.issue(at)
        return [self.graph.instrs[at] for at in self.order]

    def issue(self, at: int) -> None:
        self.is_done[at] = True
        self.order.append(at)
        recent = self.recent
        for value in self.graph.uses[at]:
            self.reads_left[value] -= 1
            recent.pop(value, None)
        for value in (*self.graph.uses[at], *self.graph.defs[at]):
            if 0 < self.reads_left[value] <= _MOST_READERS:
                recent[value] = None
        while len(recent) > self.capacity:
            del recent[next(iter(recent))]

    def cheapest_cone(self) -> list[int]:
        best, least, now = list[int](), (inf, 0), len(self.order)
        seen = set[int]()
        for age, value in enumerate(reversed(self.recent)):
            for reader in self.graph.readers[value]:
                if self.is_done[reader] or reader in seen or self.rests_until[reader] > now:
                    continue
                seen.add(reader)
                if not (cone := self.cone(reader)):
                    self.rests_until[reader] = now + _REST
                elif (price := (self.price(cone, age), reader)) < least:
                    best, least = cone, price
        return best

    def cone(self, reader: int) -> list[int]:
        """The reader and then what it waits for, or nothing if that is too much."""
        cone, before, is_done = [reader], self.graph.before, self.is_done
        largest = self.priorities.largest
        for at in cone:
            for earlier in before[at]:
                if not is_done[earlier] and earlier not in cone:
                    cone.append(earlier)
                    if len(cone) > largest:
                        return []
        return cone

    def price(self, cone: list[int], age: int) -> float:
        graph, recent, weights, reader = self.graph, self.recent, self.priorities, cone[0]
        # Plain loops, since most of the scheduler's time is spent here.
        reads: list[int] = []
        made: list[int] = []
        freed = reloads = 0
        for at in cone:
            made += graph.defs[at]
            for value in graph.uses[at]:
                if value in recent:
                    reads.append(value)
                    if reads.count(value) == self.reads_left[value] and not graph.lives_on[value]:
                        freed += 1
        for value in graph.uses[reader]:
            if value not in recent and value not in made:
                reloads += 1
        against = len(cone) + weights.age * age + weights.reload * reloads
        return against - weights.freeing * freed - weights.height * graph.height[reader]
