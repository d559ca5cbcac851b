"""Cuts rolled rounds into like parts, such as columns, and follows their words through memory."""

import itertools
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import reduce
from operator import or_
from typing import NamedTuple

from ...ir.builder import Builder
from ...ir.nodes import Node, Op, Region, post_order
from ..keys.key_words import key_order
from ..loops.cuts import cuts, in_turn, late_operands

_MOST_MATCHED = 4  # words of a part; for so few, every way to give results their cells is tried


class RoundPart(NamedTuple):
    """Operations that turn some words of the state into as many others."""

    members: tuple[Node, ...]
    inputs: tuple[Node, ...]
    outputs: tuple[Node, ...]

    @property
    def shape(self) -> object:
        number = {word: at for at, word in enumerate((*self.inputs, *self.members))}
        steps = [(n.op, n.type, n.attr, *map(number.get, n.args)) for n in self.members]
        return steps, [number[word] for word in self.outputs]


class PartRoute(NamedTuple):
    """The cells in which the parts work. Each result takes the cell of one of its part's inputs."""

    visits: list[tuple[int, ...]]  # the cells of each part's inputs, until they repeat
    heirs: tuple[int, ...]  # for each result, the number of that input
    ends: dict[Node, int]  # the cell of each of the loop's results


def like_parts(loop: Region, body: Sequence[Node]) -> list[RoundPart] | None:
    """The most parts of one shape, each of which is the only reader of its inputs."""
    reads = Counter([*(arg for node in body for arg in node.args), *loop.nexts])
    for groups in cuts(body):
        parts = [_part(group, reads) for group in groups]
        first = parts[0]
        made = Counter([*loop.params, *(word for part in parts for word in part.outputs)])
        read = Counter([*loop.nexts, *(word for part in parts for word in part.inputs)])
        is_in_place = made == read and len(first.inputs) == len(first.outputs)
        if is_in_place and all(part.shape == first.shape for part in parts):
            return parts
    return None


def _part(members: Sequence[Node], reads: Counter[Node]) -> RoundPart:
    own, inside = Counter(word for node in members for word in late_operands(node)), set(members)
    inputs = tuple(word for word in own if word not in inside)
    return RoundPart(tuple(members), inputs, tuple(n for n in members if reads[n] > own[n]))


def run_each_part(
    builder: Builder, loop: Region, parts: Sequence[RoundPart], words: Sequence[Node]
) -> list[Node]:
    """Make the operations of one part, for a loop that has a trip for each part of each round."""
    first, images = parts[0], dict[Node, Node]()
    for at, word in enumerate(words):  # an index must keep its known zeros
        ones = reduce(or_, (part.inputs[at].ones for part in parts))
        images[first.inputs[at]] = builder.binary(Op.AND, word, ones)
    alike = {each[0]: each for each in zip(*(part.members for part in parts), strict=True)}
    for wanted in (*_key_readers(first), *first.members):
        for node in post_order(wanted, late_operands, images):
            builder.origin = node.origin
            args = [
                images.get(column[0]) or in_turn(builder, column, loop.trips or 0)
                for column in zip(*(each.args for each in alike[node]), strict=True)
            ]
            images[node] = builder.copy(node, args)
    return [images[word] for word in first.outputs]


def _key_readers(part: RoundPart) -> list[Node]:
    """In the order of their keys. Every round's record is then laid out alike, for the setter."""
    keys = {node: arg.rows[0] for node in part.members for arg in node.args if arg.op is Op.EARLY}
    return sorted(keys, key=lambda node: key_order(keys[node]))


def shortest_route(
    loop: Region, parts: Sequence[RoundPart], homes: Mapping[Node, int]
) -> PartRoute:
    """The route that repeats soonest, if the loop's params start in these cells."""
    count = len(parts[0].inputs)
    ways = itertools.permutations(range(count)) if count <= _MOST_MATCHED else [tuple(range(count))]
    routes = (_route(loop, parts, homes, heirs) for heirs in ways)
    return min(routes, key=lambda route: len(route.visits))


def _route(
    loop: Region, parts: Sequence[RoundPart], homes: Mapping[Node, int], heirs: tuple[int, ...]
) -> PartRoute:
    cells, visits, has_repeated = dict(homes), [], False
    for _ in range(loop.trips or 0):
        for part in parts:
            visit = tuple(cells[word] for word in part.inputs)
            visits += [] if has_repeated else [visit]
            cells |= {word: visit[at] for word, at in zip(part.outputs, heirs, strict=True)}
        cells = {param: cells[word] for param, word in zip(loop.params, loop.nexts, strict=True)}
        has_repeated = has_repeated or cells == homes
    ends = {result: cells[param] for result, param in zip(loop.results, loop.params, strict=True)}
    return PartRoute(visits, heirs, ends)
