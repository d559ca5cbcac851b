"""Makes a loop of a long run of stores whose values are all made alike: bytes, or masked words.

It serves the runs that fill or empty a buffer whose address the function keeps to itself, and
those that finish the results of a loop. Such results wait in registers, as a queue.
"""

import itertools
from collections.abc import Iterator, Sequence

from ...ir.builder import Builder
from ...ir.nodes import (
    BYTE,
    EFFECTS,
    IMPURE,
    KNOWN_EARLY,
    Function,
    Node,
    Op,
    Region,
    Statement,
    Type,
    nodes,
    operands,
    regions,
    statements,
)
from ...ir.rewriter import Rewriter
from ...ir.uses import use_counts

_SHORTEST_RUN = 12  # bytes; a loop is about half the length of so many loads and stores
_DEEPEST = 4  # operations, from a load to a store
_WORTH_A_QUEUE = 4  # operations and operands for each byte; its move in the queue costs one
_LONGEST_QUEUE = 16  # bytes; each trip moves them all, so they must stay in registers


def loop_over_stores(
    function: Function, builder: Builder, unit: Type = BYTE, shortest: int = _SHORTEST_RUN
) -> Function:
    return _StoreLooper(function, builder, unit, shortest).run(function)


def _root(address: Node) -> Node:
    return _root(address.args[0]) if address.op is Op.ADD else address


def _private_buffers(function: Function) -> set[Node]:
    """Those that only accesses name, so that no other pointer can reach them."""
    private = {leaf for leaf in operands(function.body) if leaf.op is Op.BUFFER}
    for each in statements(function.body):
        is_based = isinstance(each, Node) and each.op in (Op.LOAD, Op.STORE, Op.ADD)
        private.difference_update(map(_root, each.args[is_based:]))
    return private


def _has_effect(statement: Statement) -> bool:
    return isinstance(statement, Region) or statement.op in EFFECTS


