"""Polynomials over GF(2), in variables that are their own squares."""

BitPolynomial = frozenset[int]
"""An XOR of monomials. Each has bit n set if it holds variable n."""

ZERO_BIT, ONE_BIT = BitPolynomial(), BitPolynomial([0])


def times(a: BitPolynomial, b: BitPolynomial) -> BitPolynomial:
    result: set[int] = set()
    for x in a:
        for y in b:
            result ^= {x | y}
    return frozenset(result)
