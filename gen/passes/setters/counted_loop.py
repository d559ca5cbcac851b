"""A loop with a fixed number of trips, and the numbers and addresses that differ between them."""

import itertools
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache, reduce
from operator import or_
from typing import NamedTuple

from ...ir.builder import Builder
from ...ir.nodes import BYTE, Condition, Data, Kind, Node, Op, Relation, Type
from .costs import CoreTraits
from .records import NumberColumn, RecordLayout, widened

_FEWEST_TO_CARRY = 8  # bytes of a table, for which a register is worth holding
_LATEST_COUNT = 4  # a count of rounds starts below this


class AccessWalk(NamedTuple):
    """The place of one access in each trip."""

    base: Node
    offsets: NumberColumn


class _Progression(NamedTuple):
    """Numbers that rise evenly."""

    first: int
    step: int


def _progression(column: NumberColumn) -> _Progression | None:
    known = [(trip, value) for trip, value in enumerate(column.values) if value is not None]
    if column.is_constant:
        return None
    (start, low), (end, high), mask = known[0], known[1], column.type.mask
    step = (high - low) // (end - start)
    first = low - start * step
    is_even = all(value == first + trip * step & mask for trip, value in known)
    return _Progression(first, step) if is_even else None


class _CountBits(NamedTuple):
    """Numbers that are some bits of a count from `first`: (count >> down & mask) << up."""

    first: int
    down: int
    mask: int
    up: int


@lru_cache(maxsize=256)
def _count_bits(column: NumberColumn) -> _CountBits | None:
    """As when a description spreads the number of the round over two words."""
    known = [(trip, value) for trip, value in enumerate(column.values) if value is not None]
    ones = reduce(or_, column.known)
    fits = _FEWEST_TO_CARRY <= len(column.values) <= BYTE.mask - _LATEST_COUNT
    if column.is_constant or column.type.kind is not Kind.WORD or not fits:
        return None
    up = (ones & -ones).bit_length() - 1
    for first, down in itertools.product(range(_LATEST_COUNT), range(BYTE.bits)):
        if all(first + trip >> down & ones >> up == value >> up for trip, value in known):
            return _CountBits(first, down, ones >> up, up)
    return None


def _settles(column: NumberColumn) -> bool:
    """Whether only its first number differs."""
    is_long = len(column.values) >= _FEWEST_TO_CARRY
    return is_long and column._replace(values=column.values[1:]).is_constant


