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


class _Mixes(Rewriter):
    def __init__(self, builder: Builder) -> None:
        super().__init__(builder)
        self.sums: dict[Node, _Sum] = {}

    def sum(self, node: Node) -> _Sum:
        return self.sums.get(node) or _Sum(node, frozenset({0}), 0)

    def translate(self, node: Node) -> Node:
        bits = node.type.bits
        if node.op is Op.ROR and bits <= _WIDEST:
            inner = self.sum(node.args[0])
            rotated = frozenset((amount + node.amount) % bits for amount in inner.amounts)
            self.sums[node] = inner._replace(amounts=rotated)
        elif node.op is Op.XOR and bits <= _WIDEST:
            a, b = map(self.sum, node.args)
            amounts, xors = a.amounts ^ b.amounts, a.xors + b.xors + 1
            if a.source is b.source and 2 <= len(amounts) <= min(xors + 1, 3):
                self.sums[node] = _Sum(a.source, amounts, xors)
                return self.builder.unary(Op.MIX, self.image(a.source), tuple(sorted(amounts)))
        return super().translate(node)


def recognize_mixes(kernel: Function, schedule: Builder) -> Function:
    return _Mixes(Builder(Folding.STRUCTURE, schedule)).run(kernel)
