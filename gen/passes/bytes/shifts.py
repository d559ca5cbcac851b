"""Shifts and rotates a word that is held as bytes: by carry chains, products, or byte by byte."""

from collections.abc import Sequence

from ...ir.builder import Builder
from ...ir.nodes import BYTE, Attribute, BitStep, Node, Op, Type
from .byte_moves import Piece, cycles_of, plan_pieces
from .rotation_plans import RotationPrices

ByteNodes = list[Node]
"""The bytes of a word, lowest first."""


def chain(
    builder: Builder, op: Op, args: Sequence[Node], count: int, attr: Attribute = None
) -> ByteNodes:
    """The `count` bytes that one wide operation gives."""
    return builder.parts(BYTE, builder.make(op, Type(8 * count), args, attr), range(count))


def moved(
    builder: Builder, op: Op, parts: ByteNodes, amount: int, wanted: int, multiplies: bool
) -> ByteNodes:
    """A shift or a rotation, of which only the `wanted` bits need be right."""
    ones = sum(part.ones << 8 * at for at, part in enumerate(parts))
    plan, zero = plan_pieces(op, amount, len(parts), ones, wanted), builder.const(BYTE, 0)
    if any(len(pieces) > 1 for pieces in plan):
        if op is not Op.ROR:
            return _shifted(builder, op, parts, amount, plan)
        if multiplies and RotationPrices(len(parts), multiplies).products <= cycles_of(plan):
            return add_products(builder, [zero] * len(parts), parts, amount)
    return _by_pieces(builder, parts, plan)


def add_products(builder: Builder, total: ByteNodes, parts: ByteNodes, amount: int) -> ByteNodes:
    """XOR a rotation into `total`. The products of even bytes, which fill a word, come first."""
    left, count, total = -amount % 8, len(parts), list(total)
    whole, power = (amount + left) // 8, builder.const(BYTE, 1 << left)
    for at in (*range(0, count, 2), *range(1, count, 2)):
        for half, part in enumerate(chain(builder, Op.WIDE_MUL, [parts[at], power], 2)):
            place = (at + half - whole) % count
            total[place] = builder.binary(Op.XOR, total[place], part)
    return total


def _by_pieces(builder: Builder, parts: ByteNodes, plan: Sequence[Sequence[Piece]]) -> ByteNodes:
    def make(piece: Piece) -> Node:
        byte = parts[piece.source]
        for op, n in piece.steps:
            byte = builder.binary(op, byte, n) if op is Op.AND else builder.unary(op, byte, n)
        return byte

    return [builder.xor_all([*map(make, pieces), builder.const(BYTE, 0)]) for pieces in plan]


def _shifted(
    builder: Builder, op: Op, parts: ByteNodes, amount: int, plan: Sequence[Sequence[Piece]]
) -> ByteNodes:
    """Shift just the bytes that matter, a bit at a time.

    For more than four bits, it is quicker to move by a whole byte and step back.
    """
    left = amount if op is Op.SHL else -amount
    steps = (left + 4 - (left > 0)) % 8 - 4 + (left > 0)  # to the left, and at most 4 either way
    whole, zero = (left - steps) // 8, builder.const(BYTE, 0)
    read = {piece.source for pieces in plan for piece in pieces}
    needed = read.union(at - whole for at, pieces in enumerate(plan) if pieces)
    span = range(min(needed), max(needed) + 1)
    if cycles_of(plan) < abs(steps) * len(span):
        return _by_pieces(builder, parts, plan)
    run = [parts[at] if at in read else zero for at in span]
    way = BitStep.LEFT if steps > 0 else BitStep.RIGHT
    for _ in range(abs(steps)):
        run = chain(builder, Op.WIDE_SHIFT, run, len(run), way)
    return [run[at - whole - span.start] if pieces else zero for at, pieces in enumerate(plan)]
