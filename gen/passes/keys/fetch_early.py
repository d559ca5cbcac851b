"""Replaces EARLY leaves with loads, and gives rolled loops their counters.

Round keys come from the key structure, which is the function's first param unless a FENCE names
another. Constants that differ between trips are counted where they rise evenly, and read from a
table where they do not.
"""

import itertools
from collections.abc import Sequence
from typing import NamedTuple

from ...abi.key_layout import KeyLayout, is_signed, stored_size
from ...ir.builder import Builder
from ...ir.nodes import (
    Access,
    Condition,
    Data,
    Function,
    Node,
    Op,
    Origin,
    Region,
    Relation,
    Type,
    nodes,
    regions,
)
from ...ir.rewriter import Rewriter

_SHORT_CONSTANTS = 256  # below this, a comparison needs no register


def fetch_early(
    function: Function,
    layout: KeyLayout,
    address: Type,
    size: Type,
    counter: Type | None = None,
    counts_by_constants: bool = False,
) -> Function:
    """Load each EARLY leaf. Loops count in the type `counter` if their trips fit in it.

    With `counts_by_constants`, a loop whose round constant rises evenly needs no other counter.
    """
    return Fetcher(layout, address, size, counter or size, counts_by_constants).run(function)


class _Cursor(NamedTuple):
    """A value that a loop advances."""

    init: Node
    step: int


def _varies(node: Node) -> bool:
    return node.op is Op.EARLY and len(node.rows) > 1


def _constants(leaf: Node) -> list[int] | None:
    rows = leaf.rows
    return [row.value for row in rows] if all(row.op is Op.CONST for row in rows) else None


def _even_step(leaf: Node) -> int | None:
    values = _constants(leaf) or []
    steps = {b - a & leaf.type.mask for a, b in itertools.pairwise(values)}
    return steps.pop() if len(steps) == 1 else None


def _cycle(columns: Sequence[tuple[Node, ...]]) -> int:
    """The period of the round keys if it is a power of two, and otherwise all the trips."""
    trips, period = len(columns[0]), 2
    while period <= trips // 2:
        if all(column[period:] == column[:-period] for column in columns):
            return period
        period *= 2
    return trips


