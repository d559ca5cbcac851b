"""Finds the small group of forms of which a given form is an XOR. It only guides the search."""

from bisect import bisect_right

import numpy as np

from .bits.forms import SAMPLES, Bits

_MOST_LISTED = 8  # forms of a group. Every XOR of those is listed
_NUMBER_BITS = 24
_NUMBER = (1 << _NUMBER_BITS) - 1
_KEY = (1 << 64) - 1 ^ _NUMBER


class SumIndex:
    """A sorted array of words, each with a part of an XOR's tag above its group's number."""

    def __init__(self) -> None:
        self._words = np.zeros(1, np.uint64)
        self._view = self._words.data  # which is much quicker for one item
        self._waiting: list[tuple[int, Bits]] = []

    def add(self, number: int, group: Bits) -> None:
        self._waiting.append((number & _NUMBER, group[:_MOST_LISTED]))

    def find(self, form: int) -> int | None:
        """The highest number of a group that may give it."""
        if self._waiting:
            self._list_waiting()
        key = _key(form)
        word = self._view[bisect_right(self._view, key | _NUMBER) - 1]
        return word & _NUMBER if key and word & _KEY == key else None

    def _list_waiting(self) -> None:
        keys = np.zeros((len(self._waiting), _MOST_LISTED), np.uint64)
        for row, (_, group) in zip(keys, self._waiting, strict=True):
            row[: len(group)] = np.array([*map(_key, group)], np.uint64)
        sums = np.array([[number] for number, _ in self._waiting], np.uint64)
        for column in keys.T:
            sums = np.hstack([sums, sums ^ column[:, None]])
        new = np.sort(sums, axis=None)
        self._words = np.insert(self._words, np.searchsorted(self._words, new), new)
        self._view = self._words.data
        self._waiting.clear()


def _key(form: int) -> int:
    return form >> SAMPLES & _KEY
