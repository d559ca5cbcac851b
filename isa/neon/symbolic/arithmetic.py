"""Computes on all the lanes of vectors. Operations go by their names in AArch64.

An immediate operand, such as the distance of a shift, is a vector with that value in each lane.
"""

from collections.abc import Callable, Sequence
from functools import partial, reduce
from itertools import repeat

from ....gen.symbolic import words
from ....gen.symbolic.terms import (
    Symbolic,
    add,
    and_,
    carryless,
    field,
    is_less,
    is_zero,
    join,
    not_,
    or_,
    product,
    remembered,
    select,
    sign_extend,
    split,
    spread,
    subtract,
    xor,
)
from . import lanes
from .moves import grain, permuted, repeated
from .readers import Reader, UnknownForm, applied, constant

_OnLanes = Callable[..., Symbolic]  # takes a lane of each operand, and then their bits


def _chosen(choice: Symbolic, if_set: Symbolic, if_clear: Symbolic) -> Symbolic:
    return xor(if_clear, and_(choice, xor(if_set, if_clear)))


def _accumulating(combine: _OnLanes, compute: _OnLanes) -> _OnLanes:
    return lambda old, a, b, bits: combine(old, compute(a, b, bits), bits)


_BITWISE: dict[str, _OnLanes] = {
    "and": lambda a, b, bits: and_(a, b),
    "orr": lambda a, b, bits: or_(a, b),
    "eor": lambda a, b, bits: xor(a, b),
    "bic": lambda a, b, bits: and_(a, not_(b, bits)),
    "orn": lambda a, b, bits: or_(a, not_(b, bits)),
    "mvn": not_,
    "bsl": lambda old, a, b, bits: _chosen(old, a, b),
    "bit": lambda old, a, b, bits: _chosen(b, a, old),
    "bif": lambda old, a, b, bits: _chosen(b, old, a),
}
_SIGNED = lanes.is_less_signed
_ARITHMETIC: dict[str, _OnLanes] = {
    "neg": lambda a, bits: subtract(0, a, bits),
    "abs": lanes.absolute,
    "clz": words.leading_zeros,
    "cnt": lanes.population,
    "rbit": words.reversed_bits,
    "add": add,
    "sub": subtract,
    "mul": product,
    "pmul": lambda a, b, bits: field(carryless(a, b), 0, bits),
    "shl": words.shifted_left,
    "ushr": field,
    "sshr": words.shifted_right_signed,
    "ushl": partial(lanes.shifted_either_way, is_signed=False),
    "sshl": partial(lanes.shifted_either_way, is_signed=True),
    "cmeq": lambda a, b, bits: spread(is_zero(xor(a, b)), bits),
    "cmtst": lambda a, b, bits: spread(xor(is_zero(and_(a, b)), 1), bits),
    "cmhi": lambda a, b, bits: spread(is_less(b, a, bits), bits),
    "cmhs": lambda a, b, bits: spread(xor(is_less(a, b, bits), 1), bits),
    "cmgt": lambda a, b, bits: spread(_SIGNED(b, a, bits), bits),
    "cmge": lambda a, b, bits: spread(xor(_SIGNED(a, b, bits), 1), bits),
    "cmlt": lambda a, b, bits: spread(_SIGNED(a, b, bits), bits),
    "cmle": lambda a, b, bits: spread(xor(_SIGNED(b, a, bits), 1), bits),
    "umin": lambda a, b, bits: select(is_less(a, b, bits), a, b),
    "umax": lambda a, b, bits: select(is_less(a, b, bits), b, a),
    "smin": lambda a, b, bits: select(_SIGNED(a, b, bits), a, b),
    "smax": lambda a, b, bits: select(_SIGNED(a, b, bits), b, a),
    "sri": lanes.inserted_right,
    "sli": lanes.inserted_left,
    "mla": _accumulating(add, product),
    "mls": _accumulating(subtract, product),
    "usra": _accumulating(add, field),
    "ssra": _accumulating(add, words.shifted_right_signed),
}
_READS_TARGET = frozenset({"bsl", "bit", "bif", "sri", "sli", "mla", "mls", "usra", "ssra"})
# Those whose results are twice as wide as some operands, without their first letter: u, s or p.
WIDENING = {
    **{"addl": "add", "addw": "add", "subl": "sub", "subw": "sub"},
    **{"mull": "mul", "mlal": "mla", "mlsl": "mls", "shll": "shl"},
}
REDUCING = ("add", "umin", "umax", "smin", "smax")


def computed(name: str, bits: int, count: int, old: Reader, sources: Sequence[Reader]) -> Reader:
    """An operation on `count` lanes of `bits`. `old` reads the register that it will write."""
    operands = [old, *sources] if name in _READS_TARGET else sources
    if name in _BITWISE:
        return applied(partial(_bitwise, _BITWISE[name], bits * count), *operands)
    if name not in _ARITHMETIC:
        raise UnknownForm
    return applied(partial(_each_lane, _ARITHMETIC[name], bits, count), *operands)


def in_each_lane(value: int, bits: int, count: int) -> Reader:
    return constant(repeated(bits, count, value))


def widened(bits: int, count: int, is_signed: bool, a: Reader) -> Reader:
    """Extends lanes of `bits` to twice as many."""
    return applied(partial(_widened, bits, count, is_signed), a)


def narrowed(bits: int, count: int, by: int, a: Reader) -> Reader:
    """Takes `bits` from bit `by` of lanes that are twice as wide."""
    return applied(partial(_narrowed, bits, count, by), a)


def pairwise(name: str, bits: int, count: int, a: Reader, b: Reader) -> Reader:
    """One of the REDUCING operations, on neighbouring lanes."""
    return computed(name, bits, count, a, [permuted("uzp", n, bits, count, a, b) for n in (0, 1)])


def across(name: str, bits: int, count: int, a: Reader) -> Reader:
    """One of the REDUCING operations, over all the lanes."""

    def combine(a: Symbolic, b: Symbolic) -> Symbolic:
        return _ARITHMETIC[name](a, b, bits)

    return applied(lambda vector: reduce(combine, split(vector, bits, count)), a)


@remembered
def _each_lane(operation: _OnLanes, bits: int, count: int, *vectors: Symbolic) -> Symbolic:
    operands = [split(vector, bits, count) for vector in vectors]
    return join(bits, *map(operation, *operands, repeat(bits)))


@remembered
def _bitwise(operation: _OnLanes, width: int, *vectors: Symbolic) -> Symbolic:
    """At the finest grain of the operands, so that no term mixes blocks."""
    bits = min(map(grain, vectors))
    return _each_lane(operation, bits, width // bits, *vectors)


@remembered
def _widened(bits: int, count: int, is_signed: bool, vector: Symbolic) -> Symbolic:
    narrow = split(vector, bits, count)
    return join(2 * bits, *(sign_extend(a, bits, 2 * bits) if is_signed else a for a in narrow))


@remembered
def _narrowed(bits: int, count: int, by: int, vector: Symbolic) -> Symbolic:
    return join(bits, *(field(lane, by, bits) for lane in split(vector, 2 * bits, count)))
