"""A weighted total of bits, in which the result of a sum may be replaced by its addends.

Each such step keeps the total, modulo a power of two. Which steps are taken is only a guess.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from ...symbolic.terms import WordTerm
from .bits.forms import ONE, Bits, upright, xor_all

_FRACTION = 64  # bits below the unit, since a word may be just the upper part of a sum
_MOST_OPENED = 32


class Addition(NamedTuple):
    """The result is exactly a + b + carry. All three numbers are equally long."""

    term: WordTerm
    result: Bits
    a: Bits
    b: Bits
    carry: int


SumPlaces = Mapping[int, tuple[Addition, int]]
"""For an upright bit, the addition that first made it, and its place in the result."""


class AddendTotal:
    """The total counts modulo 2^width. It starts as zero."""

    def __init__(self, places: SumPlaces, width: int) -> None:
        self._places, self._width = places, width + _FRACTION
        self._weights: dict[int, int] = defaultdict(int)  # of upright forms
        self._constant = 0
        self._sums: dict[int, Addition] = {}  # that made some of the forms, by serial
        self._opened: set[int] = set()

    def add(self, word: Bits, sign: int) -> None:
        self._add(word, sign << _FRACTION)

    def sums(self) -> Iterator[tuple[Addition, int]]:
        """Those whose results lie in the total, newest first, each with its coefficient."""
        while self._sums and len(self._opened) < _MOST_OPENED:
            addition = self._sums.pop(serial := max(self._sums))
            if serial not in self._opened and (times := self._coefficient(addition)):
                yield addition, times

    def open(self, addition: Addition, times: int) -> None:
        self._opened.add(addition.term.serial)
        self._add(addition.result, -times)
        for addend in (addition.a, addition.b, (addition.carry,)):
            self._add(addend, times)

    def is_zero(self) -> bool:
        modulus = 1 << self._width
        return not any(each % modulus for each in (self._constant, *self._weights.values()))

    def top_bit(self) -> int | None:
        """The total's, if at most one form has that weight, and the rest never carry into it."""
        half, tops = 1 << self._width - 1, []
        least = most = self._constant
        for form, weight in self._weights.items():
            if (weight := (weight + half) % (2 * half) - half) == -half:
                tops.append(form)
            elif weight < 0:
                least += weight
            else:
                most += weight
        if len(tops) > 1 or least // half != most // half:
            return None
        return xor_all(tops) ^ ONE * (least // half & 1)

    def _add(self, word: Bits, weight: int) -> None:
        weights, places = self._weights, self._places
        for bit in word[: self._width - _zeros(weight)]:
            if bit & 1:
                self._constant += weight
            if form := upright(bit):
                if not weights[form] and (place := places.get(form)):
                    self._sums[place[0].term.serial] = place[0]
                weights[form] += -weight if bit & 1 else weight
            weight *= 2

    def _coefficient(self, addition: Addition) -> int:
        """The one that takes away all bits that it made, from the lowest in the total up; or 0."""
        shares: dict[int, int] = {}  # what each of those counts in the result
        times, end = 0, len(addition.result)
        for at, bit in enumerate(addition.result):
            if at >= end:
                break
            place = self._places.get(form := upright(bit))
            if not place or place[0].term is not addition.term:
                continue
            if not shares:
                if not (weight := self._weights.get(form, 0)):
                    continue
                end = at + self._width - _zeros(weight)
            shares[form] = shares.get(form, 0) + ((-1 if bit & 1 else 1) << at)
        for form, share in shares.items():
            weight = self._weights.get(form, 0)
            times = times or weight // share
            if (weight - times * share) % (1 << self._width):
                return 0
        return times


def _zeros(number: int) -> int:
    """At its low end."""
    return (number & -number).bit_length() - 1
