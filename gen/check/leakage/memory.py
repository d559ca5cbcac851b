"""Little-endian memory whose cells hold words of a tape."""

from collections.abc import Sequence

from ...simulation.image import Image
from .tape import MASK, TapeTable, TapeWord

STACK_TOP = 0x41_0000
HEAP_START = 0x42_0000


def junk(place: int) -> TapeWord:
    """What a cell or a register holds before it is written: the same in every trace."""
    return TapeWord((place + 1) * 0x9E37_79B9)


class Memory:
    def __init__(self, image: Image) -> None:
        self._tables = [section for section in image.sections.values() if not section.is_code]
        self._cells: dict[int, TapeWord] = {}  # by address / 4
        for section in self._tables:
            self.write_bytes(section.start, section.data)

    def table_at(self, address: int, size: int) -> TapeTable | None:
        tables = (TapeTable(section.start, section.data, size) for section in self._tables)
        return next((table for table in tables if table.addresses.holds(address)), None)

    def read(self, address: int, size: int) -> TapeWord:
        cell, offset = divmod(address, 4)
        data = self._cell(cell) >> 8 * offset
        if offset + size > 4:
            data |= self._cell(cell + 1) << 32 - 8 * offset
        return data if offset + size == 4 else data & (1 << 8 * size) - 1

    def write(self, address: int, size: int, data: TapeWord) -> None:
        """Store `data`, which has no bits beyond its size."""
        cell, offset = divmod(address, 4)
        mask = (1 << 8 * size) - 1 << 8 * offset
        self._cells[cell] = self._cell(cell) & ~mask & MASK | data << 8 * offset
        if offset + size > 4:
            self._cells[cell + 1] = self._cell(cell + 1) & ~(mask >> 32) | data >> 32 - 8 * offset

    def read_words(self, address: int, length: int) -> list[TapeWord]:
        return [self.read(address + at, min(4, length - at)) for at in range(0, length, 4)]

    def write_words(self, address: int, length: int, words: Sequence[TapeWord]) -> None:
        for at, word in zip(range(0, length, 4), words, strict=True):
            size = min(4, length - at)
            self.write(address + at, size, word & (1 << 8 * size) - 1)

    def write_bytes(self, address: int, data: bytes) -> None:
        chunks = (data[at : at + 4] for at in range(0, len(data), 4))
        self.write_words(
            address, len(data), [TapeWord(int.from_bytes(c, "little")) for c in chunks]
        )

    def _cell(self, cell: int) -> TapeWord:
        return self._cells.get(cell) or junk(cell)
