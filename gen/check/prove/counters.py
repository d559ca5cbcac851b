"""Sets of counter values, within which a carry always stops at the same bit."""

from typing import NamedTuple

from ...symbolic.terms import InputKind, Symbolic, add, join, unknown
from .caller import CaseCaller

LOW_VALUES = 256
"""The counter's lowest byte is always known, since code branches on it."""


class CounterSet(NamedTuple):
    """Above the `low` byte come so many `ones`, then a zero, then anything."""

    low: int
    ones: int | None = None  # None: all above the low byte is anything
    is_small: bool = False  # its top bit is zero

    def upper(self, caller: CaseCaller, size: int) -> Symbolic:
        """The number above the low byte of a counter of `size` bytes."""
        known = [] if self.ones is None else [1] * self.ones + [0]
        free = range(8 + len(known), 8 * size - self.is_small)
        bits = [
            *known,
            *(caller.value_of(unknown("counter", at, 1, InputKind.PUBLIC)) for at in free),
        ]
        return join(8, *(join(1, *bits[at : at + 8]) for at in range(0, 8 * size - 8, 8)))

    def plus(self, upper: Symbolic, size: int, count: int) -> tuple[int, Symbolic]:
        """The low byte and the upper part, after so many blocks."""
        carry, low = divmod(self.low + count, LOW_VALUES)
        return low, add(upper, carry, 8 * size - 8)

    def __str__(self) -> str:
        above = "" if self.ones is None else f", below {self.ones} ones"
        return f"a counter that ends in {self.low:#04x}{above}"
