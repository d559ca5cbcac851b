"""Decides where in the key structure each precomputed value lies."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from ..ir.nodes import Node, Op, is_not


class KeySlot(NamedTuple):
    """The place of one precomputed value in the key structure."""

    offset: int
    size: int
    value: Node  # of the key schedule


class KeyArray(NamedTuple):
    """An array with one record for each trip of a loop."""

    start: int  # of the first trip's record
    stride: int  # negative if the loop reads the array from its end
    fields: tuple[int, ...]  # the offset of each column in a record


def is_signed(rows: Sequence[Node]) -> bool:
    """Whether they are all zeros or all ones, so that one byte says it all."""
    return all(row.op is Op.SPREAD or _sums_spread_bits(row) for row in rows)


def _sums_spread_bits(row: Node) -> bool:
    return row.op is Op.XOR and is_signed(row.args[:1] if is_not(row) else row.args)


def stored_size(rows: Sequence[Node]) -> int:
    """The fewest bytes, as a power of two, that hold any of `rows`."""
    if is_signed(rows):
        return 1
    used = max((row.ones.bit_length() + 7) // 8 for row in rows)
    return 1 << max(used - 1, 0).bit_length()


class KeyLayout:
    """One structure, shared by all the functions of a direction."""

    def __init__(self) -> None:
        self.slots: list[KeySlot] = []
        self._offsets: dict[tuple[Node, int], int] = {}
        self._arrays: dict[tuple[tuple[Node, ...], ...], KeyArray] = {}
        self._sequences: dict[tuple[Node, ...], int] = {}
        self._end, self._least_alignment = 0, 1

    @property
    def alignment(self) -> int:
        return max([self._least_alignment, *(slot.size for slot in self.slots)])

    @property
    def size(self) -> int:
        return _aligned(max(self._end, 1), self.alignment)

    def reserve(self, size: int, alignment: int) -> None:
        """Leave the first bytes to a mode. Nothing has been placed yet."""
        assert not self.slots
        self._end, self._least_alignment = size, alignment

    def repeated(self, count: int) -> "KeyLayout":
        """A structure that holds so many of this one."""
        whole = KeyLayout()
        for start in range(0, count * self.size, self.size):
            for offset, size, value in self.slots:
                whole._add(start + offset, size, value)
        whole._end, whole._least_alignment = count * self.size, self.alignment
        return whole

    def place(self, value: Node, size: int) -> int:
        if (value, size) not in self._offsets:
            self._add(_aligned(self._end, size), size, value)
        return self._offsets[value, size]

    def place_records(self, columns: Sequence[tuple[Node, ...]]) -> KeyArray:
        if tuple(columns) in self._arrays:
            return self._arrays[tuple(columns)]
        sizes = [stored_size(column) for column in columns]
        fields, end = [], 0
        for size in sizes:
            fields.append(_aligned(end, size))
            end = fields[-1] + size
        start, stride = _aligned(self._end, max(sizes)), _aligned(end, max(sizes))
        for trip, record in enumerate(zip(*columns, strict=True)):
            for value, field, size in zip(record, fields, sizes, strict=True):
                self._add(start + trip * stride + field, size, value)
        return self._arrays.setdefault(tuple(columns), KeyArray(start, stride, tuple(fields)))

    def place_sequence(self, values: tuple[Node, ...]) -> int:
        """Place the values in order, each in its own size and with no gaps."""
        if values not in self._sequences:
            sizes = [value.type.size for value in values]
            self._sequences[values] = self._end = _aligned(self._end, max(sizes, default=1))
            for value, size in zip(values, sizes, strict=True):
                self.slots.append(KeySlot(self._end, size, value))
                if not self._end % size:
                    self._offsets.setdefault((value, size), self._end)
                self._end += size
        return self._sequences[values]

    def adopt(self, slots: Iterable[KeySlot]) -> None:
        """Add slots whose places are settled. Those that are placed later come after them."""
        for slot in sorted(set(slots) - set(self.slots), key=lambda slot: slot.offset):
            self._add(*slot)

    def _add(self, offset: int, size: int, value: Node) -> None:
        self.slots.append(KeySlot(offset, size, value))
        self._offsets.setdefault((value, size), offset)
        self._end = max(self._end, offset + size)


def _aligned(offset: int, alignment: int) -> int:
    return offset + -offset % alignment
