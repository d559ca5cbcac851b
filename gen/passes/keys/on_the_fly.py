"""Leaves the key schedule in the kernel, with each step just before the round that needs it.

The key structure holds the key. Where decryption would have to run the whole schedule first, it
holds the schedule's last state instead, and the steps run backwards.
"""

from collections import defaultdict, deque
from collections.abc import Sequence

from ...errors import InputError
from ...ir.builder import Builder, Folding
from ...ir.nodes import Function, Node, Op, nodes, operands, post_order
from ...ir.rewriter import Rewriter
from .hoist_keys import hoist_keys

_SHALLOW = 8  # operations; any round key is then quickly made from the key itself
_INVERTIBLE = frozenset({Op.XOR, Op.ADD, Op.SUB, Op.ROR})


def keys_on_the_fly(traced: Function, key_words: int, forwards: bool) -> tuple[Function, Builder]:
    """The kernel and its key schedule. The kernel reads only a key's worth of EARLY leaves."""
    kernel, schedule = hoist_keys(traced, key_words)
    read = [*operands(kernel.body), *kernel.results]
    wanted = list(dict.fromkeys(leaf.rows[0] for leaf in read if leaf.op is Op.EARLY))
    steps, depth = list(nodes(schedule.finish().body)), defaultdict[Node, int](int)
    for step in steps:
        depth[step] = 1 + max(depth[arg] for arg in step.args)
    from_key = forwards or all(depth[key] <= _SHALLOW for key in wanted)
    ways = _ways(steps, schedule.params if from_key else wanted)
    stored = sum(key.type.size for key, way in ways.items() if way is None)
    if stored > sum(word.type.size for word in schedule.params):
        raise InputError(
            "this key schedule cannot be run backwards, so decryption cannot make its round keys "
            "on the fly; use --keys stored, or say forward_only=True"
        )
    return _Inliner(Builder(Folding.STRUCTURE, schedule), ways).run(kernel), schedule


def _ways(steps: Sequence[Node], keys: Sequence[Node]) -> dict[Node, Node | None]:
    """The step that gives each value of the schedule, or None for the `keys` that are stored."""
    ways: dict[Node, Node | None] = {}
    steps_with: dict[Node, list[Node]] = defaultdict(list)
    for step in steps:
        for value in (step, *step.args):
            steps_with[value].append(step)
    for key in keys:
        news = deque([] if key in ways else [key])
        ways.setdefault(key, None)
        while news:
            for step in steps_with[news.popleft()]:
                members = (each for each in (step, *step.args) if each.op is not Op.CONST)
                unknown = [each for each in members if each not in ways]
                if len(unknown) == 1 and (unknown[0] is step or step.op in _INVERTIBLE):
                    ways[unknown[0]] = step
                    news += unknown
    return ways


class _Inliner(Rewriter):
    def __init__(self, builder: Builder, ways: dict[Node, Node | None]) -> None:
        super().__init__(builder)
        self.ways = ways
        self.keys: dict[Node, Node] = {}

    def image(self, node: Node) -> Node:
        return self.key(node.rows[0]) if node.op is Op.EARLY else super().image(node)

    def translate(self, node: Node) -> Node:
        if node.op is Op.ADD and node.args[1].op is Op.EARLY:
            # x + (k + c) as (x + k) + c needs no copy of k.
            key = node.args[1].rows[0]
            if key.op is Op.ADD and key is self.ways[key] and key.args[1].op is Op.CONST:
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
        return [each for each in (step, *step.args) if each is not value] if step else []

    def derive(self, value: Node, others: Sequence[Node]) -> Node:
        builder, step = self.builder, self.ways.get(value)
        if value.op is Op.CONST or step is value:
            return builder.copy(value, others)
        if step is None:
            return builder.opaque(builder.early([value]), "key")
        if step.op is Op.ROR:
            return builder.ror(others[0], -step.amount)
        result, other = others
        if step.op is Op.SUB:
            first = value is step.args[0]
            return builder.binary(Op.ADD if first else Op.SUB, other, result)
        return builder.binary(Op.XOR if step.op is Op.XOR else Op.SUB, result, other)
