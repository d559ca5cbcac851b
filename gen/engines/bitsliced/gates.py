"""Gates on slices: plain, or on two shares."""

import operator
from collections.abc import Hashable, Sequence
from typing import NamedTuple

from ...ir.builder import Builder
from ...ir.nodes import Node, Op
from ...protect.masking.wires import UNKNOWN, Space, Wire

_MEANINGS = {Op.XOR: operator.xor, Op.AND: operator.and_, Op.OR: operator.or_}


class Bit(NamedTuple):
    """A slice, with its truth table where that is followed."""

    node: Node
    table: int = 0
    masks: frozenset[Hashable] = frozenset()
    is_secret: bool = False


Shares = Sequence[Bit]  # one, or two


class Gates:
    """`wires` collects what is known of each value that is not public."""

    def __init__(
        self, builder: Builder, wires: dict[Node, Wire], space: Space | None = None
    ) -> None:
        self.builder, self.wires, self.space = builder, wires, space

    def note(self, bit: Bit) -> Bit:
        if bit.is_secret and bit.node.op is not Op.CONST:
            self.wires.setdefault(
                bit.node, Wire(self.space, bit.table, bit.masks) if self.space else UNKNOWN
            )
        return bit

    def public(self, node: Node) -> Bit:
        if not self.space or (node.op is Op.CONST and node.attr in (0, node.type.mask)):
            return Bit(node, self.space.everything if self.space and node.attr else 0)
        return Bit(node, self.space.secret())  # it is known, so no mean may depend on it either

    def random(self, node: Node, name: Hashable) -> Bit:
        return self.note(Bit(node, self.space.mask() if self.space else 0, frozenset({name}), True))

    def shared(
        self, nodes: Sequence[Node], names: frozenset[Hashable], turned: Shares = ()
    ) -> Shares:
        """A secret with a mask in each lane. These may be the lanes of `turned`, rotated."""
        if not self.space:
            return self._shares(nodes, (0, 0), names)
        mask = self.space.mask(borrowed_from=[bit.table for bit in turned])
        return self._shares(nodes, (mask, mask ^ self.space.secret()), names)

    def key(self, nodes: Sequence[Node], names: frozenset[Hashable]) -> Shares:
        """A bit of the key, whose shares each fill many lanes."""
        return self._shares(nodes, self.space.key_shares() if self.space else (0, 0), names)

    def _shares(
        self, nodes: Sequence[Node], tables: Sequence[int], names: frozenset[Hashable]
    ) -> Shares:
        if len(nodes) == 1:
            return [Bit(nodes[0])]
        return [self.note(Bit(n, t, names, True)) for n, t in zip(nodes, tables, strict=True)]

    def gate(self, op: Op, a: Bit, b: Bit) -> Bit:
        node, table = self.builder.binary(op, a.node, b.node), _MEANINGS[op](a.table, b.table)
        return self.note(Bit(node, table, a.masks | b.masks, a.is_secret or b.is_secret))

    def inverse(self, a: Bit) -> Bit:
        return self.gate(Op.XOR, a, self.public(self.builder.const(a.node.type, -1)))

    def invert(self, a: Shares) -> Shares:
        return [*a[:-1], self.inverse(a[-1])]

    def xor(self, a: Shares, b: Shares) -> Shares:
        return [self.gate(Op.XOR, *pair) for pair in zip(a, b, strict=True)]

    def product(self, a: Shares, b: Shares) -> Shares:
        """On shares, as in "Optimal First-Order Boolean Masking for Embedded IoT Devices"."""
        gate = self.gate
        if len(a) == 1:
            return [gate(Op.AND, a[0], b[0])]
        return [gate(Op.XOR, gate(Op.AND, x, b[0]), gate(Op.OR, x, self.inverse(b[1]))) for x in a]

    def add(self, kept: Shares, other: Shares, carry: Shares) -> tuple[Shares, Shares]:
        """The sum, with the mask of `kept`, and the carry.

        On shares, the twelve gates of "An optimized Bitsliced Masked Adder for ARM Thumb-2
        Controllers", under its names, in an order that keeps the operand registers clean.
        """
        gate = self.gate
        if len(kept) == 1:
            (a,), (b,), (c,) = other, kept, carry
            half = gate(Op.XOR, a, b)
            if not c.node.ones:
                return [half], [gate(Op.AND, a, b)]
            flips = gate(Op.AND, half, gate(Op.XOR, b, c))  # `a` is read once, as it may be a key
            return [gate(Op.XOR, half, c)], [gate(Op.XOR, b, flips)]
        (a0, a1), (b0, b1), (c0, c1) = other, kept, carry
        t1 = gate(Op.XOR, a1, c1)
        t9 = gate(Op.OR, gate(Op.XOR, a1, b1), a0)
        t11 = gate(Op.XOR, t9, gate(Op.AND, a0, b0))
        t2 = gate(Op.XOR, c0, t1)
        t4 = gate(Op.XOR, a0, b1)
        t8 = gate(Op.AND, t4, self.inverse(t2))
        t6 = gate(Op.XOR, t2, t4)
        t7 = gate(Op.AND, t2, gate(Op.XOR, b0, a1))
        return [b0, t6], [t11, gate(Op.XOR, t8, t7)]

    def subtract(self, kept: Shares, other: Shares, borrow: Shares) -> tuple[Shares, Shares]:
        total, borrow = self.add(self.invert(kept), other, borrow)
        return self.invert(total), borrow
