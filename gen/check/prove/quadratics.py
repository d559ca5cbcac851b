"""Bits as polynomials of degree two in the atoms, each known by its values at random points.

Point i gives each upright atom bit i of its tag. A **quadratic** is an int that has the values at
all the points, above the bit's samples. So XOR and AND are those of ints, and AND distributes.

Two such polynomials that differ at all do so at a quarter of the points or more. That fails for
higher degrees, so only `lifted` forms may be multiplied, and never the quadratics that come of it.
"""

from collections.abc import Iterable
from operator import and_, or_, xor

from ...symbolic.terms import TermOp, WordTerm
from .bits.forms import HINTS, ONE, Bits
from .bits.moves import MOVES, padded

ALWAYS = (1 << HINTS) - 1
"""The quadratic of the constant."""

CONSTANTS = (0, ALWAYS)
_COMPLEMENTS = (0, ALWAYS ^ ONE)


def lifted(forms: Iterable[int]) -> Bits:
    return tuple([form & ALWAYS ^ _COMPLEMENTS[form & 1] for form in forms])


def carryless_product(a: Bits, b: Bits) -> Bits:
    """Of two lifted numbers."""
    columns = [0] * (len(a) + len(b) - 1)
    for at, bit in enumerate(a):
        if bit:
            row = map(bit.__and__, b)
            columns[at : at + len(b)] = map(xor, columns[at : at + len(b)], row)
    return tuple(columns)


def linear_result(term: WordTerm, operands: list[Bits]) -> Bits | None:
    """The term's quadratics, from those of its operands. None if their degree might rise."""
    if move := MOVES.get(term.op):
        return move(term, *operands)
    if term.op is TermOp.XOR:
        a, b = operands
        return (*map(xor, a, b), *a[len(b) :], *b[len(a) :])
    width = max(map(len, operands))
    match term.op, [padded(each, width) for each in operands]:
        case TermOp.AND | TermOp.OR, [a, b] if isinstance(term.args[1], int) or _are_linear(a, b):
            return tuple(map(and_ if term.op is TermOp.AND else or_, a, b))
        case TermOp.SELECT, [choice, if_set, if_clear] if width:
            masks, changes = choice[:1] * width, tuple(map(xor, if_set, if_clear))
            if _are_linear(masks, changes):
                return tuple(map(xor, if_clear, map(and_, masks, changes)))
        case TermOp.SUM, [a, b, carry] if width:
            return _linear_sum(a, b, carry[0])
    return None


def _are_linear(a: Bits, b: Bits) -> bool:
    """Whether the AND of each pair is."""
    return all(x in CONSTANTS or y in CONSTANTS for x, y in zip(a, b, strict=True))


def _linear_sum(a: Bits, b: Bits, carry: int) -> Bits | None:
    """Code adds to shift a word, and subtracts to make a mask."""
    bits = []
    for x, y in zip(a, b, strict=True):
        u, v = x ^ carry, y ^ carry
        if not (u ^ v in CONSTANTS or u in CONSTANTS or v in CONSTANTS):
            return None
        bits.append(u ^ y)
        carry ^= u & v
    return (*bits, carry)
