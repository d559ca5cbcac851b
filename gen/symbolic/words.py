"""Operations that several instruction sets have, on a word or a lane of so many `bits`."""

from .terms import (
    Symbolic,
    field,
    is_zero,
    join,
    remembered,
    select,
    shift_left,
    sign_extend,
    split,
    xor,
)


@remembered
def shifted_left(a: Symbolic, by: int, bits: int) -> Symbolic:
    return field(shift_left(a, by), 0, bits)


def shifted_right_signed(a: Symbolic, by: int, bits: int) -> Symbolic:
    by = min(by, bits - 1)
    return sign_extend(field(a, by, bits), bits - by, bits)


def leading_zeros(a: Symbolic, bits: int) -> Symbolic:
    """By halving, which takes few gates, and leaves the top bit a plain test for zero."""
    is_empty, digits = is_zero(a), list[Symbolic]()
    while bits := bits // 2:
        low, high = split(a, bits, 2)
        digits.append(xor(is_zero(high), is_empty))
        a = select(is_zero(high), low, high)
    return join(1, *reversed(digits), is_empty)


def reversed_bits(a: Symbolic, bits: int) -> Symbolic:
    return join(1, *reversed(split(a, 1, bits)))
