"""Keeps the numbers that differ between the trips of a loop in a table, in few bytes."""

from collections.abc import Iterable
from functools import reduce
from operator import or_
from typing import NamedTuple

from ...ir.builder import Builder, part_of
from ...ir.nodes import Access, Data, Kind, Node, Op, Type
from ...ir.semantics import ror
from ...ir.taint import PUBLIC
from .costs import CoreTraits


class NumberColumn(NamedTuple):
    """A number for each trip, or None where any will do."""

    type: Type
    values: tuple[int | None, ...]

    @property
    def known(self) -> list[int]:
        return [value for value in self.values if value is not None] or [0]

    @property
    def is_constant(self) -> bool:
        return len(set(self.known)) == 1


class _PackedColumn(NamedTuple):
    """What the table holds of a column: each number, less `rest`, shifted down."""

    size: int
    shift: int
    rest: int
    entries: tuple[int, ...]


class _Derived(NamedTuple):
    """A column that is one operation away from another."""

    source: NumberColumn
    op: Op
    operand: int


class RecordLayout:
    """Lays out one record for each trip. A column that follows from another takes no room."""

    def __init__(
        self, columns: Iterable[NumberColumn], core: CoreTraits, may_align: bool = True
    ) -> None:
        self.core = core
        self.fields: dict[NumberColumn, _PackedColumn] = {}
        self.derived: dict[NumberColumn, _Derived] = {}
        for column in dict.fromkeys(each for each in columns if not each.is_constant):
            if found := next(filter(None, (_derive(column, each) for each in self.fields)), None):
                self.derived[column] = found
            else:
                self.fields[column] = _narrowest(column, core.in_bytes)
        self.offsets: dict[NumberColumn, int] = {}
        self.size = 0
        for column in sorted(self.fields, key=lambda each: -self.fields[each].size):
            self.offsets[column], self.size = self.size, self.size + self.fields[column].size
        widest = max((field.size for field in self.fields.values()), default=1)
        is_aligned = may_align and core.is_processor and not (core.in_bytes or self.size % widest)
        self.alignment = widest if is_aligned else 1

    def record(self, trip: int) -> bytes:
        fields = (self.fields[column] for column in self.offsets)
        return b"".join(field.entries[trip].to_bytes(field.size, "little") for field in fields)

    def read(self, builder: Builder, column: NumberColumn, place: Node, table: Data) -> Node:
        """The column's number, from the record at `place`."""
        if column.is_constant:
            return builder.const(column.type, column.known[0])
        if column in self.derived:
            source, op, operand = self.derived[column]
            value = self.read(builder, source, place, table)
            return (
                builder.ror(value, operand) if op is Op.ROR else builder.binary(op, value, operand)
            )
        size, shift, rest, _ = self.fields[column]
        access = Access(size, True, size <= self.alignment, table=table, taint=PUBLIC)
        offset = builder.const(self.core.size, self.offsets[column])
        value = builder.load(Type(8 * size), place, offset, access)
        value = builder.unary(Op.SHL, widened(builder, value, column.type), shift)
        return builder.binary(Op.XOR if column.type.kind is Kind.WORD else Op.ADD, value, rest)


def widened(builder: Builder, value: Node, type: Type) -> Node:
    is_word = type.kind is Kind.WORD
    return part_of(builder, value, type) if is_word else builder.make(Op.RESIZE, type, [value])


def _narrowest(column: NumberColumn, whole_bytes: bool) -> _PackedColumn:
    known = column.known
    values = [known[0] if value is None else value for value in column.values]
    if column.type.kind is Kind.WORD:
        varying = reduce(or_, (value ^ known[0] for value in known))
        rest = known[0] & ~varying
    else:
        rest = min(known)
        varying = reduce(or_, (value - rest for value in known))
    lowest = (varying & -varying).bit_length() - 1
    shifts = [0, lowest - lowest % 8] + [lowest] * (not whole_bytes or column.type.size <= 2)
    shift = min(shifts, key=lambda each: _bytes_for(varying >> each))
    size = _bytes_for(varying >> shift)
    if not shift and max(known) < 256**size:
        rest = 0
    return _PackedColumn(size, shift, rest, tuple(value - rest >> shift for value in values))


def _bytes_for(number: int) -> int:
    """The fewest, as a power of two."""
    return 1 << ((number.bit_length() + 7) // 8 - 1).bit_length()


def _derive(column: NumberColumn, source: NumberColumn) -> _Derived | None:
    type, pairs = column.type, zip(source.values, column.values, strict=True)
    known = [(a, b) for a, b in pairs if a is not None and b is not None]
    if source.type != type or len(known) < len(column.known):
        return None
    if len(differences := {b - a & type.mask for a, b in known}) == 1:
        return _Derived(source, Op.ADD, differences.pop())
    if type.kind is not Kind.WORD:
        return None
    if len(differences := {a ^ b for a, b in known}) == 1:
        return _Derived(source, Op.XOR, differences.pop())
    for amount in range(1, type.bits):
        if all(ror(a, amount, type.bits) == b for a, b in known):
            return _Derived(source, Op.ROR, amount)
    return None
