"""The most that a file can take of an AVR's memories, wherever GNU ld's own scripts put it."""

from collections.abc import Iterable, Sequence

from ...gen.abi.module import Footprint
from ...gen.ir.nodes import Data
from ...gen.target.target import Listing
from .devices import Device
from .writer import code_bytes


def footprint(listings: Sequence[Listing], tables: Iterable[Data], device: Device) -> Footprint:
    ordered = in_file_order(tables)
    in_flash = [table for table in ordered if table.in_flash]
    in_ram = [table for table in ordered if not table.in_flash]
    # The whole of .data moves up to the alignment of its first table. Only the padding inside it
    # has a copy in flash.
    before_data = -device.ram_start % _alignment(in_ram[0]) if in_ram else 0
    data = _with_padding(in_ram)
    code = sum(code_bytes(listing.lines) for listing in listings)
    return Footprint(flash=code + _with_padding(in_flash) + data, ram=before_data + data)


def in_file_order(tables: Iterable[Data]) -> list[Data]:
    """Puts the best aligned first, so that only the first one's padding depends on the program."""
    return sorted(tables, key=lambda table: -_alignment(table))


def _with_padding(tables: Sequence[Data]) -> int:
    """The most bytes that the tables take.

    At worst the program's own data ends one byte past a boundary. Fewer tables take no more.
    """
    if not tables:
        return 0
    # GNU as pads each section to its own alignment, which leaves no gap before the next.
    size = sum(table.size + -table.size % _alignment(table) for table in tables)
    size += _alignment(tables[0]) - 1
    return size + size % 2  # the scripts end both areas on an even address


def _alignment(table: Data) -> int:
    return table.alignment or table.bits // 8
