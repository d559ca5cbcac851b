"""Operations on one lane, or on a scalar. `bits` is its width."""

from functools import reduce

from ....gen.symbolic.terms import (
    Symbolic,
    add,
    and_,
    field,
    is_less,
    mask,
    moved_by,
    or_,
    remembered,
    rotate_right,
    select,
    sign_extend,
    split,
    subtract,
    xor,
)
from ....gen.symbolic.words import shifted_left, shifted_right_signed


def shifted_either_way(a: Symbolic, amount: Symbolic, bits: int, *, is_signed: bool) -> Symbolic:
    """To the left by the low byte of `amount`, or to the right if that is negative."""
    amount, right = field(amount, 0, 8), shifted_right_signed if is_signed else field
    return select(
        field(amount, 7, 1),
        moved_by(a, subtract(0, amount, 8), lambda a, by: right(a, by, bits)),
        moved_by(a, amount, lambda a, by: shifted_left(a, by, bits)),
    )


@remembered
def inserted_right(old: Symbolic, a: Symbolic, by: int, bits: int) -> Symbolic:
    if old == shifted_left(a, bits - by, bits):  # the very term that a description would have
        return rotate_right(a, by, bits)
    return or_(and_(old, mask(by) << bits - by), field(a, by, bits))


@remembered
def inserted_left(old: Symbolic, a: Symbolic, by: int, bits: int) -> Symbolic:
    if old == field(a, bits - by, bits):
        return rotate_right(a, bits - by, bits)
    return or_(field(old, 0, by), shifted_left(a, by, bits))


def extended(bits: int, wider: int, is_signed: bool, value: Symbolic) -> Symbolic:
    """The low `bits` of a value."""
    value = field(value, 0, bits)
    return sign_extend(value, bits, wider) if is_signed else value


def is_less_signed(a: Symbolic, b: Symbolic, bits: int) -> Symbolic:
    sign = 1 << bits - 1
    return is_less(xor(a, sign), xor(b, sign), bits)


def absolute(a: Symbolic, bits: int) -> Symbolic:
    return select(field(a, bits - 1, 1), subtract(0, a, bits), a)


def population(a: Symbolic, bits: int) -> Symbolic:
    return reduce(lambda count, bit: add(count, bit, bits), split(a, 1, bits))
