"""Recognizes XORs of rotations of one narrow word, which lower better whole than term by term."""

from typing import NamedTuple

from ...ir.builder import Builder, Folding
from ...ir.nodes import Function, Node, Op
from ...ir.rewriter import Rewriter

_WIDEST = 16  # bits; a wider word cannot lie twice in a register


class _Sum(NamedTuple):
    source: Node
    amounts: frozenset[int]
    xors: int  # in the author's circuit


def recognize_mixes(kernel: Function, schedule: Builder) -> Function:
    builder, sums = Builder(Folding.STRUCTURE, schedule), dict[Node, _Sum]()

    def sum_of(node: Node) -> _Sum:
        return sums.get(node) or _Sum(node, frozenset({0}), 0)

    def recognize(node: Node, _: list[Node]) -> Node | None:
        bits = node.type.bits
        if node.op is Op.ROR and bits <= _WIDEST:
            inner = sum_of(node.args[0])
            rotated = frozenset((amount + node.amount) % bits for amount in inner.amounts)
            sums[node] = inner._replace(amounts=rotated)
        elif node.op is Op.XOR and bits <= _WIDEST:
            a, b = map(sum_of, node.args)
            amounts, xors = a.amounts ^ b.amounts, a.xors + b.xors + 1
            if a.source is b.source and 2 <= len(amounts) <= min(xors + 1, 3):
                sums[node] = _Sum(a.source, amounts, xors)
                return builder.unary(Op.MIX, rewriter.image(a.source), tuple(sorted(amounts)))
        return None

    rewriter = Rewriter(builder, recognize)
    return rewriter.run(kernel)
