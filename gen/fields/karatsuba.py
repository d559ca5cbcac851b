"""Karatsuba's method on polynomials of any number of words: three products of halves, not four."""

from collections.abc import Iterator, Sequence

from ..ir.nodes import Node
from .polynomial_words import PolynomialWords


def product_count(words: int) -> int:
    return 1 if words == 1 else 2 * product_count(-(-words // 2)) + product_count(words // 2)


def factors_of(words: PolynomialWords, polynomial: Sequence[Node]) -> list[Node]:
    """The words to multiply, each by the one at the same place for the other polynomial."""
    if len(polynomial) == 1:
        return list(polynomial)
    half = -(-len(polynomial) // 2)
    low, high = polynomial[:half], polynomial[half:]
    return [word for part in (low, high, words.sum(low, high)) for word in factors_of(words, part)]


def recombined(words: PolynomialWords, products: Iterator[list[Node]], count: int) -> list[Node]:
    """The product of two polynomials of `count` words, from the products of their factors."""
    if count == 1:
        return next(products)
    half = -(-count // 2)
    low, high = recombined(words, products, half), recombined(words, products, count - half)
    # The sum of the two inner quarters is needed twice.
    inner = words.sum(low[half:], high[:half])
    both = [*words.sum(inner, low[:half]), *words.sum(inner, high[half:])]
    return [*low[:half], *words.sum(both, recombined(words, products, half)), *high[half:]]
