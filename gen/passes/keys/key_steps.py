"""Sees a key schedule as steps, and finds the step that gives each value from stored ones."""

import heapq
from collections import defaultdict, deque
from collections.abc import Container, Sequence
from typing import NamedTuple

from ...ir.nodes import Function, Node, Op, nodes
from ..words.fields import find_fields

_INVERTIBLE = frozenset({Op.XOR, Op.ADD, Op.SUB, Op.ROR})


class KeyStep(NamedTuple):
    """An operation of the schedule. One on a word of odd width stands for its shifts and mask."""

    result: Node
    op: Op
    args: tuple[Node, ...]
    amount: int  # of a rotation
    bits: int


Ways = dict[Node, KeyStep | None]
"""The step that gives each value of a schedule, or None for one that is stored."""


def key_steps(schedule: Function) -> list[KeyStep]:
    fields = find_fields(schedule)

    def step(node: Node) -> KeyStep:
        if fields and (turn := fields.rotations.get(node)):
            return KeyStep(node, Op.ROR, (turn.source,), turn.amount, fields.width)
        if fields and (total := fields.sums.get(node)) and fields.wider.isdisjoint(total.args):
            return KeyStep(node, total.op, total.args, 0, fields.width)
        amount = node.amount if node.op is Op.ROR else 0
        return KeyStep(node, node.op, node.args, amount, node.type.bits)

    return list(map(step, nodes(schedule.body)))


def ways_from(steps: Sequence[KeyStep], keys: Sequence[Node]) -> Ways:
    """Store each of the `keys` that those before it do not give."""
    ways: Ways = {}
    steps_with: dict[Node, list[KeyStep]] = defaultdict(list)
    for step in steps:
        for member in (step.result, *step.args):
            steps_with[member].append(step)
    for key in keys:
        news = deque([] if key in ways else [key])
        ways.setdefault(key, None)
        while news:
            for step in steps_with[news.popleft()]:
                if value := _given_by(step, ways):
                    ways[value] = step
                    news.append(value)
    return ways


def last_step_first(steps: Sequence[KeyStep], stored: Sequence[Node]) -> Ways:
    """As `ways_from`, always by the latest step that can run. Each round then goes the same way."""
    ways: Ways = dict.fromkeys(stored)
    steps_with: dict[Node, list[int]] = defaultdict(list)
    for at, step in enumerate(reversed(steps)):
        for member in (step.result, *step.args):
            steps_with[member].append(at)
    waiting = sorted(at for key in stored for at in steps_with[key])
    while waiting:
        step = steps[~heapq.heappop(waiting)]
        if value := _given_by(step, ways):
            ways[value] = step
            for at in steps_with[value]:
                heapq.heappush(waiting, at)
    return ways


def _given_by(step: KeyStep, known: Container[Node]) -> Node | None:
    """The one unknown value of a step, if the rest give it."""
    members = (step.result, *step.args)
    unknown = [each for each in members if each not in known and each.op is not Op.CONST]
    is_given = len(unknown) == 1 and (unknown[0] is step.result or _is_invertible(step))
    return unknown[0] if is_given else None


def _is_invertible(step: KeyStep) -> bool:
    if step.op is not Op.LOOKUP:
        return step.op in _INVERTIBLE
    values = step.result.table.values
    return len(values).bit_count() == 1 and sorted(values) == list(range(len(values)))
