"""Public whole numbers, such as lengths, which are known only when the code runs."""

from __future__ import annotations

from typing import NoReturn

from ..describe.recording import refuse
from .arithmetic import most_for_lengths
from .expressions import Expr, Operation, Remainder, known
from .running import make_number

_LARGEST = (1 << 64) - 1
_LENGTH_BITS = 48  # no message is taken to be longer, which leaves room for a factor of 2**16


def number_of(value: object) -> Expr:
    if isinstance(value, Number):
        return value._expr
    if not isinstance(value, int) or not 0 <= value <= _LARGEST:
        refuse(f"this is {value!r}; use a length, or a whole number from 0 to 2**64 - 1")
    return known(value)


def less_or_zero(a: Expr, b: Expr) -> Expr:
    return make_number(Operation.MINUS, a, make_number(Operation.SMALLER, a, b))


def _constant(value: object, what: str) -> int:
    expr = number_of(value)
    if not expr.is_constant:
        refuse(f"the {what} is not known until the code runs; use a Python int")
    return int(expr.value)


def _fitting(expr: Expr) -> Number:
    """A sum or a product, unless the code's 64 bits might not hold it."""
    if expr.most > _LARGEST and most_for_lengths(expr, (1 << _LENGTH_BITS) - 1) > _LARGEST:
        refuse(
            "this number can pass 2**64 - 1, which is the most that the code keeps; "
            "bound a length first, as in length % 2**32, or add with Bytes.plus()"
        )
    return Number(expr)


class Number:
    """A length, or a number made from lengths. A comparison gives 1 or 0, for `choose`.

    It is never negative: a difference stops at zero.
    """

    __slots__ = ("_expr",)

    def __init__(self, expr: Expr) -> None:
        self._expr = expr

    def __add__(self, other: Number | int) -> Number:
        return _fitting(make_number(Operation.PLUS, self._expr, number_of(other)))

    def __sub__(self, other: Number | int) -> Number:
        return Number(less_or_zero(self._expr, number_of(other)))

    def __rsub__(self, other: int) -> Number:
        return Number(less_or_zero(number_of(other), self._expr))

    def __mul__(self, factor: int) -> Number:
        if isinstance(factor, bytes):
            refuse("Python cannot repeat bytes so often; cut a longer string: Bytes(16)[:length]")
        return _fitting(make_number(Operation.TIMES, self._expr, attr=_constant(factor, "factor")))

    __radd__, __rmul__ = __add__, __mul__

    def __floordiv__(self, divisor: int) -> Number:
        if (by := _constant(divisor, "divisor")).bit_count() != 1:
            refuse(f"the divisor is {by}; use a power of two")
        return Number(make_number(Operation.SHIFT, self._expr, attr=by.bit_length() - 1))

    def __mod__(self, modulus: int) -> Number:
        if not (block := _constant(modulus, "modulus")):
            refuse("the modulus is 0; use 1 or more")
        return Number(make_number(Operation.REST, self._expr, attr=Remainder(block)))

    def __lt__(self, other: Number | int) -> Number:
        return Number(make_number(Operation.LESS, self._expr, number_of(other)))

    def __gt__(self, other: Number | int) -> Number:
        return Number(make_number(Operation.LESS, number_of(other), self._expr))

    def __le__(self, other: Number | int) -> Number:
        return (self > other) == 0

    def __ge__(self, other: Number | int) -> Number:
        return (self < other) == 0

    def __eq__(self, other: object) -> Number:  # type: ignore[override]
        return Number(make_number(Operation.EQUAL, self._expr, number_of(other)))

    def __ne__(self, other: object) -> Number:  # type: ignore[override]
        return (self == other) == 0

    def __index__(self) -> int:
        if not self._expr.is_constant:
            self._refuse()
        return int(self._expr.value)

    def __bool__(self) -> bool:
        return bool(self.__index__())

    def _refuse(self) -> NoReturn:
        refuse(
            "this length is not known until the code runs, so Python cannot test or count it; "
            "use choose(test, a, b) in place of `if`, and blocks() in place of range()"
        )

    def __format__(self, spec: str) -> str:
        return repr(self) if self._expr.value is None else format(self._expr.value, spec)

    def __repr__(self) -> str:
        return "<length>" if self._expr.value is None else str(self._expr.value)
