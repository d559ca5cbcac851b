"""Merges two look-ups of nibbles into one of a byte."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache

from ...ir.builder import Builder, ByteRef, Folding, part_of
from ...ir.gf2 import is_linear
from ...ir.nodes import BYTE, Data, Function, Node, Op, nodes, post_order
from ...ir.rewriter import Rewriter, prune
from .affine import IDENTITY, Affine, ValueByte, as_source, cells_of, compose
from .layers import Stages

_NIBBLE = 15
_LOW, _HIGH = 0x08040201, 0x08040201 << 32  # the maps that take one half of a byte


def merge_small_tables(
    kernel: Function, schedule: Builder, anywhere: bool, only_alike: bool = False
) -> Function:
    """Merge those whose indices are the halves of a byte or, if `anywhere`, any two neighbours.

    `only_alike` keeps two different tables apart, for a target that holds them in constants.
    """
    if not any(map(_is_small, nodes(kernel.body))):
        return kernel
    forms = _moved_bits(kernel)
    runs = ([*filter(_is_small, run)] for run in Stages(kernel).substitutions)
    found = (pair for run in runs for pair in _pairs(run, forms, anywhere))
    pairs = {n: (a, b) for a, b in found if a.table == b.table or not only_alike for n in (a, b)}
    if not pairs:
        return kernel
    builder = Builder(Folding.STRUCTURE, schedule)

    def merge(node: Node) -> Node:
        low, high = pairs[node]
        halves = [part_of(builder, rewriter.images[each.args[0]], BYTE) for each in (low, high)]
        index = builder.binary(Op.OR, halves[0], builder.unary(Op.SHL, halves[1], 4))
        both = builder.make(Op.LOOKUP, BYTE, [index], _merged(low.table, high.table))
        half = (
            builder.binary(Op.AND, both, _NIBBLE) if node is low else builder.unary(Op.SHR, both, 4)
        )
        return part_of(builder, half, node.type)

    def needs(node: Node) -> Sequence[Node]:
        return [each.args[0] for each in pairs[node]] if node in pairs else node.args

    rewriter = Rewriter(builder)
    rewriter.images = dict(zip(kernel.params, builder.params_like(kernel.params), strict=True))
    for wanted in nodes(kernel.body):
        for node in post_order(wanted, needs, rewriter.images):
            builder.origin = node.origin
            rewriter.images[node] = merge(node) if node in pairs else rewriter.translate(node)
    merged = prune(builder.finish([rewriter.image(node) for node in kernel.results]))
    return _with_whole_bytes(merged, schedule)


def _is_small(node: Node) -> bool:
    return node.op is Op.LOOKUP and node.args[0].ones | node.ones <= _NIBBLE


def _pairs(
    run: Sequence[Node], forms: dict[Node, Affine], anywhere: bool
) -> Iterator[tuple[Node, Node]]:
    halves: dict[ValueByte, dict[int, Node]] = defaultdict(dict)
    for node in run:
        if node.args[0] in forms and len(row := forms[node.args[0]].row(0)) == 1:
            ((cell, block),) = row.items()
            halves[cell][block] = node
    left = dict.fromkeys(run)
    for found in halves.values():
        if _LOW in found and _HIGH in found:
            del left[found[_LOW]], left[found[_HIGH]]
            yield found[_LOW], found[_HIGH]
    if anywhere:
        yield from zip([*left][1::2], [*left][::2], strict=False)


@cache
def _merged(low: Data, high: Data) -> Data:
    lows, highs = ((*table.values, *[0] * _NIBBLE)[: _NIBBLE + 1] for table in (low, high))
    return Data(8, tuple(a << 4 | b for a in highs for b in lows))


def _moved_bits(kernel: Function) -> dict[Node, Affine]:
    """The forms of the operations that only move bits about, and so never add two."""
    forms: dict[Node, Affine] = {}
    for node in filter(is_linear, nodes(kernel.body)):
        adds = node.op is Op.XOR and (
            node.args[0].ones & node.args[1].ones or not node.args[1].args
        )
        if not adds and node.op not in (Op.LOOKUP, Op.SUB):
            forms[node] = compose(node, [forms.get(arg) or as_source(arg) for arg in node.args])
    return forms


def _with_whole_bytes(kernel: Function, schedule: Builder) -> Function:
    """Where bytes are taken apart only to be put together again, pick them whole."""
    builder, forms = Builder(Folding.STRUCTURE, schedule), _moved_bits(kernel)

    def pick(node: Node, _: list[Node]) -> Node | None:
        if node not in forms or forms[node].constant:
            return None
        picked: list[ByteRef] = [None] * node.type.size
        for _cell, at in cells_of(node):
            row = forms[node].row(at)
            if [*row.values()] != [IDENTITY]:
                return None
            ((source, byte),) = row
            picked[at] = rewriter.image(source), byte
        return builder.shuffle(node.type, picked)

    rewriter = Rewriter(builder, pick)
    return rewriter.run(kernel)
