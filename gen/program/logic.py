"""Bitwise gates on values that may be held in several words."""

from collections.abc import Sequence

from ..ir.builder import Builder
from ..ir.nodes import Node, Op
from ..ir.taint import SECRET, Taint

Parts = Sequence[Node]
"""The words whose XOR is one value."""


class Logic:
    """Gates on plain values, each of which is its own only part."""

    taints: tuple[Taint, ...] = (SECRET,)  # of each part of a secret

    def __init__(self, builder: Builder) -> None:
        self.builder = builder

    def parts(self, word: Node) -> Parts:
        """Hold a plain word: it is the last part, and any others are zero."""
        return [*[self.builder.const(word.type, 0)] * (len(self.taints) - 1), word]

    def invert(self, a: Parts) -> Parts:
        return [*a[:-1], self.builder.binary(Op.XOR, a[-1], -1)]

    def xor(self, a: Parts, b: Parts) -> Parts:
        return [self.builder.binary(Op.XOR, *pair) for pair in zip(a, b, strict=True)]

    def and_(self, a: Parts, b: Parts) -> Parts:
        """AND with a value that is all in its last part."""
        return [self.builder.binary(Op.AND, part, b[-1]) for part in a]

    def add(self, a: Parts, b: Parts, carry: Parts) -> tuple[Parts, Parts]:
        """Return the sum and the carry of a full adder, in each bit."""
        half = self.xor(b, a)
        if not carry[-1].ones:
            return half, self.and_(b, a)
        flips = self.and_(half, self.xor(a, carry))  # `b` is read once, as it may be a key
        return self.xor(half, carry), self.xor(a, flips)

    def subtract(self, a: Parts, b: Parts, borrow: Parts) -> tuple[Parts, Parts]:
        total, borrow = self.add(self.invert(a), b, borrow)
        return self.invert(total), borrow
