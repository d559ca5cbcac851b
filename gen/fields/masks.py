"""Turns a secret bit into a mask, so that it need not steer a branch."""

from ..ir.by_masks import MaskMaker
from ..ir.nodes import Node
from ..program.program import Program


def spread(program: Program, word: Node, place: int) -> Node:
    """All ones if that bit is set, made so that no C compiler can turn it into a branch."""
    masks = MaskMaker(program.builder, word.type, program.setting.spreads)
    return masks.of_bit(word, place, word.type)
