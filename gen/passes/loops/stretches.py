"""Cuts rolled rounds into stretches that differ only in their words, keys and rotation amounts."""

import itertools
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from ...ir.nodes import KNOWN_EARLY, U32, Node, Op, Region
from .cuts import cuts

_MOST_MATCHED = 4  # words of a stretch; for so few, every way to give results their cells is tried


class Turned(NamedTuple):
    """A word, rotated to the right. Rotations belong to operands, so a missing one is just 0."""

    word: Node
    amount: int

    @classmethod
    def of(cls, node: Node, inside: set[Node]) -> "Turned":
        amount = 0
        while node.op is Op.ROR and node in inside:
            node, amount = node.args[0], amount + node.amount
        return cls(node, amount % U32.bits)


class LikeStretch(NamedTuple):
    """Operations that read some words of the state, and make some."""

    members: Sequence[Node]
    operands: list[list[Turned]]  # of each member; those of the state as they lie in memory
    inputs: list[Node]
    outputs: list[Turned]

    @property
    def shape(self) -> object:
        number = {word: at for at, word in enumerate((*self.inputs, *self.members))}
        reads = [
            [None if word.op in KNOWN_EARLY else number.get(word, word) for word, _ in operands]
            for operands in self.operands
        ]
        steps = [(node.op, node.type, node.attr) for node in self.members]
        return steps, reads, [number[word] for word, _ in self.outputs]

    @property
    def amounts(self) -> list[int]:
        return [amount for _, amount in itertools.chain(*self.operands, self.outputs)]


class StretchRoute(NamedTuple):
    visits: list[tuple[int, ...]]  # the cells of each one's inputs and outputs, until they repeat
    ends: dict[Node, int]  # the cell of each of the loop's results

    @property
    def entries(self) -> int:
        return len(self.visits) * len(set(zip(*self.visits, strict=True)))


def like_stretches(loop: Region, body: Sequence[Node]) -> Iterator[list[LikeStretch]]:
    """Each way to cut the body into several stretches of one shape."""
    inside = set(body)
    nexts = [Turned.of(node, inside) for node in loop.nexts]
    kept = dict.fromkeys(loop.params, 0) | {w: amount for w, amount in nexts if w in inside}
    if any(kept.get(word) != amount for word, amount in nexts):
        return
    orders = [body, *([*itertools.chain(*pieces)] for pieces in cuts(body))]
    for order in dict.fromkeys(tuple(n for n in each if n.op is not Op.ROR) for each in orders):
        kinds = [node.op for node in order]
        for length in range(1, len(order) // 2 + 1):
            if not len(order) % length and kinds[length:] == kinds[:-length]:
                groups = [order[at : at + length] for at in range(0, len(order), length)]
                found = _stretches(groups, inside, kept)
                is_in_words = all(word.type == U32 for word, _ in found[0].outputs)
                if is_in_words and all(each.shape == found[0].shape for each in found):
                    yield found


def _stretches(
    groups: Sequence[Sequence[Node]], inside: set[Node], kept: Mapping[Node, int]
) -> list[LikeStretch]:
    """A word lies in memory as the loop `kept` it, or else as all its readers want it."""
    reads = [[[Turned.of(arg, inside) for arg in node.args] for node in each] for each in groups]
    wanted: dict[Node, set[int]] = defaultdict(set)
    for members, operands in zip(groups, reads, strict=True):
        for word, amount in itertools.chain(*operands):
            if word in inside and word not in members:
                wanted[word].add(amount)
    stored = {word: min(amounts) for word, amounts in wanted.items()} | dict(kept)
    found = []
    for members, operands in zip(groups, reads, strict=True):
        words = (word for word, _ in itertools.chain(*operands))
        inputs = {word: stored[word] for word in words if word in stored and word not in members}
        rest = [[Turned(w, (by - inputs.get(w, 0)) % U32.bits) for w, by in o] for o in operands]
        outputs = [Turned(word, stored[word]) for word in members if word in stored]
        found.append(LikeStretch(members, rest, [*inputs], outputs))
    return found


def shortest_stretch_route(
    loop: Region, stretches: Sequence[LikeStretch], homes: Mapping[Node, int]
) -> StretchRoute:
    """The route with the shortest table, if the loop's params start in these cells."""
    inputs, outputs = len(stretches[0].inputs), len(stretches[0].outputs)
    places = range(max(inputs, outputs))
    ways = itertools.permutations(places, outputs) if len(places) <= _MOST_MATCHED else [places]
    routes = (_route(loop, stretches, homes, heirs) for heirs in ways)
    return min(routes, key=lambda route: route.entries)


def _route(
    loop: Region, stretches: Sequence[LikeStretch], homes: Mapping[Node, int], heirs: Sequence[int]
) -> StretchRoute:
    """Each output takes the cell of the input that `heirs` names, if that is free by then."""
    inside = {node for node in loop.body if isinstance(node, Node)}
    nexts = [Turned.of(node, inside).word for node in loop.nexts]
    last_read = {word: at for at, each in enumerate(stretches) for word in each.inputs}
    last_read |= dict.fromkeys(nexts, len(stretches))
    cells, visits, has_repeated = dict(homes), [], False
    for _ in range(loop.trips or 0):
        for at, stretch in enumerate(stretches):
            visit = [cells[word] for word in stretch.inputs]
            cells = {word: cell for word, cell in cells.items() if last_read.get(word, 0) > at}
            for (word, _), heir in zip(stretch.outputs, heirs, strict=False):
                choices = itertools.chain(visit[heir : heir + 1], itertools.count())
                cells[word] = next(cell for cell in choices if cell not in cells.values())
            visit += (cells[word] for word, _ in stretch.outputs)
            visits += [] if has_repeated else [tuple(visit)]
        cells = {param: cells[word] for param, word in zip(loop.params, nexts, strict=True)}
        has_repeated = has_repeated or cells == homes
    ends = {result: cells[param] for result, param in zip(loop.results, loop.params, strict=True)}
    return StretchRoute(visits, ends)
