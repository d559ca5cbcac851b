"""Arithmetic of a core without flags, which finds a carry by comparing and then adds it in.

On limbs of so many `bits`, these have the values of `add`, `subtract`, `or_` and `is_less`. But a
wide sum gets the terms that it has on a core with a carry flag: one whole sum for each limb. So it
has the description's gates, and no partial sum is left that looks almost like the whole.

A subtraction is a sum with a complement, whose carries are the complements of its borrows. Below,
`borrows` is 1 for that and 0 for an addition.
"""

from .terms import (
    Symbolic,
    TermOp,
    WordTerm,
    add,
    field,
    is_less,
    mask,
    ones,
    or_,
    remembered,
    subtract,
    total,
    xor,
)


@remembered
def add_limbs(a: Symbolic, b: Symbolic, bits: int) -> Symbolic:
    if (merged := _merged_carries(a, b, bits)) is not None:
        return merged
    for limb, carry in ((a, b), (b, a)):
        if _is_carry(carry, bits):
            return _with_carry(limb, carry, 0, bits)
    return add(a, b, bits)


@remembered
def subtract_limbs(a: Symbolic, b: Symbolic, bits: int) -> Symbolic:
    return _with_carry(a, b, 1, bits) if _is_carry(b, bits) else subtract(a, b, bits)


def or_limbs(a: Symbolic, b: Symbolic, bits: int) -> Symbolic:
    merged = _merged_carries(a, b, bits)
    return or_(a, b) if merged is None else merged


@remembered
def is_limb_less(a: Symbolic, b: Symbolic, bits: int) -> Symbolic:
    """A sum of two numbers is less than one of them just if it has carried."""
    match _addends(a, bits):
        case x, y, 0 if b in (x, y):
            return _carry_out(x, y, 0, 0, bits)
        case x, y, WordTerm() as carry if b in (add(x, y, bits), carry):
            return _carry_out(add(x, y, bits), 0, carry, 0, bits)
    if _is_carry(b, bits):
        return _carry_out(a, mask(bits), xor(b, 1), 1, bits)
    return is_less(a, b, bits)


def _with_carry(limb: Symbolic, carry: Symbolic, borrows: int, bits: int) -> Symbolic:
    """The limb plus a carry, or less a borrow."""
    addends = _addends(limb, bits)
    x, y = addends[:2] if addends and addends[2] == borrows else (limb, borrows * mask(bits))
    return field(total(x, y, xor(carry, borrows)), 0, bits)


def _merged_carries(a: Symbolic, b: Symbolic, bits: int) -> Symbolic | None:
    """The carry of x + y + c, from those of x + y and of adding c to that. At most one is set."""
    if ones(a) == ones(b) == 1:
        for first, second, borrows in ((a, b, 0), (b, a, 0), (a, b, 1), (b, a, 1)):
            match _operands(xor(second, borrows), bits, 1, bits):
                case partial, filler, carry if filler == borrows * mask(bits):
                    x, y, carry_in = _addends(partial, bits) or (0, 0, None)
                    if carry_in == borrows and first == _carry_out(x, y, borrows, borrows, bits):
                        return _carry_out(x, y, carry, borrows, bits)
    return None


def _carry_out(x: Symbolic, y: Symbolic, carry: Symbolic, borrows: int, bits: int) -> Symbolic:
    return xor(field(total(x, y, carry), bits, 1), borrows)


def _is_carry(bit: Symbolic, bits: int) -> bool:
    """Or a borrow."""
    return ones(bit) == 1 and any(_operands(xor(bit, flip), bits, 1, bits) for flip in (0, 1))


def _addends(limb: Symbolic, bits: int) -> tuple[Symbolic, ...] | None:
    return _operands(limb, 0, bits, bits)


def _operands(part: Symbolic, low: int, width: int, bits: int) -> tuple[Symbolic, ...] | None:
    """Two limbs and a carry, if the part is that field of their sum."""
    whole = part.args[0] if isinstance(part, WordTerm) and part.op is TermOp.FIELD else part
    if isinstance(whole, int) or whole.op is not TermOp.SUM or field(whole, low, width) is not part:
        return None
    return None if any(ones(each) >> bits for each in whole.args) else whole.args
