"""Words whose bits each stand for many bits, packed into one Python int.

Each bit of the word has a slot, lowest first. So an XOR or a move of words is one of ints.
"""

import hashlib
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any

from ....symbolic.terms import TermOp, mask, set_bits

MOVING_OPS = frozenset({TermOp.FIELD, TermOp.SHIFT, TermOp.ROTATE, TermOp.JOIN, TermOp.SPREAD})
SlotMover = Callable[..., int]


@lru_cache(maxsize=4096)
def _filled(size: int, bits: int) -> int:
    return sum(mask(size) << size * at for at in set_bits(bits))


class SampleSlots:
    """Words with slots of one `size`, which is a whole number of bytes."""

    def __init__(self, size: int) -> None:
        self.size = size

    def constant(self, value: int) -> int:
        return _filled(self.size, value)

    def width(self, word: int) -> int:
        return -(-word.bit_length() // self.size)

    def occupied(self, word: int) -> int:
        """The bits whose slots are not zero."""
        slot = mask(self.size)
        return sum(1 << at for at in range(self.width(word)) if word >> self.size * at & slot)

    def drawn(self, seed: bytes, bits: int) -> int:
        """Random in the slots of those bits, and zero in the others."""
        data = hashlib.shake_128(seed).digest(bits.bit_length() * self.size // 8)
        return int.from_bytes(data) & self.constant(bits)

    def mover(self, op: TermOp, attr: Any, operand_ones: Sequence[int]) -> SlotMover:
        """One of the `MOVING_OPS`, on operands in which only those bits may be set."""
        size, kept = self.size, [self.constant(each) for each in operand_ones]
        first = kept[0]
        if op is TermOp.FIELD:
            low, result = size * attr[0], self.constant(operand_ones[0] >> attr[0] & mask(attr[1]))
            return (lambda word: word >> low & result) if low else result.__and__
        if op is TermOp.SHIFT:
            return lambda word: (word & first) << size * attr
        if op is TermOp.ROTATE:
            by, back = size * attr[0], size * (attr[1] - attr[0])
            wrapping = first & mask(by)
            return lambda word: (word & first) >> by | (word & wrapping) << back
        if op is TermOp.JOIN:
            return lambda *parts: sum(
                (part & kept[at]) << size * attr * at for at, part in enumerate(parts)
            )
        return lambda bit: int.from_bytes((bit & first).to_bytes(size // 8) * attr)