class _StoreLooper(Rewriter):
    def __init__(self, function: Function, builder: Builder, unit: Type, shortest: int) -> None:
        super().__init__(builder)
        self.unit, self.shortest = unit, shortest
        self.private, self.uses = _private_buffers(function), use_counts(function)
        self.results = {result for region in regions(function.body) for result in region.results}
        self.may_nest = True  # loops that leave their counting to `fetch-keys` cannot

    def region(self, old: Region) -> None:
        outside = self.may_nest
        self.may_nest = outside and (old.trips is None or bool(old.again))
        super().region(old)
        self.may_nest = outside

    def is_fixed(self, access: Node) -> bool:
        return access.args[1].op is Op.CONST and access.access.size == self.unit.size

    def columns(self, column: Sequence[Node]) -> Iterator[Sequence[Node]]:
        """The operands at each place in some like expressions, from the top down to the loads."""
        yield column
        if column[0].op is not Op.LOAD:
            for below in zip(*(node.args for node in column), strict=True):
                yield from self.columns(below)

    def below(self, run: Sequence[Node]) -> list[Sequence[Node]]:
        return list(self.columns([store.args[2] for store in run]))

    def walk(self, body: Sequence[Statement]) -> None:
        position = {each: at for at, each in enumerate(body)}
        runs: dict[Statement, list[Node]] = {}
        for run in self.runs(body, position) if self.may_nest else ():
            is_wanted = len(run) >= self.shortest and self.is_worth_a_loop(run)
            if is_wanted and self.may_loop(run, body, position):
                runs |= dict.fromkeys(run, run)
        for each in body:
            if each not in runs:
                super().walk([each])
            elif each is runs[each][0]:
                self.loop(runs[each])

    def runs(
        self, body: Sequence[Statement], position: dict[Statement, int]
    ) -> Iterator[list[Node]]:
        """The stretches of stores, to one place after another, of values of one shape."""

        def kind(entry: tuple[int, Statement]) -> object:
            at, store = entry
            if not isinstance(store, Node) or store.op is not Op.STORE or not self.is_fixed(store):
                return None
            shape = self.shape(store.args[2], _DEEPEST, position)
            start = store.args[1].value - at * self.unit.size
            return shape and (store.args[0], start, store.access, shape)

        for key, group in itertools.groupby(enumerate(filter(_has_effect, body)), kind):
            if key:
                yield [store for _, store in group if isinstance(store, Node)]

    def shape(self, byte: Node, depth: int, position: dict[Statement, int]) -> object:
        """What like expressions share. None if a loop could not make it, or it has other uses."""
        if byte.op in KNOWN_EARLY:
            return byte.op if byte.op is Op.CONST or len(byte.rows) == 1 else None
        if byte in self.results and byte.type == BYTE:
            return "queued", byte.ones
        if not depth or byte not in position or self.uses[byte] > 1:
            return None
        if byte.op is Op.LOAD:
            return (byte.args[0], byte.access) if self.is_fixed(byte) else None
        shapes = [self.shape(arg, depth - 1, position) for arg in byte.args]
        is_plain = byte.op not in IMPURE and all(shapes)
        return (byte.op, byte.type, byte.attr, *shapes) if is_plain else None

    def is_worth_a_loop(self, run: Sequence[Node]) -> bool:
        below = self.below(run)
        if queues := sum(column[0] in self.results for column in below):
            return queues == 1 and len(below) >= _WORTH_A_QUEUE and len(run) <= _LONGEST_QUEUE
        accesses = (run[0], *(column[0] for column in below if column[0].op is Op.LOAD))
        return any(access.args[0] in self.private for access in accesses)

    def may_loop(
        self, run: Sequence[Node], body: Sequence[Statement], position: dict[Statement, int]
    ) -> bool:
        """Whether each load may move to just before its store, and all to the run's start."""
        first, last = position[run[0]], position[run[-1]]
        columns = [column for column in self.below(run) if column[0].op is Op.LOAD]
        if any(position.get(accesses[0].args[0], -1) > first for accesses in (run, *columns)):
            return False
        stores = {load: store for each in columns for load, store in zip(each, run, strict=True)}
        others = (n for n in nodes(list(body[first:last])) if n.op is Op.LOAD and n not in stores)
        return all(self.lie_apart(load, run[0]) for load in others) and all(
            self.may_pass(load, store, effect)
            for load, store in stores.items()
            for effect in filter(_has_effect, body[position[load] : position[store]])
        )

    def lie_apart(self, *accesses: Node) -> bool:
        roots = {_root(access.args[0]) for access in accesses}
        return len(roots) > 1 and not self.private.isdisjoint(roots)

    def may_pass(self, load: Node, own: Node, effect: Statement) -> bool:
        """Whether a load, on its way to its `own` store, may pass another effect."""
        if not isinstance(effect, Node) or effect.op is not Op.STORE:
            return False
        # An input and an output are one buffer or lie apart, so other offsets are other bytes.
        is_in_step = load.args[1] is own.args[1] and _root(load.args[0]) is not _root(own.args[0])
        is_beside = effect.args[0] is own.args[0] and effect.args[1] is not own.args[1]
        return self.lie_apart(load, effect) or (is_in_step and is_beside and self.is_fixed(effect))

    def loop(self, run: Sequence[Node]) -> None:
        builder = self.builder
        builder.origin = run[0].origin
        waiting = [byte for column in self.below(run) for byte in column if byte in self.results]
        region = builder.open([self.image(byte) for byte in waiting], [b.ones for b in waiting])
        queue = region.params
        self.each_trip(run, queue)
        builder.close(region, [*queue[1:], *queue[-1:]], trips=len(run))

    def each_trip(self, column: Sequence[Node], queue: Sequence[Node]) -> Node:
        builder, first = self.builder, column[0]
        if first.op in KNOWN_EARLY:
            return builder.early([builder.rows(leaf, 1)[0] for leaf in column])
        if first in self.results:
            return queue[0]
        base = [self.image(first.args[0])] if first.op in (Op.LOAD, Op.STORE) else []
        others = zip(*(node.args[len(base) :] for node in column), strict=True)
        return builder.copy(first, [*base, *(self.each_trip(each, queue) for each in others)])
