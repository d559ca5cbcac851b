"""Adds numbers of any size in registers, with no branch."""

from collections.abc import Sequence

from ..ir.builder import ByteRef, bytes_of
from ..ir.nodes import BYTE, U32, U64, Node, Op, Type
from .program import Program


def little_endian_sum(
    program: Program, a: Sequence[ByteRef], b: Sequence[ByteRef]
) -> list[ByteRef]:
    """The sum, which wraps at the size of `a`."""
    size = len(a)

    def word(type: Type, digits: Sequence[ByteRef]) -> Node:
        return program.builder.shuffle(type, [*digits, *[None] * type.size][: type.size])

    if size <= U64.size:
        type = Type(BYTE.bits << (size - 1).bit_length())
        return bytes_of([program.compute(Op.ADD, word(type, a), word(type, b))])[:size]
    digits: list[ByteRef] = []
    total = program.node(0, U64)
    for at in range(0, size, U32.size):
        total = program.builder.unary(Op.SHR, total, U32.bits)
        for term in (a, b):
            total = program.compute(Op.ADD, total, word(U64, term[at : at + U32.size]))
        digits += bytes_of([total])[: U32.size]
    return digits[:size]
