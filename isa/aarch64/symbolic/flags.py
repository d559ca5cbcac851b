"""The condition flags, and the conditions that test them."""

from operator import itemgetter

from ....gen.symbolic.terms import (
    Symbolic,
    SymbolicBytes,
    and_,
    field,
    is_zero,
    remembered,
    total,
    xor,
)
from ...neon.symbolic.readers import Reader, UnknownForm, applied, constant

FLAGS = ("n", "z", "c", "v")
_N, _Z, _C, _V = map(itemgetter, FLAGS)
_HOLDS: dict[str, Reader] = {
    "eq": _Z,
    "hs": _C,
    "mi": _N,
    "vs": _V,
    "hi": applied(lambda c, z: and_(c, xor(z, 1)), _C, _Z),
    "lt": applied(xor, _N, _V),
    "gt": applied(lambda n, z, v: and_(xor(xor(n, v), 1), xor(z, 1)), _N, _Z, _V),
    **dict.fromkeys(("al", "nv"), constant(1)),
}
_OPPOSITES = {"ne": "eq", "lo": "hs", "pl": "mi", "vc": "vs", "ls": "hi", "ge": "lt", "le": "gt"}


def condition(name: str) -> Reader:
    if name in _OPPOSITES:
        return applied(xor, _HOLDS[_OPPOSITES[name]], constant(1))
    if name not in _HOLDS:
        raise UnknownForm
    return _HOLDS[name]


@remembered
def flags_of_sum(a: Symbolic, b: Symbolic, carry: Symbolic, bits: int) -> SymbolicBytes:
    whole = total(a, b, carry)
    sign, carry_out = field(whole, bits - 1, 1), field(whole, bits, 1)
    carry_to_sign = xor(sign, field(xor(a, b), bits - 1, 1))
    return sign, is_zero(field(whole, 0, bits)), carry_out, xor(carry_out, carry_to_sign)


def flags_of_logic(result: Symbolic, bits: int) -> SymbolicBytes:
    return field(result, bits - 1, 1), is_zero(result), 0, 0
