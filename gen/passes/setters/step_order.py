"""Orders a setter's steps into runs of one kind, and places what they hand on in scratch memory."""

import heapq
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ...ir.nodes import Node, Op
from .steps import SetterStep


class StepRun(NamedTuple):
    """Steps that follow each other. `kind` numbers the kind of a loop's; None is straight code."""

    kind: int | None
    steps: list[SetterStep]


def runs_of(steps: Sequence[SetterStep], kinds: Sequence[int | None]) -> list[StepRun]:
    """Go on with one kind for as long as a step of it is ready; then take the earliest step's."""
    position = {step.result: at for at, step in enumerate(steps)}
    readers: list[list[int]] = [[] for _ in steps]
    waits: list[int] = []
    ready: dict[int | None, list[int]] = defaultdict(list)
    for at, step in enumerate(steps):
        sources = {position[read.source] for read in step.reads}
        for source in sources:
            readers[source].append(at)
        waits.append(len(sources))
        ready[kinds[at]] += [] if sources else [at]
    runs = []
    while queues := [queue for queue in ready.values() if queue]:
        queue = min(queues)
        runs.append(StepRun(kinds[queue[0]], []))
        while queue:
            at = heapq.heappop(queue)
            runs[-1].steps.append(steps[at])
            for reader in readers[at]:
                waits[reader] -= 1
                if not waits[reader]:
                    heapq.heappush(ready[kinds[reader]], reader)
    return runs


def interleaved(runs: Sequence[StepRun]) -> Iterator[Sequence[StepRun]]:
    """Cut the runs wherever no kind of loop lies on both sides."""
    last = {run.kind: at for at, run in enumerate(runs) if run.kind is not None}
    start = end = 0
    for at, run in enumerate(runs):
        end = max(end, at if run.kind is None else last[run.kind])
        if at == end:
            yield runs[start : at + 1]
            start = at + 1


class Scratch:
    """The `places` of the values that pass from run to run, or within a loop, and their `size`."""

    def __init__(self, runs: Sequence[StepRun]) -> None:
        self.places: dict[Node, int] = {}
        self.size = 0
        last_reads = _last_reads(runs)
        free: dict[int, list[int]] = defaultdict(list)  # places, by their size
        for step in (step for run in runs for step in run.steps):
            for source in dict.fromkeys(read.source for read in step.reads):
                if last_reads.get(source) is step:
                    heapq.heappush(free[source.type.size], self.places[source])
            if step.result in last_reads:
                size = step.result.type.size
                self.places[step.result] = (
                    heapq.heappop(free[size]) if free[size] else self._new(size)
                )

    def _new(self, size: int) -> int:
        self.size += -self.size % size + size
        return self.size - size


def _last_reads(runs: Sequence[StepRun]) -> dict[Node, SetterStep]:
    """For each value that is read from memory, the last step that does so."""
    last = {
        s.result: s for kind, steps in runs if kind is not None for s in steps if s.result.type.size
    }
    for kind, steps in runs:
        own = {step.result for step in steps}
        for step in steps:
            sources = (read.source for read in step.reads)
            # Straight code has its own values at hand, and reads the key where it lies.
            kept = (s for s in sources if kind is not None or not (s in own or s.op is Op.LOAD))
            last |= dict.fromkeys(kept, step)
    return last
