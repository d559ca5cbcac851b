"""Rotates the lanes of a packed kernel at random, before each round."""

import itertools
from collections.abc import Callable, Collection, Iterator, Sequence

from ...ir.builder import Builder
from ...ir.nodes import U32, Node, Op, Origin, Region, Statement, operands
from ...ir.rewriter import Rewriter

_AMOUNT_BITS = 5  # of a rotation of a register


class _RandomAmounts:
    """Cuts random words into amounts that rotate a register by whole lanes."""

    def __init__(self, builder: Builder, bits: int, next_word: Callable[[], Node]) -> None:
        self.builder, self.bits, self.next_word = builder, bits, next_word
        self.words: list[Node] = []
        self.used = 0  # bits

    def take(self) -> Node:
        lowest, at = _AMOUNT_BITS - self.bits, self.used % U32.bits
        if not at:
            self.words.append(self.next_word())
        self.used += self.bits
        mask = (1 << self.bits) - 1 << lowest
        return self.builder.binary(Op.AND, self.builder.ror(self.words[-1], at - lowest), mask)


class LaneShuffler(Rewriter):
    """Copies a kernel. The `moving` values are rotated in place, and the others when they are used.

    The random words become further params of the kernel.
    """

    def __init__(self, builder: Builder, lanes: int) -> None:
        super().__init__(builder)
        self.lanes_differ = lanes > 2  # a block and its copy look alike however they are rotated
        self.amounts = _RandomAmounts(builder, lanes.bit_length() - 1, lambda: builder.param(U32))
        self.moving: set[Node] = set()
        self.total: Node | None = None  # how far they have rotated, where lanes differ
        self.is_in_loop = False
        self.trips_left: list[Node] = []  # of each loop, by a second count: zero unless it strayed

    def rounds(
        self, body: Sequence[Statement], live: Sequence[Node], ends: Collection[Node]
    ) -> None:
        """Copy `body`. The `live` values come into it moving, and the `ends` are used after it."""
        last_use = {arg: at for at, each in enumerate(body) for arg in operands([each])}
        last_use |= dict.fromkeys(ends, len(body))
        at, groups = 0, list(_by_round(body))
        for group in groups:
            live = [node for node in live if last_use.get(node, -1) >= at]
            if isinstance(first := group[0], Region):
                inside = set(operands(first.body))
                self.settle([node for node in live if last_use[node] > at or node in inside])
                self.region(first)
                live = list(first.results)
            else:
                self.builder.origin = first.origin
                if first.origin.visit and live:
                    self.shuffle(live)
                elif group is groups[-1] and not self.is_in_loop:  # its keys then need not rotate
                    self.settle(live)
                self.walk(group)
                live += [node for node in group if isinstance(node, Node) and node in self.moving]
            at += len(group)
        self.builder.origin = Origin()

    def shuffle(self, live: Sequence[Node]) -> None:
        builder, amount = self.builder, self.amounts.take()
        for node in live:
            self.images[node] = builder.binary(Op.ROR_BY, self.images[node], amount)
        if self.lanes_differ:
            self.total = builder.binary(Op.ADD, self.total, amount) if self.total else amount

    def translate(self, node: Node) -> Node:
        if self.moving.isdisjoint(node.args):
            return super().translate(node)
        self.moving.add(node)
        if node.args[0].type != node.type:  # it packs the input, which has not rotated yet
            return self.caught_up(super().translate(node))
        args = list(map(self.in_step, node.args))
        if node.op is Op.SHUFFLE and len(args) == 1 and _exchanges_neighbours(node):
            # The copy is alike, so a rotation does the same, and that is free.
            rotated = [(args[0], (at + 1) % U32.size) for at in range(U32.size)]
            return self.builder.shuffle(node.type, rotated)
        return self.builder.copy(node, args)

    def region(self, old: Region) -> None:
        """Copy a loop, which also carries its random words and the total rotation.

        Known answers show a loop that ran too few trips or too many. Two copies would agree all the
        same, so without known answers the loop counts its trips a second time.
        """
        assert old.trips
        builder, outside, count = self.builder, self.amounts, len(old.params)
        shuffles = sum(_is_round(group[0]) for group in _by_round(old.body))
        trip_bits = shuffles * outside.bits
        chance = [builder.param(U32) for _ in range(_random_words(trip_bits, old.trips))]
        tally = self.total or builder.const(U32, 0 if self.lanes_differ else old.trips)
        new = builder.open([*map(self.in_step, old.inits), tally, *chance])
        self.images.update(zip(old.params, new.params, strict=False))
        self.moving.update(old.params, old.results)
        tally, *queue = new.params[count:]
        if self.lanes_differ:
            self.total = tally
        else:
            tally = builder.binary(Op.SUB, tally, 1)
        self.amounts = _RandomAmounts(builder, outside.bits, lambda: queue.pop(0))
        self.is_in_loop = True
        self.rounds(old.body, old.params, old.nexts)
        self.is_in_loop = False
        queue += [builder.ror(word, trip_bits) for word in self.amounts.words]
        nexts = [*map(self.in_step, old.nexts), self.total or tally, *queue]
        results = builder.close(new, nexts, trips=old.trips)
        self.images.update(zip(old.results, results, strict=False))
        self.amounts = outside
        if self.lanes_differ:
            self.total = results[count]
        else:
            self.trips_left.append(results[count])

    def in_step(self, node: Node) -> Node:
        """The value, with its lanes where the moving ones have theirs."""
        return self.image(node) if node in self.moving else self.caught_up(self.image(node))

    def caught_up(self, value: Node) -> Node:
        return self.builder.binary(Op.ROR_BY, value, self.total) if self.total else value

    def settle(self, registers: Collection[Node]) -> None:
        """Put their lanes back in their first places, where they then stay."""
        builder = self.builder
        for register in registers:
            if self.total and register in self.moving:
                back = builder.binary(Op.SUB, builder.const(U32, 0), self.total)
                self.images[register] = builder.binary(Op.ROR_BY, self.images[register], back)
            self.moving.discard(register)


def _by_round(body: Sequence[Statement]) -> Iterator[list[Statement]]:
    """The operations of each round, those between rounds, and each loop by itself."""
    groups = itertools.groupby(body, lambda s: s if isinstance(s, Region) else s.origin.visit)
    return (list(group) for _, group in groups)


def _is_round(statement: Statement) -> bool:
    return isinstance(statement, Node) and bool(statement.origin.visit)


def _random_words(trip_bits: int, trips: int) -> int:
    """How many words a loop needs, if it takes them in turn and uses no bit twice."""
    if trip_bits > U32.bits:
        return trips * -(-trip_bits // U32.bits)
    return trip_bits and -(-trips // (U32.bits // trip_bits))


def _exchanges_neighbours(shuffle: Node) -> bool:
    return shuffle.picks == tuple((0, at ^ 1) for at in range(U32.size))