class CountedLoop:
    """Opens the loop. Numbers that rise evenly are counted, and the others come from a table."""

    def __init__(
        self,
        builder: Builder,
        core: CoreTraits,
        trips: int,
        inits: Sequence[Node],
        columns: Sequence[NumberColumn],
        walks: Sequence[AccessWalk],
    ) -> None:
        self.builder, self.core, self.trips = builder, core, trips
        self.short = core.features.register
        self.starts: dict[object, Node] = {}
        self.steps: dict[object, int] = {}
        self.firsts: dict[object, int] = {}  # of the column whose number a cursor holds
        uneven = [walk.offsets for walk in walks if not _progression(walk.offsets)]
        tabled = [each for each in (*columns, *uneven) if not self._is_carried(each)]
        self._plan_walks(walks)
        self.layout = RecordLayout(tabled, core)
        contents = b"".join(map(self.layout.record, range(trips)))
        self.table = Data(BYTE.bits, tuple(contents), self.layout.alignment)
        if contents:
            self._add("table", builder.leaf(Op.TABLE, core.address, self.table), self.layout.size)
        counter = BYTE if core.in_bytes and trips <= BYTE.mask else core.size
        self._add("left", builder.const(counter, trips), -1)
        self.region = builder.open([*inits, *self.starts.values()])
        self.params = self.region.params[: len(inits)]
        self.cursors = dict(zip(self.starts, self.region.params[len(inits) :], strict=True))

    def _add(self, name: object, start: Node, step: int, first: int = 0) -> None:
        if name not in self.starts:
            self.starts[name], self.steps[name], self.firsts[name] = start, step, first

    def _is_carried(self, column: NumberColumn) -> bool:
        type = column.type
        if line := _progression(column):
            type = self._counting_type(column)
            self._add(
                (type, line.step), self.builder.const(type, line.first), line.step, line.first
            )
        elif bits := _count_bits(column):
            self._add((self.short, 1), self.builder.const(self.short, bits.first), 1, bits.first)
        elif not column.is_constant and _settles(column):
            self.starts[column] = self.builder.const(type, column.known[0])
        else:
            return False
        return True

    def _counting_type(self, column: NumberColumn) -> Type:
        is_short = column.type.size > self.short.size and max(column.known) <= self.short.mask
        return self.short if is_short and column.type.kind is Kind.WORD else column.type

    def _plan_walks(self, walks: Sequence[AccessWalk]) -> None:
        """Accesses that move alike share a pointer, which starts at the lowest of them."""
        lines = [(line, walk.base) for walk in walks if (line := _progression(walk.offsets))]
        for (first, step), base in sorted(lines, key=lambda each: each[0]):
            start = self.builder.binary(Op.ADD, base, self._size(first))
            self._add((base, step), start, step, first)

    def _size(self, number: int) -> Node:
        return self.builder.const(self.core.size, number)

    def number(self, column: NumberColumn) -> Node:
        """The column's number in this trip."""
        if line := _progression(column):
            name = self._counting_type(column), line.step
            count = self.builder.binary(Op.ADD, self.cursors[name], line.first - self.firsts[name])
            return count if count.type == column.type else widened(self.builder, count, column.type)
        if bits := _count_bits(column):
            return self._bits_of_count(bits, column.type)
        if column in self.cursors:
            return self.cursors[column]
        place = self.cursors.get("table") or self.cursors["left"]  # a constant reads nothing
        return self.layout.read(self.builder, column, place, self.table)

    def _bits_of_count(self, bits: _CountBits, type: Type) -> Node:
        builder, name = self.builder, (self.short, 1)
        count = builder.binary(Op.ADD, self.cursors[name], bits.first - self.firsts[name])
        field = builder.binary(Op.AND, builder.unary(Op.SHR, count, bits.down), bits.mask)
        return builder.unary(Op.SHL, widened(builder, field, type), bits.up)

    def place(self, walk: AccessWalk) -> tuple[Node, Node]:
        """The base and the offset of an access in this trip."""
        if line := _progression(walk.offsets):
            name = walk.base, line.step
            return self.cursors[name], self._size(line.first - self.firsts[name])
        return walk.base, self.number(walk.offsets)

    @contextmanager
    def only_in(self, trips: range) -> Iterator[None]:
        """Run what is made within in these trips alone. It must give no value."""
        left, tests = self.cursors["left"], []
        if trips.start:
            tests.append((Relation.LT, self.trips - trips.start + 1))
        if trips.stop < self.trips:
            tests.append((Relation.GE, self.trips - trips.stop + 1))
        regions = [self.builder.open([]) for _ in tests]
        yield
        for region, (relation, bound) in zip(reversed(regions), tests, strict=True):
            test = Condition(left, relation, self.builder.const(left.type, bound))
            self.builder.close(region, [], enter=test)

    def close(self, nexts: Sequence[Node]) -> list[Node]:
        builder, left, ends = self.builder, self.cursors["left"], list(nexts)
        for name, cursor in self.cursors.items():
            if isinstance(name, NumberColumn):
                ends.append(builder.const(name.type, name.known[-1]))
            else:
                type = self.core.size if cursor.type.kind is Kind.ADDRESS else cursor.type
                ends.append(builder.binary(Op.ADD, cursor, builder.const(type, self.steps[name])))
        again = Condition(left, Relation.NE, builder.const(left.type, 0))
        results = builder.close(self.region, ends, again=again, trips=self.trips)
        self.cursors = dict(zip(self.cursors, results[len(nexts) :], strict=True))
        return results[: len(nexts)]

    def place_after(self, base: Node, step: int, offset: int) -> tuple[Node, Node]:
        """An address, from where a walk has ended. The base then needs no register of its own."""
        end = self.firsts[base, step] + self.trips * step
        return self.cursors[base, step], self._size(offset - end)
