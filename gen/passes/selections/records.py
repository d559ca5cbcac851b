"""Finds stretches of a key structure that are arrays of like records, which a loop can fill."""

import itertools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ...abi.key_layout import KeyLayout, KeySlot
from ...ir.nodes import Node
from .terms import Finish, KeyTerm, SelectionReader, SlotBytes, TermByte

_WIDTHS = (1, 2, 3, 4, 6, 8, 16, 32)  # slots in a record
_FEWEST_TRIPS = 3
_MOST_STRETCHES = 2  # one for each kernel; the search finds others beside the loops that it takes


class ReadSlot(NamedTuple):
    """A slot, and its value as a selection if it is one."""

    slot: KeySlot
    selection: SlotBytes | None


def read_slots(layout: KeyLayout, key_words: list[Node]) -> list[ReadSlot]:
    """The slots, in the order of their offsets."""
    reader = SelectionReader(key_words)
    ordered = sorted(layout.slots, key=lambda slot: slot.offset)
    return [ReadSlot(slot, reader.read(slot.value)) for slot in ordered]


class TermColumn:
    """The terms that lie at one place in each record."""

    def __init__(self, terms: Sequence[KeyTerm]) -> None:
        self.formula = terms[0].formula
        self.positions = [term.position for term in terms]
        self.constants = [term.constant for term in terms]
        self.operations = {term.op for term in terms if term.op and term.constant}


class ColumnByte(NamedTuple):
    """One byte of a column's terms."""

    column: TermColumn
    byte: int


class RecordField(NamedTuple):
    """One slot of each record. A tuple of integers has a constant byte for each record."""

    offset: int  # in the record
    size: int
    parts: tuple[ColumnByte | tuple[int, ...], ...]
    finish: Finish

    @property
    def columns(self) -> list[TermColumn]:
        return [part.column for part in self.parts if isinstance(part, ColumnByte)]


class RecordArray:
    """Like records, which a loop visits in the order of `rows`."""

    def __init__(self, rows: Sequence[Sequence[ReadSlot]]) -> None:
        self.rows, self.trips = rows, len(rows)
        self.start = rows[0][0].slot.offset
        self.stride = rows[1][0].slot.offset - self.start
        self._columns: dict[tuple[KeyTerm, ...], TermColumn] = {}
        self.fields = [self._field(slots) for slots in zip(*rows, strict=True)]
        self.columns = list(self._columns.values())

    def backward(self) -> "RecordArray":
        return RecordArray(self.rows[::-1])

    def _field(self, slots: Sequence[ReadSlot]) -> RecordField:
        selections = [each.selection for each in slots if each.selection]
        parts = map(self._part, zip(*(each.parts for each in selections), strict=True))
        offset, size, _ = slots[0].slot
        return RecordField(offset - self.start, size, tuple(parts), selections[0].finish)

    def _part(self, rows: Sequence[TermByte | int]) -> ColumnByte | tuple[int, ...]:
        if isinstance(rows[0], int):
            return tuple(row for row in rows if isinstance(row, int))
        terms = tuple(row.term for row in rows if isinstance(row, TermByte))
        if terms not in self._columns:
            self._columns[terms] = TermColumn(terms)
        return ColumnByte(self._columns[terms], rows[0].byte)


def arrays_in(slots: Sequence[ReadSlot]) -> Iterator[tuple[range, RecordArray]]:
    """The likely arrays, narrowest first, each with the numbers of the slots that it covers."""
    numbers: dict[object, int] = {}
    kinds = [
        numbers.setdefault((slot.size, selection.pattern) if selection else at, len(numbers))
        for at, (slot, selection) in enumerate(slots)
    ]
    offsets = [each.slot.offset for each in slots]
    for width in _WIDTHS:
        for stretch in _stretches(kinds, offsets, width):
            for span in _whole_records([stretch, _without_plain_ends(slots, stretch)], width):
                array = RecordArray([slots[at : at + width] for at in span[::width]])
                if all(len(column.operations) <= 1 for column in array.columns):
                    yield span, array


def _stretches(kinds: list[int], offsets: list[int], width: int) -> list[range]:
    """The longest runs of slots that repeat after `width`, at a constant distance."""

    def stride(at: int) -> int | None:
        return offsets[at + width] - offsets[at] if kinds[at] == kinds[at + width] else None

    groups = itertools.groupby(range(len(kinds) - width), stride)
    runs = [list(group) for found, group in groups if found]
    longest = sorted(runs, key=len, reverse=True)[:_MOST_STRETCHES]
    return [range(run[0], run[-1] + width + 1) for run in longest]


def _without_plain_ends(slots: Sequence[ReadSlot], span: range) -> range:
    """Whitening keys look like round keys with no constant, but are picked by another rule."""
    inner = [at for at in span if (selection := slots[at].selection) and selection.has_constants]
    return range(inner[0], inner[-1] + 1) if inner else span


def _whole_records(spans: list[range], width: int) -> list[range]:
    """Each span, cut to whole records at either end."""
    cuts = []
    for span in spans:
        spare = len(span) % width
        cuts += [span[: len(span) - spare], span[spare:]]
    return [cut for cut in dict.fromkeys(cuts) if len(cut) >= _FEWEST_TRIPS * width]
