"""Cuts the body of rolled rounds into parts, for a loop that takes one part in each trip."""

import itertools
from collections.abc import Iterable, Iterator, Sequence

from ...ir.builder import Builder
from ...ir.nodes import KNOWN_EARLY, Node
from ..components import connected

_FEWEST_PARTS = 3
_MOST_LAYERS = 4


def cuts(body: Sequence[Node]) -> Iterator[list[Sequence[Node]]]:
    """Ways to group the operations.

    First come each round's unconnected pieces, and then equal stretches. Last, the body may be
    several layers that its author marked as one round, each with its pieces interleaved.
    """
    rounds = (list(group) for _, group in itertools.groupby(body, lambda node: node.origin.visit))
    if len(pieces := _pieces(rounds)) >= _FEWEST_PARTS:
        yield pieces
    operations = [node.op for node in body]
    for length in range(1, len(body) // _FEWEST_PARTS + 1):
        if not len(body) % length and operations[length:] == operations[:-length]:
            yield [body[at : at + length] for at in range(0, len(body), length)]
    for count in (count for count in range(2, _MOST_LAYERS + 1) if not len(body) % count):
        length = len(body) // count
        pieces = _pieces(body[at : at + length] for at in range(0, len(body), length))
        if len(pieces) >= count * _FEWEST_PARTS:
            yield pieces


def _pieces(layers: Iterable[Sequence[Node]]) -> list[Sequence[Node]]:
    return [
        piece for layer in layers for piece in connected(layer, lambda n: [n, *late_operands(n)])
    ]


def late_operands(node: Node) -> list[Node]:
    """Those that are no constant or round key."""
    return [arg for arg in node.args if arg.op not in KNOWN_EARLY]


def in_turn(builder: Builder, leaves: Sequence[Node], trips: int) -> Node:
    """One leaf for those of all the parts."""
    columns = [builder.rows(leaf, trips) for leaf in leaves]
    return builder.early([row for trip in zip(*columns, strict=True) for row in trip])
