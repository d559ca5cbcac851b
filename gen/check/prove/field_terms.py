"""Sums and products in a mode's finite fields, as terms."""

from ...constructions.fields import BinaryField, FiniteField, PrimeField
from ...symbolic import terms
from ...symbolic.terms import Symbolic, SymbolicBytes, join, remainder, split


def field_sum(field: PrimeField, a: SymbolicBytes, b: SymbolicBytes) -> SymbolicBytes:
    return _residue(field, join(8, *a), 1, join(8, *b))


def field_product(field: FiniteField, a: SymbolicBytes, b: SymbolicBytes) -> SymbolicBytes:
    if isinstance(field, PrimeField):
        return _residue(field, join(8, *a), join(8, *b), 0)
    factors = _polynomial(field, a), _polynomial(field, b)
    return _string(field, terms.binary_product(*factors, field.modulus))


def field_double(field: BinaryField, a: SymbolicBytes) -> SymbolicBytes:
    doubled = terms.shift_left(_polynomial(field, a), 1)
    return _string(field, terms.carryless_remainder(doubled, field.modulus))


def _residue(field: PrimeField, a: Symbolic, b: Symbolic, c: Symbolic) -> SymbolicBytes:
    return split(remainder(a, b, c, field.modulus), 8, field.size)


def _polynomial(field: BinaryField, string: SymbolicBytes) -> Symbolic:
    return join(8, *_lowest_first(field, string))


def _string(field: BinaryField, polynomial: Symbolic) -> SymbolicBytes:
    return _lowest_first(field, split(polynomial, 8, field.size))


def _lowest_first(field: BinaryField, string: SymbolicBytes) -> SymbolicBytes:
    """From the order of memory to that of the coefficients, or back."""
    if field.order == "reflected":
        return tuple(join(1, *split(byte, 1, 8)[::-1]) for byte in string)
    return string[::-1] if field.order == "big" else string