class Fetcher(Rewriter):
    """Loads round keys from the key structure. A subclass may find them elsewhere."""

    def __init__(
        self, layout: KeyLayout, address: Type, size: Type, counter: Type, counts_by_constants: bool
    ) -> None:
        super().__init__(Builder())
        self.layout, self.address, self.size, self.counter = layout, address, size, counter
        self.counts_by_constants = counts_by_constants
        self.cursors: dict[object, _Cursor] = {}
        self.current: dict[object, Node] = {}
        self.fields: dict[Node, tuple[object, int]] = {}  # for each leaf, a cursor and an offset
        # Where a loop left the key's cursor. Going on from there frees the structure's pointer.
        self.keys_end: tuple[Node, int] | None = None
        self.keys_start = 0
        self.fenced_keys: Node | None = None
        self.wrap = 0  # if not 0, the key's cursor is an offset modulo this

    @property
    def keys(self) -> Node:
        return self.fenced_keys or self.builder.params[0]

    @property
    def keys_table(self) -> Data | None:
        """The table at `keys`, if they lie in another address space."""
        return None

    def image(self, node: Node) -> Node:
        if node.op is not Op.EARLY:
            return super().image(node)
        builder, size = self.builder, stored_size(node.rows)
        cursor: object = None
        if not _varies(node):
            base, offset = self.keys, self.layout.place(node.rows[0], size)
            if self.keys_end and offset >= self.keys_end[1]:
                base, offset = self.keys_end[0], offset - self.keys_end[1]
        else:
            cursor, offset = self.fields[node]
            base = self.current[cursor]
            if _even_step(node) is not None:
                return builder.binary(Op.ADD, base, offset)
            if cursor == "key" and self.wrap:
                wrapped = builder.binary(Op.AND, base, self.wrap - 1)
                base = builder.binary(Op.ADD, self.keys, wrapped)
        table = cursor if isinstance(cursor, Data) else self.keys_table
        access = Access(size, True, True, is_signed(node.rows), table, taint=node.taint)
        return builder.load(node.type, base, builder.const(self.size, offset), access)

    def translate(self, node: Node) -> Node:
        if node.op is Op.FENCE and node.args:
            self.fenced_keys, self.keys_end = self.image(node.args[0]), None
            return self.builder.make(Op.FENCE, node.type, [])
        if node not in self.fields:
            return super().translate(node)
        cursor, offset = self.fields[node]  # an access that walks through memory
        args = [self.current[cursor], self.builder.const(self.size, offset)]
        return self.builder.copy(node, args + self.all(node.args[2:]))

    def all(self, old: Sequence[Node]) -> list[Node]:
        return [self.image(node) for node in old]

    def region(self, old: Region) -> None:
        if old.trips is None or old.again:  # it needs no counter
            outside = self.keys_end
            super().region(old)
            self.keys_end = outside
            return
        builder = self.builder
        self.plan(old)
        counter, end = self.plan_counter(old.trips)
        inits = self.all(old.inits) + [cursor.init for cursor in self.cursors.values()]
        ones = [p.ones for p in old.params] + [c.init.type.mask for c in self.cursors.values()]
        new = builder.open(inits, ones)
        self.images.update(zip(old.params, new.params, strict=False))
        self.current = dict(zip(self.cursors, new.params[len(old.params) :], strict=True))
        self.walk(old.body)
        nexts = self.all(old.nexts)
        builder.origin = Origin()
        for cursor, (_, step) in zip(self.current.values(), self.cursors.values(), strict=True):
            type = self.size if cursor.type == self.address else cursor.type
            nexts.append(builder.binary(Op.ADD, cursor, builder.const(type, step)))
        again = Condition(self.current[counter], Relation.NE, end)
        results = builder.close(new, nexts, again=again, trips=old.trips)
        self.images.update(zip(old.results, results, strict=False))
        if "key" in self.cursors and not self.wrap:
            ends = dict(zip(self.cursors, results[len(old.params) :], strict=True))
            self.keys_end = ends["key"], self.keys_start + old.trips * self.cursors["key"].step

    def plan(self, loop: Region) -> None:
        self.cursors, self.fields, self.wrap = {}, {}, 0
        used = [value for inner in regions(loop.body) for value in inner.args]
        for node in nodes(loop.body):
            walks = node.op in (Op.LOAD, Op.STORE) and _varies(node.args[1])
            if walks and (step := _even_step(node.args[1])) is not None:
                base = self.image(node.args[0])
                self.cursors.setdefault((base, step), _Cursor(base, step))
                self.fields[node] = (base, step), node.args[1].rows[0].value
                used += node.args[2:]
            else:
                used += node.args
        keys: list[Node] = []
        tabled: list[Node] = []
        for leaf in dict.fromkeys(filter(_varies, used + loop.nexts)):
            if (step := _even_step(leaf)) is not None:
                name, first = (leaf.type, step), leaf.rows[0].value
                self.cursors.setdefault(name, _Cursor(self.builder.const(leaf.type, first), step))
                self.fields[leaf] = name, first - self.cursors[name].init.value
            else:
                (tabled if _constants(leaf) else keys).append(leaf)
        if keys:
            self.plan_keys(keys)
        for size in sorted({stored_size(leaf.rows) for leaf in tabled}):
            self.plan_table([leaf for leaf in tabled if stored_size(leaf.rows) == size], size)

    def plan_counter(self, trips: int) -> tuple[object, Node]:
        """The cursor that ends the loop, and its last value."""
        for name, (init, step) in self.cursors.items() if self.counts_by_constants else ():
            if name == (self.counter, step):  # a round constant
                values = [init.value + trip * step & init.type.mask for trip in range(1, trips + 1)]
                if values[-1] < _SHORT_CONSTANTS and values[-1] not in values[:-1]:
                    return name, self.builder.const(init.type, values[-1])
        type = self.counter if trips <= self.counter.mask else self.size
        self.cursors["count"] = _Cursor(self.builder.const(type, trips), -1)
        return "count", self.builder.const(type, 0)

    def plan_keys(self, leaves: list[Node]) -> None:
        builder, columns = self.builder, [leaf.rows for leaf in leaves]
        period, sizes = _cycle(columns), {stored_size(column) for column in columns}
        if period < len(columns[0]) and len(sizes) == 1 and len(columns).bit_count() == 1:
            records = self.layout.place_records([column[:period] for column in columns])
            self.wrap = period * abs(records.stride)
            start = min(records.start, records.start + (period - 1) * records.stride)
            init = builder.const(self.size, records.start - start)
        else:
            records = self.layout.place_records(columns)
            skip, self.keys_start = builder.const(self.size, records.start), records.start
            init, start = builder.binary(Op.ADD, self.keys, skip), 0
        self.cursors["key"] = _Cursor(init, records.stride)
        for leaf, field in zip(leaves, records.fields, strict=True):
            self.fields[leaf] = "key", start + field

    def plan_table(self, leaves: list[Node], size: int) -> None:
        records = zip(*(leaf.rows for leaf in leaves), strict=True)
        table = Data(8 * size, tuple(row.value for record in records for row in record))
        start = self.builder.leaf(Op.TABLE, self.address, table)
        self.cursors[table] = _Cursor(start, size * len(leaves))
        for at, leaf in enumerate(leaves):
            self.fields[leaf] = table, at * size
