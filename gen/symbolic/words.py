"""Operations that several instruction sets have, on a word or a lane of so many `bits`."""

from .terms import Symbolic, field, join, remembered, select, shift_left, sign_extend, split


@remembered
def shifted_left(a: Symbolic, by: int, bits: int) -> Symbolic:
    return field(shift_left(a, by), 0, bits)


def shifted_right_signed(a: Symbolic, by: int, bits: int) -> Symbolic:
    by = min(by, bits - 1)
    return sign_extend(field(a, by, bits), bits - by, bits)


def leading_zeros(a: Symbolic, bits: int) -> Symbolic:
    count: Symbolic = bits
    for at in range(bits):
        count = select(field(a, at, 1), bits - 1 - at, count)
    return count


def reversed_bits(a: Symbolic, bits: int) -> Symbolic:
    return join(1, *reversed(split(a, 1, bits)))
