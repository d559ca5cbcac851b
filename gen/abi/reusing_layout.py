"""Lets a second engine read its round keys from the slots that the first one has placed."""

from collections import defaultdict
from collections.abc import Sequence

from ..ir.nodes import BYTE, MOVES, Node, Op
from .borrowed_layout import array_start
from .key_layout import KeyArray, KeyLayout, stored_size

_KeyByte = tuple[Node, int] | None  # a byte of a value of the key schedule, or a zero
# How much longer the other engine's records may be. A cursor that wraps needs a power of two.
_SPREADS = (1, 2, 4)


class ReusingLayout(KeyLayout):
    """Finds each value among the bytes of a little-endian `structure`, or else adds it there."""

    def __init__(self, structure: KeyLayout) -> None:
        super().__init__()
        self._structure = structure
        self._places = defaultdict[_KeyByte, set[int]](set)
        for offset, size, value in structure.slots:
            for at, source in enumerate(_sources(value, size), offset):
                self._places[source].add(at)

    @property
    def size(self) -> int:
        return self._structure.size

    def place(self, value: Node, size: int) -> int:
        found = self._offsets_of(value, size)
        return found[0] if found else self._structure.place(value, size)

    def place_records(self, columns: Sequence[tuple[Node, ...]]) -> KeyArray:
        places = [[self._offsets_of(row, stored_size(rows)) for row in rows] for rows in columns]
        record = KeyLayout().place_records(columns).stride
        for stride in (spread * record for spread in _SPREADS):
            starts = [array_start(column, stride) for column in places]
            if len(found := [start for start in starts if start is not None]) == len(starts):
                return KeyArray(min(found), stride, tuple(start - min(found) for start in found))
        return self._structure.place_records(columns)

    def _offsets_of(self, value: Node, size: int) -> list[int]:
        wanted = enumerate(_sources(value, size))
        starts = ({place - at for place in self._places[source]} for at, source in wanted)
        return sorted(start for start in set[int].intersection(*starts) if not start % size)


def _sources(value: Node, size: int) -> list[_KeyByte]:
    """Those of a slot's bytes. Any past the end of its value mean nothing."""
    return [_source(value, byte) for byte in range(min(size, value.type.size))]


def _source(value: Node, byte: int) -> _KeyByte:
    """Follow a byte back through the operations that only move whole bytes."""
    if not value.ones >> BYTE.bits * byte & BYTE.mask:
        return None
    if value.op is Op.SHUFFLE and (pick := value.picks[byte]):
        return _source(value.args[pick[0]], pick[1])
    is_in_bytes = value.type.lanes == 1 and not value.type.bits % BYTE.bits
    if value.op in MOVES and is_in_bytes and not value.amount % BYTE.bits:
        by = value.amount // BYTE.bits * (-1 if value.op is Op.SHL else 1)
        return _source(value.args[0], (byte + by) % value.type.size)
    is_cut = value.op is Op.AND and value.args[1].op is Op.CONST
    if is_cut and value.args[1].value >> BYTE.bits * byte & BYTE.mask == BYTE.mask:
        return _source(value.args[0], byte)
    return value, byte
