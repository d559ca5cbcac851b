"""Turns a secret bit into a mask, so that it need not steer a branch."""

from ..ir.nodes import Node, Op
from ..program.program import Program


def spread(program: Program, word: Node, place: int) -> Node:
    """All ones if that bit is set. It is hidden, so that no C compiler makes a branch of it."""
    builder = program.builder
    bit = builder.binary(Op.AND, builder.unary(Op.SHR, word, place), 1)
    return builder.binary(Op.SUB, builder.const(word.type, 0), builder.opaque(bit, "bit"))
