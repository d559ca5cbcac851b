"""Turns repetition in straight-line code back into loops.

Constants and round keys that differ between trips become EARLY leaves with one row for each.
"""

import bisect
import itertools
import operator
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ...ir.builder import Builder, Folding
from ...ir.nodes import KNOWN_EARLY, Function, Node, Statement, nodes
from ...ir.rewriter import Rewriter
from ...ir.uses import use_counts
from .recurrence import Carried, Inner, OperandSource, Recurrence, find_recurrence, is_stable_load

# Bounds on the search, for compile time.
_LONGEST_PERIOD = 1024  # in chunks
_MOST_FAILURES = 48  # of runs that look alike, but are not wired as a loop
# On three built-in ciphers' small variants for Cortex-M4, halving or doubling either of these moved
# the count of instructions by under 2%.
_SHORT_END = 128  # operations before or after the rounds; a loop within so few is a poor trade
_LEAST_SAVING = 12  # operations; a loop needs a counter, pointers and a branch
_FEWEST_IN_A_PART = 4  # trips; fewer can be a loop by chance, whatever their wiring
_MOST_PARTS = 3  # of one run; with more, a longer period is likely to serve better

Chunk = list[Node]


class Unrolling(NamedTuple):
    """The least that the body of a loop must hold."""

    rounds: int = 1
    operations: int = 1


class _Repeat(NamedTuple):
    """A run of chunks, from `start` to `end`, that repeats every `period`."""

    saving: int
    period: int
    start: int
    end: int


def roll(function: Function, schedule: Builder, unrolling: Unrolling) -> Function:
    """Roll each straight stretch of the function, at every depth."""
    return _Roller(Builder(Folding.NONE, schedule), function, unrolling).run(function)


class _Roller(Rewriter):
    def __init__(self, builder: Builder, function: Function, unrolling: Unrolling) -> None:
        super().__init__(builder)
        self.unrolling = unrolling
        self.uses = use_counts(function)

    def walk(self, body: Sequence[Statement]) -> None:
        for is_straight, group in itertools.groupby(body, lambda each: isinstance(each, Node)):
            if is_straight:
                self.stretch(list(nodes(list(group))))
            else:
                super().walk(list(group))

    def stretch(self, stretch: list[Node]) -> None:
        made, own_uses = set(stretch), Counter(arg for node in stretch for arg in node.args)
        loads = [node for node in stretch if is_stable_load(node) and made.isdisjoint(node.args)]
        body = list(itertools.filterfalse(set(loads).__contains__, stretch))
        results = [node for node in body if self.uses[node] > own_uses[node]]
        loops = _choose_loops(_chunks(body), results, self.unrolling)
        super().walk(loads)
        starts = {loop.trips[0][0]: loop for loop in loops}
        rolled = {node for loop in loops for trip in loop.trips for node in trip}
        for node in body:
            if node in starts:
                _emit_loop(self, starts[node])
            elif node not in rolled:
                super().walk([node])


def shortest_loops(kernel: Function) -> list[Recurrence]:
    return _choose_loops(_chunks(list(nodes(kernel.body))), kernel.results, Unrolling())


def _chunks(body: Sequence[Node]) -> list[Chunk]:
    """The pieces that a loop must not cut: marked rounds, or else single operations."""
    chunks: list[Chunk] = []
    has_rounds = any(node.origin.visit for node in body)
    for (visit, _), group in itertools.groupby(body, lambda n: (n.origin.visit, n.origin.step)):
        members = list(group)
        whole = visit or (has_rounds and len(members) < _SHORT_END)
        chunks += [members] if whole else [[node] for node in members]
    return chunks


