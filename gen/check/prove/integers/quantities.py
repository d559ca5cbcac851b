"""The code's values as whole numbers, in which nothing wraps.

A **quantity** is an exact sum or product, or the number that some forms spell. A **wiring** is what
shifts, masks and XORs make of the bits of quantities. The bits of a quantity from place j up are
its **floor** j. Any run of bits is the difference of two floors, so a wiring is linear in floors.
"""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Iterator

from ....symbolic.terms import mask
from ..bits.forms import ONE, Bits

Multiple = tuple[int, "BitWiring"]
"""A coefficient, and what it multiplies."""

Strand = tuple["Quantity", int, bool]
"""A quantity moved left by so many places; or, if the flag is set, that one bit of it, repeated."""


class Quantity:
    """The sum of the `parts`, the product of the `factors`, or else the number in `forms`.

    It lies from `least` to `most`. `depth` counts the products on the longest way to it.
    """

    __slots__ = ("depth", "factors", "forms", "least", "most", "parts", "samples", "serial", "twin")
    _serials = itertools.count(1)

    def __init__(self, least: int, most: int, depth: int = 0) -> None:
        self.least, self.most, self.depth, self.serial = least, most, depth, next(self._serials)
        self.parts: tuple[Multiple, ...] = ()
        self.factors: tuple[BitWiring, BitWiring] | None = None
        self.forms: Bits = ()
        self.twin: tuple[object, BitWiring] | None = (
            None  # whose forms these are, and an equal value
        )
        self.samples = 0

    @classmethod
    def sum(cls, parts: Iterable[Multiple]) -> Quantity:
        least = most = depth = 0
        for factor, part in (parts := tuple(parts)):
            low, high = part.bounds()
            least += factor * (low if factor > 0 else high)
            most += factor * (high if factor > 0 else low)
            depth = max(depth, part.depth)
        made = cls(least, most, depth)
        made.parts = parts
        return made

    @classmethod
    def product(cls, a: BitWiring, b: BitWiring) -> Quantity:
        if not a.strands or not b.strands:
            return cls.sum([(b.constant, a) if a.strands else (a.constant, b)])
        (least_a, most_a), (least_b, most_b) = a.bounds(), b.bounds()
        made = cls(least_a * least_b, most_a * most_b, max(a.depth, b.depth) + 1)
        made.factors = a, b
        return made

    @classmethod
    def spelled(cls, forms: Bits) -> Quantity:
        made = cls(0, mask(len(forms)))
        made.forms = forms
        return made

    def bounds_of(self, low: int, width: int) -> tuple[int, int]:
        """Of so many bits, from `low` up."""
        least, most, ones = self.least >> low, self.most >> low, (1 << width) - 1
        return (least & ones, most & ones) if least >> width == most >> width else (0, ones)


class BitWiring:
    """The XOR of a constant and some strands, each under a mask. It is **plain** if none overlap.

    Only a plain one is linear, and has bounds.
    """

    __slots__ = ("_bounds", "_runs", "constant", "depth", "is_plain", "strands", "varying")

    def __init__(self, constant: int, strands: dict[Strand, int]) -> None:
        self.constant, self.strands = constant, strands
        varying, depth, is_plain = 0, 0, True
        for strand, ones in strands.items():
            is_plain = is_plain and not varying & ones
            varying |= ones
            depth = max(depth, strand[0].depth)
        self.varying, self.depth, self.is_plain = varying, depth, is_plain
        self._runs: list[tuple[int, Quantity, int, int]] | None = None
        self._bounds: tuple[int, int] | None = None

    @classmethod
    def of(cls, quantity: Quantity) -> BitWiring:
        """Of one that is never negative."""
        if quantity.least == quantity.most:
            return cls(quantity.most, {})
        return cls(0, {(quantity, 0, False): mask(quantity.most.bit_length())})

    @classmethod
    def of_forms(cls, forms: Bits) -> BitWiring:
        constant = sum(1 << at for at, form in enumerate(forms) if form == ONE)
        varying = sum(1 << at for at, form in enumerate(forms) if form > ONE)
        distinct = {form for form in forms if form > ONE}
        if len(distinct) == 1:
            return cls(constant, {(Quantity.spelled((*distinct,)), 0, True): varying})
        return cls(constant, {(Quantity.spelled(forms), 0, False): varying} if varying else {})

    @classmethod
    def chosen(cls, bit: tuple[Quantity, int], if_clear: int, if_set: int) -> BitWiring:
        return cls(if_clear, {(*bit, True): if_clear ^ if_set} if if_clear != if_set else {})

    @property
    def ones(self) -> int:
        return self.constant | self.varying

    def moved(self, by: int, kept: int = -1) -> BitWiring:
        """Shifted left, or right if `by` is negative, and then cut to the bits that are `kept`."""
        if not by and not self.ones & ~kept:
            return self
        strands = {}
        for (quantity, at, is_repeated), ones in self.strands.items():
            if ones := shifted(ones, by) & kept:
                strands[quantity, at if is_repeated else at + by, is_repeated] = ones
        return BitWiring(shifted(self.constant, by) & kept, strands)

    def __xor__(self, other: BitWiring) -> BitWiring:
        strands = self.strands.copy()
        for strand, ones in other.strands.items():
            if ones := strands.pop(strand, 0) ^ ones:
                strands[strand] = ones
        return BitWiring(self.constant ^ other.constant, strands)

    def only_bit(self) -> tuple[Quantity, int] | None:
        """The one bit of a quantity on which a plain wiring depends, if there is just one."""
        found = None
        for (quantity, at, is_repeated), ones in self.strands.items():
            if not is_repeated and ones & ones - 1:
                return None
            bit = quantity, at if is_repeated else ones.bit_length() - 1 - at
            if found not in (None, bit):
                return None
            found = bit
        return found

    def runs(self) -> list[tuple[int, Quantity, int, int]]:
        """The value less its constant, as coefficients times so many bits from some place up."""
        if self._runs is None:
            assert self.is_plain
            self._runs = runs = []
            for (quantity, at, is_repeated), ones in self.strands.items():
                flipped = ones & self.constant
                if is_repeated:
                    runs.append((ones - 2 * flipped, quantity, at, 1))
                    continue
                for sign, some in ((1, ones ^ flipped), (-1, flipped)):
                    for start, width in stretches(some):
                        runs.append((sign << start, quantity, start - at, width))
        return self._runs

    def bounds(self) -> tuple[int, int]:
        if self._bounds is None:
            least = most = self.constant
            for factor, quantity, low, width in self.runs():
                ends = quantity.bounds_of(low, width)
                least += factor * ends[factor < 0]
                most += factor * ends[factor > 0]
            self._bounds = least, most
        return self._bounds


def shifted(number: int, by: int) -> int:
    return number << by if by >= 0 else number >> -by


def trailing_zeros(number: int) -> int:
    return (number & -number).bit_length() - 1 if number else 0


def stretches(ones: int) -> Iterator[tuple[int, int]]:
    """The start and the width of each run of ones."""
    while ones:
        lowest = ones & -ones
        rest = ones & ones + lowest
        start = lowest.bit_length() - 1
        yield start, (ones ^ rest).bit_length() - start
        ones = rest
