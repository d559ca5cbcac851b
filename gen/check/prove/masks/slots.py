"""Words whose bits each stand for many bits, packed into one Python int.

Each bit of the word has a slot, lowest first. So an XOR or a move of words is one of ints.
"""

import hashlib
from collections.abc import Sequence
from functools import lru_cache

from ....symbolic.terms import TermOp, WordTerm, mask, ones, set_bits

MOVING_OPS = frozenset({TermOp.FIELD, TermOp.SHIFT, TermOp.ROTATE, TermOp.JOIN, TermOp.SPREAD})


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

    def drawn(self, seed: bytes, bits: int) -> int:
        """Random in the slots of those bits, and zero in the others."""
        data = hashlib.shake_128(seed).digest(bits.bit_length() * self.size // 8)
        return int.from_bytes(data) & self.constant(bits)

    def moved(self, term: WordTerm, operands: Sequence[int]) -> int:
        """The result of one of the `MOVING_OPS`."""
        size = self.size
        parts = [each & self.constant(ones(a)) for a, each in zip(term.args, operands, strict=True)]
        word = parts[0]
        if term.op is TermOp.FIELD:
            word >>= size * term.attr[0]
        elif term.op is TermOp.SHIFT:
            word <<= size * term.attr
        elif term.op is TermOp.ROTATE:
            by, bits = term.attr
            word = word >> size * by | word << size * (bits - by)
        elif term.op is TermOp.JOIN:
            word = sum(part << size * term.attr * at for at, part in enumerate(parts))
        else:
            word = int.from_bytes(word.to_bytes(size // 8) * term.attr)
        return word & self.constant(term.ones)
