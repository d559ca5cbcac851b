"""Runs the like parts of a round one at a time, on a state that stays in registers.

The state is a queue: a part takes its words from the front, and puts its results at the back.
After the round's last part, the words move to where the next round's parts will find them.
"""

from collections.abc import Sequence
from functools import reduce
from operator import or_

from ...ir.builder import Builder
from ...ir.nodes import BYTE, NOWHERE, Condition, Node, Op, Region, Relation
from .parts import RoundPart, run_each_part


def is_one_layer(loop: Region, parts: Sequence[RoundPart]) -> bool:
    """Whether the parts share out the whole state, so that none waits for another."""
    return {word for part in parts for word in part.inputs} == set(loop.params)


def run_in_queue(
    builder: Builder, loop: Region, parts: Sequence[RoundPart], inits: Sequence[Node]
) -> list[Node]:
    """Make the new loop, and give what stands for the results of the old."""
    order = [loop.params.index(word) for part in parts for word in part.inputs]
    outputs = [word for part in parts for word in part.outputs]
    ones = [*[reduce(or_, (param.ones for param in loop.params))] * len(order), BYTE.mask]
    count, width = builder.const(BYTE, len(parts)), len(parts[0].inputs)

    new = builder.open([*(inits[at] for at in order), count], ones)
    *queue, left = new.params
    queue = [*queue[width:], *run_each_part(builder, loop, parts, queue[:width])]
    builder.origin = NOWHERE
    round_end = builder.open([*queue, builder.binary(Op.ADD, left, -1)], ones)
    *made, left = round_end.params
    moved = [made[outputs.index(loop.nexts[at])] for at in order]
    is_last = Condition(left, Relation.EQ, builder.const(BYTE, 0))
    nexts = builder.close(round_end, [*moved, count], enter=is_last)
    results = builder.close(new, nexts, trips=(loop.trips or 0) * len(parts))
    return [
        builder.binary(Op.AND, results[order.index(at)], result.ones)
        for at, result in enumerate(loop.results)
    ]
