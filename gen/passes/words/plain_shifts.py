"""Replaces each rotation with two shifts, or with one where only its bits matter."""

from collections import defaultdict

from ...ir.builder import Builder
from ...ir.nodes import U32, Function, Node, Op, nodes, regions
from ...ir.rewriter import Rewriter
from ...ir.semantics import ror


def plain_shifts(function: Function, builder: Builder) -> Function:
    demanded = _demanded_bits(function)

    def rotate(source: Node, amount: int, wanted: int = U32.mask) -> Node:
        halves = builder.unary(Op.SHR, source, amount), builder.unary(Op.SHL, source, 32 - amount)
        needed = [half for half in halves if half.ones & wanted] or [builder.const(U32, 0)]
        return builder.binary(Op.OR, needed[0], needed[1]) if len(needed) > 1 else needed[0]

    def shift(node: Node, args: list[Node]) -> Node | None:
        if node.op is Op.ROR:
            return rotate(args[0], node.amount, demanded[node])
        if node.op is Op.DOUBLE:  # what lies above the copy is junk, and may go
            if node.amount == 16:
                high = builder.unary(Op.SHL, args[0], 16)
                return builder.binary(Op.OR, high, builder.unary(Op.SHR, high, 16))
            low = builder.binary(Op.AND, args[0], (1 << node.amount) - 1)
            return builder.binary(Op.OR, low, builder.unary(Op.SHL, low, node.amount))
        if node.op is Op.REVERSE:
            even = builder.binary(Op.AND, args[0], 0x00FF00FF)
            odd = builder.binary(Op.XOR, args[0], even)
            return builder.binary(Op.OR, rotate(even, 8), rotate(odd, 24))
        return None

    return Rewriter(builder, shift).run(function)


def _demanded_bits(function: Function) -> dict[Node, int]:
    demanded = defaultdict(int, dict.fromkeys(function.results, U32.mask))
    demanded.update({arg: U32.mask for region in regions(function.body) for arg in region.args})
    for node in reversed(list(nodes(function.body))):
        for at, arg in enumerate(node.args):
            demanded[arg] |= _demand(node, at, demanded[node])
    return demanded


def _demand(node: Node, operand: int, wanted: int) -> int:
    match node.op:
        case Op.XOR | Op.OR | Op.OPAQUE:
            return wanted
        case Op.AND:
            other = node.args[1 - operand]
            return wanted & other.ones if other.op is Op.CONST else wanted
        case Op.ADD | Op.SUB:
            return (1 << wanted.bit_length()) - 1
        case Op.ROR:
            return ror(wanted, -node.amount)
        case Op.SHL:
            return wanted >> node.amount
        case Op.SHR:
            return wanted << node.amount & U32.mask
        case Op.DOUBLE:
            return (1 << node.amount) - 1
        case Op.STORE if operand == 2:
            return (1 << 8 * node.access.size) - 1
    return U32.mask
