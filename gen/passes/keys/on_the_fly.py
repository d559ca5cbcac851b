"""Leaves the key schedule in the kernel, with each step just before the round that needs it.

The key structure holds the key. Where decryption would have to run the whole schedule first, it
holds the schedule's last state instead, and the steps run backwards.

Rounds that will be rolled must stay alike. Either each makes its round keys afresh from the key,
or the whole state of the schedule is read before the first, and they hand it on.
"""

import itertools
from collections import Counter, defaultdict
from collections.abc import Sequence

from ...errors import InputError
from ...ir.builder import Builder, Folding
from ...ir.nodes import Apart, Data, Function, Node, Op, operands, post_order
from ...ir.rewriter import Rewriter
from ..loops.find_rounds import find_rounds
from ..loops.roll import Unrolling, roll, shortest_loops
from .hoist_keys import hoist_keys
from .key_steps import Ways, key_steps, last_step_first, ways_from

_SHALLOW = 8  # operations; any round key is then quickly made from the key itself
_WORTH_HANDING_ON = 2  # times less code; it keeps round keys in registers or on the stack
_MANY_READS = 4  # a word of a chained schedule has fewer
_KEY = "key"  # names a word that is read from the key structure


def keys_on_the_fly(
    traced: Function, key_words: int, forwards: bool, for_rolling: bool = False
) -> tuple[Function, Builder]:
    """The kernel and its key schedule. The kernel reads only a key's worth of EARLY leaves."""
    kernel, schedule = hoist_keys(traced, key_words, keeps_steps=for_rolling)
    find_rounds(kernel)  # while they are still alike, before the schedule's steps join them
    read = [*operands(kernel.body), *kernel.results]
    wanted = list(dict.fromkeys(leaf.rows[0] for leaf in read if leaf.op is Op.EARLY))
    steps, depth = key_steps(schedule.finish()), defaultdict[Node, int](int)
    for step in steps:
        depth[step.result] = 1 + max(depth[arg] for arg in step.args)
    is_shallow = all(depth[key] <= _SHALLOW for key in wanted)
    ways = ways_from(steps, schedule.params if forwards or is_shallow else wanted)
    stored = sum(_size(key) for key, way in ways.items() if way is None)
    if stored > sum(word.type.size for word in schedule.params):
        if for_rolling:  # it may yet run backwards once its like steps are merged
            return keys_on_the_fly(traced, key_words, forwards)
        raise InputError(
            "this key schedule cannot be run backwards, so decryption cannot make its round keys "
            "on the fly; use --keys stored, or say forward_only=True"
        )
    if not for_rolling:
        return _ScheduleInliner(Builder(Folding.STRUCTURE, schedule), ways).run(kernel), schedule
    if not forwards and not is_shallow:
        ways = last_step_first(steps, [key for key, way in ways.items() if way is None])
    handed_on = _HandingOn(Builder(Folding.NONE, schedule), ways).run(kernel)
    if is_shallow:
        afresh = _Afresh(Builder(Folding.NONE, schedule), ways).run(kernel)
        if _rolled_length(afresh) <= _WORTH_HANDING_ON * _rolled_length(handed_on):
            return _keys_named(afresh, schedule, apart=True), schedule
    return handed_on, schedule


def roll_with_keys(kernel: Function, schedule: Builder, unrolling: Unrolling) -> Function:
    """Roll rounds that make their own keys. Those that read one word twice still do."""
    rolled = roll(_keys_named(kernel, schedule, apart=False), schedule, unrolling)
    return _keys_named(rolled, schedule, apart=True)


def _keys_named(kernel: Function, schedule: Builder, apart: bool) -> Function:
    """Number the reads of the key: apart so that no pass merges them, or all alike to roll."""
    builder, numbers = Builder(Folding.NONE, schedule), itertools.count()

    def name(node: Node, args: list[Node]) -> Node | None:
        is_read = node.op is Op.OPAQUE and isinstance(node.reason, Apart)
        if is_read and node.reason.name == _KEY:
            return builder.opaque(args[0], _KEY, next(numbers) if apart else 0)
        return None

    return Rewriter(builder, name).run(kernel)


def _rolled_length(kernel: Function) -> int:
    loops = shortest_loops(kernel)
    saved = sum(len(trip) for loop in loops for trip in loop.trips[1:])
    return len(kernel.body) - saved + sum(len(loop.inits) for loop in loops)


