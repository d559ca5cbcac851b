"""Gives a function's tables their memory and alignment, and merges those that share an address."""

from collections.abc import Iterator, Sequence

from ...ir.nodes import Data, Function, Node, Op, nodes, operands
from ...target.features import TableRules

_PAGE = 256
_HALF_A_BANK = 0x8000  # within a shorter table, an address's top bit tells its bank
_CHEAP_PADDING = 32  # bytes; about the code that it takes to choose a bank at each read


def place_tables(function: Function, rules: TableRules, in_flash: bool) -> Function:
    """Place the tables. `in_flash` is for those that a secret indexes: the others always are."""
    users = list(dict.fromkeys(_users(function)))
    indexed = {node.table for node in users if node.op is Op.LOOKUP}
    walked = {node.table for node in users if node.op is Op.TABLE} - indexed
    in_order = (node.table for node in users if node.op is not Op.LOAD)  # it breaks any ties
    placed = {table: table for table in sorted(in_order, key=_large_first)}
    if rules.paged:
        for table in placed:
            alignment = min(_power_of_two(table.size), _PAGE) if table in indexed else 0
            is_in_flash = in_flash or table in walked
            placed[table] = table._replace(alignment=alignment, in_flash=is_in_flash)
    if rules.far and (flash := [table for table in placed if placed[table].in_flash]):
        ordered = sorted(flash, key=lambda table: table in walked)
        placed.update(zip(ordered, _in_banks([placed[table] for table in ordered]), strict=True))
    waiting = sorted(indexed, key=_large_first)[::-1] if rules.reach else []
    while waiting:
        sizes = [table.size + -table.size % 4 for table in waiting]
        count = sum(sum(sizes[:at]) < rules.reach for at in range(len(sizes)))
        near, waiting = waiting[:count], waiting[count:]
        if len(near) > 1:
            placed.update(zip(near, _merge(near), strict=True))
    for node in users:
        if node.op is Op.LOAD:
            assert node.access.table
            node.attr = node.access._replace(table=placed[node.access.table])
        else:
            node.attr = placed[node.table]
    return function


def _in_banks(tables: Sequence[Data]) -> list[Data]:
    """Align the tables as one, so that a function chooses their bank once, if that pads little.

    Otherwise they lie apart, and those that are only walked, which have no alignment, may straddle
    two banks. Look-ups switch often between their tables, so several are worth a further page.
    """
    indexed = sum(bool(table.alignment) for table in tables)
    merged = _merge(tables, banked=True, walked=indexed < len(tables))
    extra = _padded_size([merged[0].home]) - _padded_size(tables)
    is_cheap = extra <= (_PAGE if indexed > 1 else _CHEAP_PADDING)
    return merged if is_cheap or not all(map(_may_lie_anywhere, tables)) else list(tables)


def _may_lie_anywhere(table: Data) -> bool:
    """Whether code can tell the bank of each entry: it is in one page, or it is a short walk."""
    return table.size <= (_PAGE if table.alignment else _HALF_A_BANK)


def _padded_size(tables: Sequence[Data]) -> int:
    sizes = (table.size + -table.size % (table.alignment or 1) for table in tables)
    return sum(sizes) + max(table.alignment for table in tables)


def _users(function: Function) -> Iterator[Node]:
    for node in nodes(function.body):
        if node.op is Op.LOOKUP or (node.op is Op.LOAD and node.access.table):
            yield node
    yield from (node for node in operands(function.body) if node.op is Op.TABLE)


def _large_first(table: Data) -> tuple[int, tuple[int, ...]]:
    return -table.size, table.values


def _power_of_two(least: int) -> int:
    return 1 << (least - 1).bit_length()


def _merge(tables: Sequence[Data], banked: bool = False, walked: bool = False) -> list[Data]:
    """Put the tables in one. A walk ends one past its table, which must be in the same bank."""
    contents, offsets = bytearray(), []
    alignments = [table.alignment or table.bits // 8 for table in tables]
    for table, alignment in zip(tables, alignments, strict=True):
        contents += bytes(-len(contents) % alignment)
        offsets.append(len(contents))
        contents += table.contents
    alignment = _power_of_two(len(contents) + walked) if banked else max(alignments)
    placed = list(zip(tables, offsets, strict=True))
    keyed = tuple(each._replace(offset=at + each.offset) for t, at in placed for each in t.keyed)
    home = Data(8, tuple(contents), alignment, tables[0].in_flash, keyed=keyed)
    return [t._replace(within=home, offset=at) for t, at in placed]
