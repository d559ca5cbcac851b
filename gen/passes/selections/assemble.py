"""Joins bytes into a slot's value, by shifts where those are shorter than a general shuffle."""

import itertools
from collections.abc import Sequence

from ...ir.builder import Builder, ByteRef
from ...ir.nodes import U32, Node, Op, Type
from .terms import Finish


def assemble(builder: Builder, parts: Sequence[ByteRef], finish: Finish) -> Node:
    """The value of a slot with these bytes."""
    rotation, spread = finish
    if spread is not None:
        return builder.unary(Op.SPREAD, _joined(builder, parts), spread)
    if rotation and parts[0] is None:  # no bit wraps around
        return builder.unary(Op.SHL, _joined(builder, [*parts[1:], None]), 8 - rotation)
    return builder.ror(_joined(builder, parts), rotation)


def _joined(builder: Builder, parts: Sequence[ByteRef]) -> Node:
    type = Type(8 * len(parts))
    if not any(parts):
        return builder.const(type, 0)
    if type != U32:
        return builder.shuffle(type, parts)
    return _repeated(builder, parts) or builder.shuffle(type, parts)


def _repeated(builder: Builder, parts: Sequence[ByteRef]) -> Node | None:
    """A word that has each byte twice, from one that has it once."""
    for distance in (2, 1):
        if all(part == parts[at ^ distance] for at, part in enumerate(parts)):
            once = _joined(builder, [None if at & distance else p for at, p in enumerate(parts)])
            return builder.binary(Op.OR, once, builder.unary(Op.SHL, once, 8 * distance))
    return None


def assemble_together(builder: Builder, words: Sequence[Sequence[ByteRef]]) -> list[Node]:
    """Words made from each other's bytes.

    Neighbours with the same sources make all their shifts first, so that each can replace one.
    """
    made = []
    for _, group in itertools.groupby(words, lambda parts: {part and part[0] for part in parts}):
        for parts, halves in [(parts, _funnel(builder, parts)) for parts in group]:
            made.append(builder.binary(Op.OR, *halves) if halves else _joined(builder, parts))
    return made


def _funnel(builder: Builder, parts: Sequence[ByteRef]) -> tuple[Node, Node] | None:
    """The top of one word and the bottom of another, shifted into place, if those are `parts`."""
    if not parts[0] or not parts[-1]:
        return None
    (low, first), (high, _) = parts[0], parts[-1]
    both = [(word, at) for word in (low, high) for at in range(U32.size)]
    if low is high or {low.type, high.type} != {U32} or both[first:][: U32.size] != list(parts):
        return None
    return builder.unary(Op.SHR, low, 8 * first), builder.unary(Op.SHL, high, U32.bits - 8 * first)
