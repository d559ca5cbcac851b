"""Arithmetic on whole numbers that knows the greatest value of each, and so never wraps."""

from collections.abc import Sequence
from typing import NamedTuple

from ..ir.builder import Builder, part_of
from ..ir.nodes import Node, Op, Type


class OutOfBounds(Exception):
    """A number could outgrow its place."""


class Bounded(NamedTuple):
    """A number that is `most` or less. It has the narrowest type that holds that."""

    node: Node
    most: int


class BoundedArithmetic:
    """Raises OutOfBounds before it makes a number that none of the `types` is sure to hold.

    The first of those is a word, and each further one is twice as wide as the one before.
    """

    def __init__(self, builder: Builder, types: Sequence[Type]) -> None:
        self.builder, self.types, self.word = builder, types, types[0]
        self.zero = self.constant(0)

    def constant(self, value: int) -> Bounded:
        return Bounded(self.builder.const(self._type_for(value), value), value)

    def sum(self, *terms: Bounded) -> Bounded:
        most = sum(term.most for term in terms)
        return Bounded(self._added(self._type_for(most), terms), most)

    def times(self, number: Bounded, factor: int) -> Bounded:
        if factor == 1 or not number.most:
            return number
        most = number.most * factor
        widened = part_of(self.builder, number.node, self._type_for(most))
        return Bounded(self.builder.binary(Op.MUL, widened, factor), most)

    def multiply_add(self, a: Bounded, b: Bounded, *terms: Bounded) -> Bounded:
        """The product of two words, plus the terms."""
        if max(a.most, b.most) > self.word.mask:
            raise OutOfBounds
        if not a.most or not b.most:
            return self.sum(*terms)
        most = a.most * b.most + sum(term.most for term in terms)
        type = self._type_for(most)
        op, product_type = (Op.MUL, type) if type == self.word else (Op.WIDE_MUL, self.types[1])
        product = self.builder.make(op, product_type, (a.node, b.node))
        return Bounded(self._added(type, (*terms, Bounded(product, a.most * b.most))), most)

    def low(self, number: Bounded, bits: int) -> Bounded:
        """Its lowest bits, which fit a word."""
        mask = (1 << bits) - 1
        if number.most <= mask:
            return number
        word = part_of(self.builder, number.node, self.word)
        return Bounded(self.builder.binary(Op.AND, word, mask), mask)

    def high(self, number: Bounded, bits: int) -> Bounded:
        """What is left without those bits."""
        if not (most := number.most >> bits):
            return self.zero
        shifted = self.builder.unary(Op.SHR, number.node, bits)
        return Bounded(part_of(self.builder, shifted, self._type_for(most)), most)

    def _added(self, type: Type, terms: tuple[Bounded, ...]) -> Node:
        total = self.builder.const(type, 0)
        for term in terms:
            if term.most:
                total = self.builder.binary(Op.ADD, total, part_of(self.builder, term.node, type))
        return total

    def _type_for(self, most: int) -> Type:
        for type in self.types:
            if most <= type.mask:
                return type
        raise OutOfBounds
