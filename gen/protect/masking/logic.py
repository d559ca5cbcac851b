"""Gadgets: gates on two Boolean shares, for words of any type."""

from functools import partial

from ...ir.nodes import Node, Op
from ...ir.taint import PUBLIC, SHARES, Crossing
from ...program.logic import Logic, Parts

_AS_SHARE = (Crossing.FIRST_SHARE, Crossing.SECOND_SHARE)


class MaskedLogic(Logic):
    """Gates on shares. A gadget mixes shares inside, and declares each output to be one share.

    The operands of a gadget need independent masks, which the caller must see to.
    """

    taints = SHARES

    def declared(self, *shares: Node) -> Parts:
        return [
            share if share.taint == taint else self.builder.unary(Op.OPAQUE, share, crossing)
            for share, taint, crossing in zip(shares, SHARES, _AS_SHARE, strict=True)
        ]

    def refresh(self, a: Parts, mask: Node) -> Parts:
        return self.declared(*self.xor(a, [mask, mask]))

    def reveal(self, a: Parts) -> Node:
        """Join the shares. Nothing else does."""
        return self.builder.unary(Op.OPAQUE, self.builder.xor_all(a), Crossing.REVEAL)

    def and_(self, a: Parts, b: Parts) -> Parts:
        """Multiply as in "Optimal First-Order Boolean Masking for Embedded IoT Devices"."""
        if not b[0].ones and b[1].taint == PUBLIC:
            return super().and_(a, b)
        xor, and_, or_ = (partial(self.builder.binary, op) for op in (Op.XOR, Op.AND, Op.OR))
        return self.declared(*(xor(and_(x, b[0]), or_(x, xor(b[1], -1))) for x in a))

    def add(self, a: Parts, b: Parts, carry: Parts) -> tuple[Parts, Parts]:
        """Return the sum, which keeps the mask of `a`, and the carry.

        These are the twelve gates of "An optimized Bitsliced Masked Adder for ARM Thumb-2
        Controllers", under its names, in an order that keeps the operand latches clean.
        """
        xor, and_, or_ = (partial(self.builder.binary, op) for op in (Op.XOR, Op.AND, Op.OR))
        (a0, a1), (b0, b1), (c0, c1) = a, b, carry
        t1 = xor(b1, c1)
        t9 = or_(xor(b1, a1), b0)
        t11 = xor(t9, and_(b0, a0))
        t2 = xor(c0, t1)
        t4 = xor(b0, a1)
        t8 = and_(t4, xor(t2, -1))
        t6 = xor(t2, t4)
        t7 = and_(t2, xor(a0, b1))
        t12 = xor(t8, t7)
        return self.declared(a0, t6), self.declared(t11, t12)
