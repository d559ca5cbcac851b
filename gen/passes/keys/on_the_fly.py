"""Leaves the key schedule in the kernel, with each step just before the round that needs it.

The key structure holds the key. Where decryption would have to run the whole schedule first, it
holds the schedule's last state instead, and the steps run backwards.
"""

from collections import defaultdict, deque
from collections.abc import Sequence

from ...errors import InputError
from ...ir.builder import Builder, Folding
from ...ir.nodes import Function, Node, Op, nodes
from ...ir.rewriter import Rewriter
from .hoist_keys import hoist_keys

_SHALLOW = 8  # operations; any round key is then quickly made from the key itself
_INVERTIBLE = frozenset({Op.XOR, Op.ADD, Op.SUB, Op.ROR})


def keys_on_the_fly(traced: Function, key_words: int, forwards: bool) -> tuple[Function, Builder]:
    """The kernel and its key schedule. The kernel reads only a key's worth of EARLY leaves."""
    kernel, schedule = hoist_keys(traced, key_words)
    read = [arg for node in nodes(kernel.body) for arg in node.args] + kernel.results
    wanted = list(dict.fromkeys(leaf.rows[0] for leaf in read if leaf.op is Op.EARLY))
    steps, depth = list(nodes(schedule.finish().body)), defaultdict[Node, int](int)
    for step in steps:
        depth[step] = 1 + max(depth[arg] for arg in step.args)
    from_key = forwards or all(depth[key] <= _SHALLOW for key in wanted)
    knowledge = _Knowledge(steps)
    for key in schedule.params if from_key else wanted:
        knowledge.store(key)
    stored = sum(key.type.size for key, way in knowledge.ways.items() if way is None)
    if stored > sum(word.type.size for word in schedule.params):
        raise InputError(
            "this key schedule cannot be run backwards, so decryption cannot make its round keys "
            "on the fly; use --keys stored, or say forward_only=True"
        )
    return _Inliner(Builder(Folding.STRUCTURE, schedule), knowledge.ways).run(kernel), schedule


class _Knowledge:
    """Which values of the schedule follow from the stored ones, and through which step."""

    def __init__(self, steps: Sequence[Node]) -> None:
        self.ways: dict[Node, Node | None] = {}
        self.steps: dict[Node, list[Node]] = defaultdict(list)
        for step in steps:
            for value in (step, *step.args):
                self.steps[value].append(step)

    def store(self, key: Node) -> None:
        if key in self.ways:
            return
        self.ways[key] = None
        news = deque([key])
        while news:
            for step in self.steps[news.popleft()]:
                members = (each for each in (step, *step.args) if each.op is not Op.CONST)
                unknown = [each for each in members if each not in self.ways]
                if len(unknown) == 1 and (unknown[0] is step or step.op in _INVERTIBLE):
                    self.ways[unknown[0]] = step
                    news += unknown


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
                partial = self.builder.binary(
                    Op.ADD, self.image(node.args[0]), self.key(key.args[0])
                )
                return self.builder.binary(Op.ADD, partial, key.args[1].value)
        return super().translate(node)

    def key(self, wanted: Node) -> Node:
        stack = [wanted]
        while stack:
            value, step = stack[-1], self.ways.get(stack[-1])
            others = [each for each in (step, *step.args) if each is not value] if step else []
            if value in self.keys:
                stack.pop()
            elif missing := [each for each in others if each not in self.keys]:
                stack += missing
            else:
                self.keys[value] = self.derive(value, step, [self.keys[each] for each in others])
        return self.keys[wanted]

    def derive(self, value: Node, step: Node | None, others: Sequence[Node]) -> Node:
        builder = self.builder
        if value.op is Op.CONST:
            return builder.const(value.type, value.value)
        if step is None:
            return builder.opaque(builder.early([value]), "key")
        if step is value:
            return builder.make(step.op, step.type, others, step.attr)
        if step.op is Op.ROR:
            return builder.ror(others[0], -step.amount)
        result, other = others
        if step.op is Op.SUB:
            first = value is step.args[0]
            return builder.binary(Op.ADD if first else Op.SUB, other, result)
        return builder.binary(Op.XOR if step.op is Op.XOR else Op.SUB, result, other)
