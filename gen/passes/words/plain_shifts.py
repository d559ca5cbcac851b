"""Replaces each rotation with two shifts, or with one where only its bits matter."""

from collections import defaultdict

from ...ir.builder import Builder
from ...ir.nodes import U32, Function, Node, Op, Region, statements
from ...ir.rewriter import Rewriter
from ...ir.semantics import ror


def plain_shifts(function: Function, builder: Builder) -> Function:
    return _Shifter(builder, _demanded_bits(function)).run(function)


def _demanded_bits(function: Function) -> dict[Node, int]:
    demanded = defaultdict(int, dict.fromkeys(function.results, U32.mask))
    everything = list(statements(function.body))
    for region in (each for each in everything if isinstance(each, Region)):
        demanded.update(dict.fromkeys([*region.inits, *region.nexts, *region.tested], U32.mask))
    for node in reversed(everything):
        if isinstance(node, Node):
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


class _Shifter(Rewriter):
    def __init__(self, builder: Builder, demanded: dict[Node, int]) -> None:
        super().__init__(builder)
        self.demanded = demanded

    def translate(self, node: Node) -> Node:
        builder = self.builder
        if node.op is Op.ROR:
            return self.rotate(self.image(node.args[0]), node.amount, self.demanded[node])
        if node.op is Op.DOUBLE:  # what lies above the copy is junk, and may go
            source, bits = self.image(node.args[0]), node.amount
            if bits == 16:
                high = builder.unary(Op.SHL, source, bits)
                return builder.binary(Op.OR, high, builder.unary(Op.SHR, high, bits))
            low = builder.binary(Op.AND, source, (1 << bits) - 1)
            return builder.binary(Op.OR, low, builder.unary(Op.SHL, low, bits))
        if node.op is Op.REVERSE:
            source = self.image(node.args[0])
            even = builder.binary(Op.AND, source, 0x00FF00FF)
            odd = builder.binary(Op.XOR, source, even)
            return builder.binary(Op.OR, self.rotate(even, 8), self.rotate(odd, 24))
        return super().translate(node)

    def rotate(self, source: Node, amount: int, demanded: int = U32.mask) -> Node:
        builder = self.builder
        halves = builder.unary(Op.SHR, source, amount), builder.unary(Op.SHL, source, 32 - amount)
        needed = [half for half in halves if half.ones & demanded] or [builder.const(U32, 0)]
        return builder.binary(Op.OR, needed[0], needed[1]) if len(needed) > 1 else needed[0]
