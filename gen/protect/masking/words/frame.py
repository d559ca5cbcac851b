"""Lays out a masked function's buffers on its stack, and draws its random bytes."""

from ....ir.builder import Builder
from ....ir.nodes import RANDOM, U32, VOID, Access, Buffer, Function, Node, Op, operands
from ....ir.taint import SHARES
from .memory import SharedPointer


def shared_buffers(function: Function) -> list[Buffer]:
    found = (leaf.buffer for leaf in operands(function.body) if leaf.op is Op.BUFFER)
    return [buffer for buffer in dict.fromkeys(found) if not buffer.in_clear]


class SharedFrame:
    """One block holds the buffers, then their masks, and then the palette's random words.

    Buffers that have one mask for all their words lie in a second block, which takes no drawing.
    """

    def __init__(self, builder: Builder, buffers: list[Buffer], random_words: int) -> None:
        self._builder = builder
        offsets, apart = _laid_out([each for each in buffers if not each.has_one_mask])
        self._block = Buffer("shares", 2 * apart + U32.size * random_words)
        self._palette_start = 2 * apart
        self.pointers = self._pointers(self._block, offsets, apart)
        offsets, size = _laid_out([each for each in buffers if each.has_one_mask])
        self.pointers |= self._pointers(Buffer("coloured", size), offsets, 0)

    def draw(self) -> list[Node]:
        """Fill the block, and load the palette's words.

        The data is drawn too. Left as junk, it would stand for a secret that depends on its mask.
        """
        builder, size = self._builder, self._block.size
        base = builder.leaf(Op.BUFFER, U32, self._block)
        if size:
            builder.make(Op.CALL, VOID, [base, builder.const(U32, size)], RANDOM)
        access = Access(U32.size, native=True, taint=SHARES[0])
        places = range(self._palette_start, size, U32.size)
        return [builder.load(U32, base, builder.const(U32, at), access) for at in places]

    def _pointers(
        self, block: Buffer, offsets: dict[Buffer, int], apart: int
    ) -> dict[Buffer, SharedPointer]:
        base, distance = self._builder.leaf(Op.BUFFER, U32, block), self._builder.const(U32, apart)
        return {buffer: SharedPointer(base, distance, at) for buffer, at in offsets.items()}


def _laid_out(buffers: list[Buffer]) -> tuple[dict[Buffer, int], int]:
    """Their offsets, each on a word's boundary, and the size of them all."""
    offsets, size = {}, 0
    for buffer in buffers:
        offsets[buffer] = size
        size += buffer.size + -buffer.size % U32.size
    return offsets, size
