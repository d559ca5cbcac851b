"""Writes an XOR of ANDs and ORs with as few ANDs as it can have: Dickson's form.

There the factors are independent. So the whole ignores a mask only if each part does.
"""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

from ....symbolic.terms import set_bits
from ..bits.spans import LabelledSpan
from .polynomials import BitPolynomial, times


class FewestProducts(NamedTuple):
    """Each list numbers some words, and stands for their XOR."""

    linear: list[int]
    products: list[tuple[list[int], list[int]]]


def fewest_products(vectors: Sequence[int], are_ors: Sequence[bool]) -> FewestProducts:
    """The words are: all ones, the two operands of each gate, and what is XORed with the gates.

    Their `vectors` tell which are XORs of which.
    """
    span, sums = LabelledSpan(), []
    for number, vector in enumerate(vectors):
        if (label := span.label_of(vector)) is None:
            span.add(vector, label := 1 << number)
        sums.append(label)
    return _of_shape(tuple(sums), tuple(are_ors))


@cache
def _of_shape(sums: tuple[int, ...], are_ors: tuple[bool, ...]) -> FewestProducts:
    """Variable n is word n, but word 0 is the constant."""
    _, *operands, rest = (frozenset(1 << at & ~1 for at in set_bits(each)) for each in sums)
    for a, b, is_or in zip(operands[::2], operands[1::2], are_ors, strict=True):
        rest ^= times(a, b) ^ a ^ b if is_or else times(a, b)
    products = []
    while pair := max((each for each in rest if each.bit_count() == 2), default=0):
        # xy + xA + yB = (x + B)(y + A) + AB, and neither A nor B holds x or y.
        u, v = (
            frozenset(each ^ word for each in rest if each & word)
            for word in (1 << at for at in set_bits(pair))
        )
        rest ^= times(u, v)
        products.append((_words(u), _words(v)))
    return FewestProducts(_words(rest), products)


def _words(linear: BitPolynomial) -> list[int]:
    return sorted((each | 1).bit_length() - 1 for each in linear)
