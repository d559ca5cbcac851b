"""Rotations and sums on lanes that fill a 32-bit register, with no spare bits between them."""

from collections.abc import Sequence

from ...ir.builder import Builder
from ...ir.nodes import Node, Op, Type


def dense_mix(builder: Builder, type: Type, x: Node, amounts: Sequence[int]) -> Node:
    """The XOR of right rotations of each lane.

    Rotating the register brings in a neighbour's bits. XORing in the same bits of the difference
    between neighbours turns them into the lane's own, and all the rotations share that difference.
    """
    if type.bits == 16 and tuple(amounts) == (8,):
        return builder.ror(builder.unary(Op.REVERSE, x), 16)
    difference = builder.binary(Op.XOR, x, builder.ror(x, -type.bits))
    total = builder.xor_all([builder.ror(x, amount) for amount in amounts])
    for amount in filter(None, amounts):
        arrived = type.splat((1 << amount) - 1 << type.bits - amount)
        correction = builder.binary(Op.AND, builder.ror(difference, amount), arrived)
        total = builder.binary(Op.XOR, total, correction)
    return total


def dense_arithmetic(builder: Builder, op: Op, type: Type, a: Node, b: Node) -> Node:
    """Add or subtract without the lanes' top bits, so that no carry crosses; then mend those."""
    tops = type.splat(1 << type.bits - 1)
    differing = builder.binary(Op.AND, builder.binary(Op.XOR, a, b), tops)
    right = builder.binary(Op.AND, b, ~tops)
    if op is Op.ADD:
        total = builder.binary(Op.ADD, builder.binary(Op.AND, a, ~tops), right)
    else:
        total = builder.binary(Op.SUB, builder.binary(Op.OR, a, tops), right)
        differing = builder.binary(Op.XOR, differing, tops)
    return builder.binary(Op.XOR, total, differing)