def _size(key: Node) -> int:
    return -(-key.ones.bit_length() // 8)


def _inverse(table: Data) -> Data:
    indices = sorted(range(len(table.values)), key=table.values.__getitem__)
    return Data(table.bits, tuple(indices))


class _ScheduleInliner(Rewriter):
    def __init__(self, builder: Builder, ways: Ways) -> None:
        super().__init__(builder)
        self.ways = ways
        self.keys: dict[Node, Node] = {}

    def image(self, node: Node) -> Node:
        return self.key(node.rows[0]) if node.op is Op.EARLY else super().image(node)

    def translate(self, node: Node) -> Node:
        if node.op is Op.ADD and node.args[1].op is Op.EARLY:
            # x + (k + c) as (x + k) + c needs no copy of k.
            key = node.args[1].rows[0]
            way = self.ways[key]
            if key.op is Op.ADD and way and key is way.result and key.args[1].op is Op.CONST:
                x, k = self.image(node.args[0]), self.key(key.args[0])
                partial = self.builder.binary(Op.ADD, x, k)
                return self.builder.binary(Op.ADD, partial, key.args[1].value)
        return super().translate(node)

    def key(self, wanted: Node) -> Node:
        for value in post_order(wanted, lambda value: self.others(value)[::-1], self.keys):
            self.keys[value] = self.derive(value, [self.keys[each] for each in self.others(value)])
        return self.keys[wanted]

    def others(self, value: Node) -> list[Node]:
        """The rest of the step that gives `value`: its result, then its operands."""
        step = self.ways.get(value)
        return [each for each in (step.result, *step.args) if each is not value] if step else []

    def derive(self, value: Node, others: Sequence[Node]) -> Node:
        builder, step = self.builder, self.ways.get(value)
        if step is None:
            if value.op is Op.CONST:
                return builder.copy(value)
            return builder.opaque(builder.early([value]), _KEY)
        forwards = value is step.result
        if step.op is Op.ROR:
            return self.rotated(others[0], step.amount if forwards else -step.amount, step.bits)
        if forwards and step.op is value.op:
            return builder.copy(value, others)
        if step.op is Op.LOOKUP:
            table = _inverse(step.result.table)
            index = self.within(others[0], len(table.values).bit_length() - 1)
            return builder.make(Op.LOOKUP, value.type, [index], table)
        if forwards:
            op, (a, b) = step.op, others
        elif step.op is Op.SUB:
            op, (b, a) = Op.ADD if value is step.args[0] else Op.SUB, others
        else:
            op, (a, b) = Op.XOR if step.op is Op.XOR else Op.SUB, others
        return self.within(builder.binary(op, a, b), step.bits)

    def rotated(self, word: Node, amount: int, bits: int) -> Node:
        builder = self.builder
        if bits == word.type.bits:
            return builder.ror(word, amount)
        low = builder.unary(Op.SHR, word, amount % bits)
        high = builder.unary(Op.SHL, word, -amount % bits)
        return self.within(builder.binary(Op.OR, low, high), bits)

    def within(self, word: Node, bits: int) -> Node:
        if bits == word.type.bits:
            return word
        return self.builder.binary(Op.AND, word, (1 << bits) - 1)


class _Afresh(_ScheduleInliner):
    """Makes each round key from the stored words, and keeps nothing for the next."""

    def key(self, wanted: Node) -> Node:
        self.keys = {}
        return super().key(wanted)


class _HandingOn(_ScheduleInliner):
    """Reads the stored words before the first round, and makes there what many steps will read."""

    def inline(self, function: Function, arguments: Sequence[Node]) -> list[Node]:
        steps = [step for step in self.ways.values() if step]
        reads = Counter(arg for step in steps for arg in step.args)
        reads.update(leaf.rows[0] for leaf in operands(function.body) if leaf.op is Op.EARLY)
        stored = [value for value, way in self.ways.items() if way is None]
        for value in self.ways:
            if value in stored or (reads[value] > _MANY_READS and self.is_near(value, stored)):
                self.key(value)
        return super().inline(function, arguments)

    def is_near(self, value: Node, stored: Sequence[Node]) -> bool:
        """Whether a few steps make it from the stored words."""
        made = set(stored)
        for each in post_order(value, self.others, made):
            made.add(each)
            if len(made) > 2 * len(stored) + _SHALLOW:
                return False
        return True