def _runs(chunks: Sequence[Chunk], sizes: Sequence[int]) -> list[_Repeat]:
    shapes: dict[object, int] = {}
    numbers = [
        shapes.setdefault(tuple((n.op, n.type, n.attr) for n in chunk), len(shapes))
        for chunk in chunks
    ]
    runs = []
    for period in range(1, min(len(chunks) // 2, _LONGEST_PERIOD) + 1):
        repeats = bytes(map(operator.eq, numbers, numbers[period:]))
        for match in re.finditer(b"\x01+", repeats):
            start, last = match.span()
            whole = (last - start) // period * period
            if (saving := sizes[start + whole] - sizes[start]) >= _LEAST_SAVING:
                runs.append(_Repeat(saving, period, start, last + period))
    return sorted(runs, key=lambda run: (-run.saving, run.period))


def _choose_loops(
    chunks: Sequence[Chunk], results: Sequence[Node], unrolling: Unrolling
) -> list[Recurrence]:
    search = _LoopSearch(chunks, results)
    for run in _runs(chunks, search.sizes):
        if search.failures <= _MOST_FAILURES and (free := search.free_part(run)):
            period = free.period * _factor(chunks, free, unrolling)
            is_whole = any(search.take(start, end, period) for start, end in _spans(free, period))
            # Rounds that look alike may change their wiring on the way, and so make several loops.
            if not is_whole and free.period == 1 and chunks[free.start][0].origin.visit:
                search.take_in_parts(free, period)
    return search.loops


class _LoopSearch:
    """The loops so far, and the chunks that they have taken."""

    def __init__(self, chunks: Sequence[Chunk], results: Sequence[Node]) -> None:
        self.chunks, self.sizes = chunks, [0, *itertools.accumulate(map(len, chunks))]
        self.last_use = {arg: at for at, each in enumerate(chunks) for n in each for arg in n.args}
        self.last_use.update(dict.fromkeys(results, len(chunks)))
        self.taken = bytearray(len(chunks))
        self.loops: list[Recurrence] = []
        self.failures = 0

    def free_part(self, run: _Repeat) -> _Repeat | None:
        if (first := self.taken.find(0, run.start, run.end)) < 0:
            return None
        stop = self.taken.find(1, first, run.end)
        return run._replace(start=first, end=run.end if stop < 0 else stop)

    def recurrence(self, start: int, end: int, period: int) -> Recurrence | None:
        trips = [
            [node for chunk in self.chunks[at : at + period] for node in chunk]
            for at in range(start, end, period)
        ]
        escaping = [node for trip in trips for node in trip if self.last_use.get(node, 0) >= end]
        return find_recurrence(trips, escaping)

    def take(self, start: int, end: int, period: int) -> bool:
        """Make a loop of these chunks, if they are one and it pays."""
        if self.sizes[end] - self.sizes[start + period] < _LEAST_SAVING:
            return False
        if (loop := self.recurrence(start, end, period)) and _is_worth_its_moves(loop):
            self.loops.append(loop)
            self.taken[start:end] = b"\x01" * (end - start)
            return True
        self.failures += 1
        return False

    def take_in_parts(self, run: _Repeat, period: int) -> None:
        """Take the longest loop that begins the run, and go on so with the rest."""
        start, trips = run.start, (run.end - run.start) // period
        shortest = max(_FEWEST_IN_A_PART, trips // _MOST_PARTS) * period
        stride = max(period, shortest // _FEWEST_IN_A_PART)  # so that a long run takes few tries
        while ends := range(start + shortest, run.end + 1, period):
            end = self.last_end(start, ends, period)
            start = end if end and self.take(start, end, period) else start + stride

    def last_end(self, start: int, ends: range, period: int) -> int | None:
        """The last of these ends up to which the chunks are wired as a loop."""

        def fails(end: int) -> bool:
            return not self.recurrence(start, end, period)

        return None if fails(ends[0]) else ends[bisect.bisect(ends, False, lo=1, key=fails) - 1]


def _is_worth_its_moves(loop: Recurrence) -> bool:
    """Whether it saves more than it adds: a copy into each param, and two for one that it moves."""
    moves = sum(not isinstance(source, Inner) for source in loop.nexts)
    return sum(map(len, loop.trips[1:])) > len(loop.inits) + 2 * moves


def _factor(chunks: Sequence[Chunk], run: _Repeat, unrolling: Unrolling) -> int:
    """How many periods make one trip."""
    one = chunks[run.start : run.start + run.period]
    visits = [chunk[0].origin.visit for chunk in chunks[run.start : run.start + run.period + 1]]
    rounds = sum(b not in (a, 0) for a, b in itertools.pairwise(visits)) or 1
    if unrolling.operations == 1:
        return -(-unrolling.rounds // rounds)
    least = -(-unrolling.operations // sum(map(len, one)))
    periods = (run.end - run.start) // run.period
    return min(range(least, 2 * least), key=lambda factor: factor + periods % factor)


def _spans(run: _Repeat, period: int) -> Iterator[tuple[int, int]]:
    """Whole trips within the run. Its first and last periods are often wired differently."""
    spare = (run.end - run.start) % period
    ends = [(0, 0), (spare, 0), (run.period, 0), (0, run.period), (run.period, run.period)]
    for skip, drop in dict.fromkeys(ends):
        trips = (run.end - drop - run.start - skip) // period
        if trips >= 2:
            yield run.start + skip, run.start + skip + trips * period


def _emit_loop(rewriter: Rewriter, loop: Recurrence) -> None:
    builder, first = rewriter.builder, loop.trips[0]
    inits: list[Node] = []
    for init, source in zip(loop.inits, loop.nexts, strict=True):
        if init:
            inits.append(rewriter.image(init))
        elif isinstance(source, Inner):
            inits.append(builder.const(first[source.position].type, 0))
        else:
            assert isinstance(source, Carried)
            inits.append(builder.const(inits[source.number].type, 0))
    region = builder.open(inits)
    made: list[Node] = []

    def resolve(source: OperandSource) -> Node:
        if isinstance(source, Inner):
            return made[source.position]
        if isinstance(source, Carried):
            return region.params[source.number]
        return vary(source.column)

    def vary(column: Sequence[Node]) -> Node:
        head = column[0]
        if all(node is head for node in column):
            return rewriter.image(head)
        if head.op in KNOWN_EARLY:
            return builder.early([builder.rows(leaf, 1)[0] for leaf in column])
        offsets = vary([node.args[1] for node in column])
        return builder.load(head.type, rewriter.image(head.args[0]), offsets, head.access)

    for node, last, sources in zip(first, loop.trips[-1], loop.operands, strict=True):
        label = node.origin.label and f"{node.origin.label}, ..., {last.origin.label}"
        builder.origin = node.origin._replace(label=label)
        made.append(builder.copy(node, list(map(resolve, sources))))
    results = builder.close(region, list(map(resolve, loop.nexts)), trips=len(loop.trips))
    rewriter.images.update({node: results[number] for node, number in loop.exits.items()})
