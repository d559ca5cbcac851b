"""Runs a block beside a copy of itself in the same registers, and shuffles the lanes each round.

With four lanes, the other two run fixed blocks under a fixed key, whose answers are known.
"""

import itertools
import random
from collections.abc import Collection, Sequence

from ...ir.builder import Builder, Folding, bytes_of
from ...ir.interpreter import Interpreter
from ...ir.nodes import U32, Function, Node, Op, Origin, nodes
from ...ir.rewriter import Rewriter, prune
from ...passes.words.pack import Packer, Packing

_COPY_DISTANCE = 16  # bits


def redundant_lanes(packer: Packer, packing: Packing, varying: Collection[int]) -> Function:
    """Make the redundant kernel.

    It takes the block, then random words. It gives the block, then a word that is zero unless a
    fault showed. Only the block's `varying` words, and what they reach, are shuffled in place.
    """
    kernel, schedule, lanes = packer.kernel, packer.schedule, packing.across
    generator, keys = random.Random(0), Interpreter()
    keys.call(schedule.finish(), [generator.getrandbits(p.type.bits) for p in schedule.params])
    known = {
        lane: [generator.getrandbits(param.type.bits) for param in kernel.params]
        for lane in range(1, lanes, 2)
        if lanes > 2
    }
    answers = {lane: Interpreter(keys.values).call(kernel, block) for lane, block in known.items()}
    packed = packer.pack(packing, dict.fromkeys(known, keys.values))

    shuffler = _Shuffler(Builder(Folding.STRUCTURE, schedule), lanes)
    builder, count = shuffler.builder, len(kernel.params)
    block = builder.params_like(kernel.params)
    for at, param in enumerate(packed.params):
        lane, number = divmod(at, count)
        shuffler.images[param] = (
            builder.const(param.type, known[lane][number]) if lane in known else block[number]
        )
        if number in varying and lane not in known:
            shuffler.moving.add(param)

    # Each computed result is a lane of a register. Those registers are compared whole.
    computed = [(at, each) for at, each in enumerate(packed.results) if each.op is Op.SHUFFLE]
    expected: dict[Node, dict[int, int]] = {result.args[0]: {} for _, result in computed}
    for at, result in computed:
        if at // count in known:
            expected[result.args[0]][_lane_of(result)] = answers[at // count][at % count]
    shuffler.rounds([node for node in nodes(packed.body) if node not in packed.results], expected)
    bad = builder.const(U32, 0)
    for register, answer in expected.items():
        word = builder.shuffle(U32, bytes_of([shuffler.settled(register)]))
        difference = builder.binary(Op.XOR, word, builder.ror(word, _COPY_DISTANCE))
        if answer:
            mask = sum(255 << 8 * byte for byte in answer)
            wrong = builder.binary(Op.XOR, word, sum(v << 8 * byte for byte, v in answer.items()))
            parts = builder.binary(Op.AND, difference, ~mask), builder.binary(Op.AND, wrong, mask)
            difference = builder.binary(Op.OR, *parts)
        bad = builder.binary(Op.OR, bad, difference)
    results = [shuffler.image(result) for result in packed.results[:count]]
    return prune(builder.finish([*results, bad]))


def _lane_of(result: Node) -> int:
    pick = result.picks[0]
    assert pick
    return pick[1]


class _Shuffler(Rewriter):
    def __init__(self, builder: Builder, lanes: int) -> None:
        super().__init__(builder)
        self.bits = lanes.bit_length() - 1  # of randomness, for each shuffle
        self.moving: set[Node] = set()
        self.total: Node | None = None  # how far they have rotated, where lanes differ
        self.shuffles = 0

    def rounds(self, body: Sequence[Node], ends: Collection[Node]) -> None:
        last_use = {arg: at for at, node in enumerate(body) for arg in node.args}
        last_use |= dict.fromkeys(ends, len(body))
        live: list[Node] = []
        for visit, group in itertools.groupby(enumerate(body), lambda each: each[1].origin.visit):
            members = list(group)
            self.builder.origin = members[0][1].origin
            live = [node for node in live if last_use.get(node, 0) >= members[0][0]]
            if visit and live:
                self.shuffle(live)
            for _, node in members:
                self.images[node] = self.compute(node)
                live += [node] if node in self.moving else []
        self.builder.origin = Origin()

    def shuffle(self, live: Sequence[Node]) -> None:
        builder, lowest = self.builder, 5 - self.bits
        used = self.shuffles * self.bits % U32.bits
        chance = builder.params[-1] if used else builder.param(U32)
        amount = builder.binary(Op.AND, builder.ror(chance, used - lowest), 31 >> lowest << lowest)
        self.shuffles += 1
        for node in live:
            self.images[node] = builder.binary(Op.ROR_BY, self.images[node], amount)
        if self.bits > 1:
            self.total = builder.binary(Op.ADD, self.total, amount) if self.total else amount

    def compute(self, node: Node) -> Node:
        args = [self.image(arg) for arg in node.args]
        if self.moving.isdisjoint(node.args):
            return self.builder.copy(node, args)
        self.moving.add(node)
        if node.args[0].type != node.type:  # it packs the input, which has not rotated yet
            return self.caught_up(self.builder.copy(node, args))
        pairs = zip(node.args, args, strict=True)
        args = [arg if old in self.moving else self.caught_up(arg) for old, arg in pairs]
        return self.builder.copy(node, args)

    def caught_up(self, value: Node) -> Node:
        return self.builder.binary(Op.ROR_BY, value, self.total) if self.total else value

    def settled(self, register: Node) -> Node:
        """The register, with its lanes back in their first places."""
        if self.total and register in self.moving:
            back = self.builder.binary(Op.SUB, self.builder.const(U32, 0), self.total)
            self.images[register] = self.builder.binary(Op.ROR_BY, self.images[register], back)
        return self.images[register]
