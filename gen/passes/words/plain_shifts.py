"""Replaces each rotation with one shift where only that half matters, and otherwise with two.

A processor that rotates and reverses a register keeps those operations where it needs all the bits.
"""

from ...ir.builder import Builder
from ...ir.nodes import U32, Function, Node, Op
from ...ir.rewriter import Rewriter
from ...ir.semantics import ror
from ...target.features import Features
from ..demanded_bits import demanded_bits


def plain_shifts(function: Function, builder: Builder, features: Features) -> Function:
    demanded = demanded_bits(function)

    def rotate(source: Node, amount: int, wanted: int = U32.mask) -> Node:
        halves = builder.unary(Op.SHR, source, amount), builder.unary(Op.SHL, source, 32 - amount)
        needed = [half for half in halves if half.ones & wanted] or [builder.const(U32, 0)]
        return builder.binary(Op.OR, needed[0], needed[1]) if len(needed) > 1 else needed[0]

    def shift(node: Node, args: list[Node]) -> Node | None:
        if node.op is Op.ROR and features.rotates:
            low, wanted = U32.mask >> node.amount, ror(args[0].ones, node.amount) & demanded[node]
            swaps_bytes = args[0].op is Op.REVERSE and node.amount == 16  # in each half
            if swaps_bytes or (wanted & low and wanted & ~low):
                return None
        if node.op is Op.ROR:
            return rotate(args[0], node.amount, demanded[node])
        if node.op is Op.DOUBLE:  # what lies above the copy is junk, and may go
            if node.amount == 16:
                high = builder.unary(Op.SHL, args[0], 16)
                return builder.binary(Op.OR, high, builder.unary(Op.SHR, high, 16))
            word = builder.binary(Op.AND, args[0], (1 << node.amount) - 1)
            return builder.binary(Op.OR, word, builder.unary(Op.SHL, word, node.amount))
        if node.op is Op.REVERSE and not features.rotates:
            even = builder.binary(Op.AND, args[0], 0x00FF00FF)
            odd = builder.binary(Op.XOR, args[0], even)
            return builder.binary(Op.OR, rotate(even, 8), rotate(odd, 24))
        return None

    return Rewriter(builder, shift).run(function)
