"""Lets decryption read the key structure that encryption's setter fills."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property

from ..ir.nodes import COMMUTATIVE, Node, post_order
from .key_layout import KeyArray, KeyLayout, KeySlot, stored_size


class NotLent(Exception):
    """The other direction's structure lacks a value, or holds it where a loop cannot reach it."""


class _Meanings:
    """Numbers the values of any key schedules, so that those with one number are equal."""

    def __init__(self) -> None:
        self._numbers: dict[Node, int] = {}
        self._known: dict[object, int] = {}

    def declare(self, key_words: Sequence[Node]) -> None:
        for at, word in enumerate(key_words):
            self._numbers[word] = self._known.setdefault((at, word.type), len(self._known))

    def __getitem__(self, wanted: Node) -> int:
        for node in post_order(wanted, lambda node: node.args, self._numbers):
            args = [self._numbers[arg] for arg in node.args]
            ordered = sorted(args) if node.op in COMMUTATIVE else args
            meaning = node.op, node.type, node.attr, *ordered
            self._numbers[node] = self._known.setdefault(meaning, len(self._known))
        return self._numbers[wanted]


class BorrowedLayout(KeyLayout):
    """Finds each value in the `lender`'s layout, or raises NotLent. Its slots are those it used.

    `keys` are the key's words in each direction's schedule. Unless it `has_loops`, it lends no
    arrays, since a loop is slower to read one backwards.
    """

    def __init__(self, lender: KeyLayout, keys: Sequence[Sequence[Node]], has_loops: bool) -> None:
        super().__init__()
        self.lender, self.has_loops, self._meanings = lender, has_loops, _Meanings()
        for key_words in keys:
            self._meanings.declare(key_words)

    def place(self, value: Node, size: int) -> int:
        offset = self._offsets_of(value, size)[0]
        self.slots.append(KeySlot(offset, size, value))
        return offset

    def place_records(self, columns: Sequence[tuple[Node, ...]]) -> KeyArray:
        if not self.has_loops:
            raise NotLent
        sizes = [stored_size(column) for column in columns]
        places = [
            [self._offsets_of(value, size) for value in column]
            for column, size in zip(columns, sizes, strict=True)
        ]
        record = KeyLayout().place_records(columns).stride
        for stride in (-record, record):
            starts = [array_start(column, stride) for column in places]
            if len(found := [start for start in starts if start is not None]) == len(starts):
                for column, size, start in zip(columns, sizes, found, strict=True):
                    trips = enumerate(column)
                    self.slots += (KeySlot(start + at * stride, size, row) for at, row in trips)
                return KeyArray(min(found), stride, tuple(start - min(found) for start in found))
        raise NotLent

    def _offsets_of(self, value: Node, size: int) -> list[int]:
        if not (offsets := self._lent[self._meanings[value], size]):
            raise NotLent
        return offsets

    @cached_property
    def _lent(self) -> dict[tuple[int, int], list[int]]:
        offsets = defaultdict(list)
        for offset, size, value in self.lender.slots:
            offsets[self._meanings[value], size].append(offset)
        return offsets


def array_start(places: Sequence[Sequence[int]], stride: int) -> int | None:
    """An offset of the first trip's value, from which each later one lies a `stride` further."""
    for start in places[0]:
        if all(start + trip * stride in offsets for trip, offsets in enumerate(places)):
            return start
    return None
