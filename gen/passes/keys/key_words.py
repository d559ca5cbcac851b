"""Lets a loop of rounds pick its words from the key itself, so that no record is stored for a trip.

The offset of a word is counted, or worked out from that of another word, or else left to a table.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ...abi.key_layout import KeyLayout, stored_size
from ...ir.builder import Builder
from ...ir.nodes import Access, Function, Node, Op, Region, Statement, Type, operands
from ...ir.rewriter import Rewriter
from .key_rows import in_rows

_FEWEST_TO_COMPUTE = 12  # trips; a shorter column of a table is smaller than the code to compute it
_LONGEST_ROW = 16  # words; a longer one repeats too many
_SHORT_ROW = 4  # words; so few are loaded together, which frees their pointer

_KeyOffsets = tuple[int, ...]
"""One for each trip."""


class _KeyIndex(NamedTuple):
    """An offset: a `column`, plus `turn` in only the bits of `window`, plus `shift`."""

    column: _KeyOffsets
    shift: int = 0
    turn: int = 0
    window: int = 0
    counts: bool = False  # the column rises evenly, and only its bits in the window matter


def index_key_words(
    function: Function, builder: Builder, layout: KeyLayout, size: Type, index: Type
) -> Function:
    """Load the key words that differ between trips. Their offsets are of the type `index`.

    Operations on columns of constants are left unfolded, so `fetch_early` must come next.
    """
    leaves = [leaf for leaf in dict.fromkeys(operands(function.body)) if _is_key(leaf)]
    picked = [leaf for leaf in leaves if len(leaf.rows) > 1]
    if not picked:
        return function
    words = sorted(dict.fromkeys(row for leaf in leaves for row in leaf.rows), key=key_order)
    offsets = _place_in_rows(picked, words, layout) or _place_singly(picked, words, layout)
    fitting = index if max(map(max, offsets.values())) <= index.mask else size
    return _Indexer(builder, offsets, size, fitting).run(function)


def _place_singly(
    picked: list[Node], words: list[Node], layout: KeyLayout
) -> dict[Node, _KeyOffsets]:
    sizes = {row: stored_size(leaf.rows) for leaf in picked for row in leaf.rows}
    for word in words:
        layout.place(word, sizes.get(word) or stored_size([word]))
    return {
        leaf: tuple(layout.place(row, stored_size(leaf.rows)) for row in leaf.rows)
        for leaf in picked
    }


def _place_in_rows(
    picked: list[Node], words: list[Node], layout: KeyLayout
) -> dict[Node, _KeyOffsets] | None:
    """Repeat a few words, if one offset then serves each trip, where it would take several."""
    number = {word: at for at, word in enumerate(words)}
    columns = {leaf: tuple(number[row] for row in leaf.rows) for leaf in picked}
    shapes = {(len(leaf.rows), stored_size(leaf.rows)) for leaf in picked}
    if len(shapes) > 1 or len(picked) > _LONGEST_ROW:
        return None
    if _is_one_row(_plan(list(columns.values()))) or not (found := in_rows(list(columns.values()))):
        return None
    sequence, positions = found
    array = layout.place_records([tuple(words[at] for at in sequence)])
    return {
        leaf: tuple(array.start + at * array.stride for at in positions[column])
        for leaf, column in columns.items()
    }


def _is_key(leaf: Node) -> bool:
    return leaf.op is Op.EARLY and any(row.op is not Op.CONST for row in leaf.rows)


def key_order(row: Node) -> tuple[int, int]:
    """Sorts words as they lie in the key, and the parts of a word from its lowest."""
    if row.op is Op.SHUFFLE and (pick := row.picks[0]):
        return row.args[pick[0]].serial, pick[1]
    return row.serial, 0


def _windows(column: _KeyOffsets) -> Iterator[int]:
    return ((2 << bit) - 1 for bit in range(max(column).bit_length()))


def _turned(column: _KeyOffsets, turn: int, window: int) -> _KeyOffsets:
    return tuple(at & ~window | at + turn & window for at in column)


def _ways(
    column: _KeyOffsets, known: Sequence[_KeyIndex], tabled: Sequence[_KeyOffsets]
) -> Iterator[_KeyIndex]:
    """The ways to get a column of offsets that need no more of a table, the cheapest first."""
    for index in known:
        values = _values(index)
        if len(shifts := {a - b for a, b in zip(column, values, strict=True)}) == 1:
            yield index._replace(shift=index.shift + shifts.pop())
    lowest, step = min(column), column[1] - column[0]
    for window in _windows(column):
        count = tuple(column[0] - lowest + trip * step for trip in range(len(column)))
        if _values(cycle := _KeyIndex(count, lowest, 0, window, counts=True)) == column:
            yield cycle
    for other in tabled if len(column) >= _FEWEST_TO_COMPUTE else ():
        for window in _windows(column):
            if _turned(other, turn := column[0] - other[0] & window, window) == column:
                yield _KeyIndex(other, 0, turn, window)


def _values(index: _KeyIndex) -> _KeyOffsets:
    if index.counts:
        return tuple((at & index.window) + index.shift for at in index.column)
    return tuple(at + index.shift for at in _turned(index.column, index.turn, index.window))


def _plan(columns: Sequence[_KeyOffsets]) -> dict[_KeyOffsets, _KeyIndex]:
    """Plan a loop's columns, in an order that gives the opposite direction the same table."""
    plans: dict[_KeyOffsets, _KeyIndex] = {}
    tabled: list[_KeyOffsets] = []
    for column in sorted(set(columns), key=lambda each: (min(each, each[::-1]), each)):
        way = next(_ways(column, list(plans.values()), tabled), None)
        plans[column] = way or _KeyIndex(column)
        tabled += [] if way else [column]
    return plans


