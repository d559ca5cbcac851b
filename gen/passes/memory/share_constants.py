"""Reads the round constants of both directions from one table, which the second walks backwards."""

import itertools
from collections.abc import Sequence
from typing import NamedTuple

from ...abi.key_layout import stored_size
from ...ir.builder import Builder
from ...ir.nodes import Access, Data, Function, Node, Op, Region, Statement, Type, nodes, operands
from ...ir.rewriter import Rewriter
from ...ir.taint import PUBLIC

# Entries. So few are read together if the pointer goes back or must make way for look-ups.
_SHORT_RECORD = 6

_ConstantColumn = tuple[int, ...]
ConstantTables = dict[int, list[list[_ConstantColumn]]]
"""The tables of a module so far, each as its columns, by the size of an entry."""


class _TableWalk(NamedTuple):
    """How a loop reads a table: the record of its first trip, and the way that it goes on."""

    table: list[_ConstantColumn]
    first: int
    way: int

    def columns(self, trips: int) -> list[_ConstantColumn]:
        return [column[self.first :: self.way][:trips] for column in self.table]


def share_constants(
    function: Function, builder: Builder, tables: ConstantTables, address: Type, size: Type
) -> Function:
    """Load the constants that neither stay the same nor rise evenly. `fetch_early` comes next."""
    return _Sharer(builder, tables, address, size).run(function)


def _column(leaf: Node) -> _ConstantColumn:
    return tuple(row.value for row in leaf.rows)


def _needs_table(leaf: Node) -> bool:
    if leaf.op is not Op.EARLY or any(row.op is not Op.CONST for row in leaf.rows):
        return False
    return len({b - a & leaf.type.mask for a, b in itertools.pairwise(_column(leaf))}) > 1


def _find_walk(columns: list[_ConstantColumn], tables: list[list[_ConstantColumn]]) -> _TableWalk:
    """A walk through one of the tables that gives these columns. It adds one if there is none."""
    for table in (table for table in tables if len(table) == len(columns)):
        for way, first in itertools.product((1, -1), range(len(table[0]))):
            if set((walk := _TableWalk(table, first, way)).columns(len(columns[0]))) == set(
                columns
            ):
                return walk
    tables.append(columns)
    return _TableWalk(columns, 0, 1)


class _Sharer(Rewriter):
    def __init__(self, builder: Builder, tables: ConstantTables, address: Type, size: Type) -> None:
        super().__init__(builder)
        self.tables, self.address, self.size = tables, address, size
        self.reads: dict[Node, tuple[Node, Node, Access]] = {}  # a base, offsets and an access
        self.together: list[Node] = []  # the leaves to read as a trip begins
        self.read: dict[Node, Node] = {}
        self.looks_up = False

    def region(self, old: Region) -> None:
        if old.trips and not old.again and all(n.op is not Op.STORE for n in nodes(old.body)):
            self.looks_up = any(node.op is Op.LOOKUP for node in nodes(old.body))
            leaves = list(filter(_needs_table, dict.fromkeys([*operands(old.body), *old.nexts])))
            for entry in sorted({stored_size(leaf.rows) for leaf in leaves}):
                alike = [leaf for leaf in leaves if stored_size(leaf.rows) == entry]
                self.plan(alike, entry, old.trips)
        super().region(old)
        self.reads, self.read = {}, {}

    def plan(self, leaves: Sequence[Node], entry: int, trips: int) -> None:
        builder, columns = self.builder, list(dict.fromkeys(map(_column, leaves)))
        walk = _find_walk(columns, self.tables.setdefault(entry, []))
        table = Data(8 * entry, tuple(itertools.chain(*zip(*walk.table, strict=True))))
        stride, way, order = entry * len(columns), walk.way, walk.columns(trips)
        start = builder.const(self.size, stride * walk.first)
        base = builder.binary(Op.ADD, builder.leaf(Op.TABLE, self.address, table), start)
        is_short = len(columns) <= _SHORT_RECORD and (way < 0 or self.looks_up)
        access = Access(entry, stable=not is_short, native=True, table=table, taint=PUBLIC)
        fields = {leaf: entry * order.index(_column(leaf)) for leaf in leaves}
        for leaf, field in fields.items():
            offsets = [builder.const(self.size, field + way * stride * at) for at in range(trips)]
            self.reads[leaf] = base, builder.early(offsets), access
        self.together += sorted(leaves, key=fields.__getitem__) if is_short else []

    def walk(self, body: Sequence[Statement]) -> None:
        self.read |= {leaf: self.image(leaf) for leaf in self.together}
        self.together = []
        super().walk(body)

    def image(self, node: Node) -> Node:
        if node not in self.reads:
            return super().image(node)
        return self.read.get(node) or self.builder.load(node.type, *self.reads[node])