def _is_one_row(plans: dict[_KeyOffsets, _KeyIndex]) -> bool:
    return len({plan._replace(shift=0) for plan in plans.values()}) == 1


class _Indexer(Rewriter):
    def __init__(
        self, builder: Builder, offsets: dict[Node, _KeyOffsets], size: Type, index: Type
    ) -> None:
        super().__init__(builder)
        self.offsets, self.size, self.index = offsets, size, index
        self.plans: dict[_KeyOffsets, _KeyIndex] = {}
        self.row: list[Node] = []  # the leaves to load as a trip begins
        self.loaded: dict[Node, Node] = {}
        self.fenced_keys: Node | None = None

    def region(self, old: Region) -> None:
        if old.trips and not old.again:
            read = dict.fromkeys([*operands(old.body), *old.nexts])
            leaves = sorted(filter(self.offsets.get, read), key=self.offsets.__getitem__)
            self.plans = _plan([self.offsets[leaf] for leaf in leaves])
            self.row = leaves if _is_one_row(self.plans) and len(leaves) <= _SHORT_ROW else []
        super().region(old)
        self.loaded = {}

    def walk(self, body: Sequence[Statement]) -> None:
        self.loaded |= {leaf: self.image(leaf) for leaf in self.row}
        self.row = []
        super().walk(body)

    def translate(self, node: Node) -> Node:
        if node.op is Op.FENCE and node.args:
            self.fenced_keys = self.image(node.args[0])
        return super().translate(node)

    def image(self, node: Node) -> Node:
        if node not in self.offsets:
            return super().image(node)
        if node in self.loaded:
            return self.loaded[node]
        builder, plan = self.builder, self.plans[self.offsets[node]]
        offset = self.offset(plan)
        if offset.type != self.size:
            offset = builder.append(Op.RESIZE, self.size, [offset], None)
        base = builder.binary(Op.ADD, self.fenced_keys or builder.params[0], offset)
        access = Access(stored_size(node.rows), native=True, taint=node.taint)
        return builder.load(node.type, base, builder.const(self.size, plan.shift), access)

    def offset(self, plan: _KeyIndex) -> Node:
        builder = self.builder
        column = builder.early([builder.const(self.index, at) for at in plan.column])

        def with_constant(op: Op, value: Node, constant: int) -> Node:
            operands = [value, builder.const(self.index, constant)]
            return builder.append(op, self.index, operands, None)

        if not plan.window:
            return column
        if plan.counts:
            return with_constant(Op.AND, column, plan.window)
        high = with_constant(Op.AND, column, ~plan.window)
        low = with_constant(Op.AND, with_constant(Op.ADD, column, plan.turn), plan.window)
        return builder.binary(Op.OR, low, high)
