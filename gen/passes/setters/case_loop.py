"""A loop that runs cases in the order that a table gives, each with its own numbers."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

from ...ir.builder import Builder
from ...ir.nodes import BYTE, Access, Condition, Data, Node, Op, Relation
from ...ir.taint import PUBLIC
from .costs import CoreTraits
from .records import NumberColumn, RecordLayout, widened

NumberReader = Callable[[NumberColumn], Node]
MOST_CASES = BYTE.mask


class LoopCase(NamedTuple):
    """Some code, and the numbers that it reads. A column has one for each turn of the case."""

    write: Callable[[NumberReader], None]
    columns: Sequence[NumberColumn] = ()


def run_cases(
    builder: Builder, core: CoreTraits, cases: Sequence[LoopCase], turns: Sequence[int]
) -> None:
    """Each turn has a record, which ends with the tag of the next turn's case, or 0 for none."""
    layouts = [RecordLayout(case.columns, core, may_align=False) for case in cases]
    table, register = _table(layouts, turns), core.features.register
    start = builder.leaf(Op.TABLE, core.address, table), builder.const(register, turns[0] + 1)
    loop = builder.open(start)
    state = loop.params
    for own_tag, (case, layout) in enumerate(zip(cases, layouts, strict=True), 1):
        branch = builder.open(state)
        place, tag = branch.params
        case.write(partial(layout.read, builder, place=place, table=table))
        access = Access(1, stable=True, native=True, table=table, taint=PUBLIC)
        next_tag = builder.load(BYTE, place, builder.const(core.size, layout.size), access)
        next_place = builder.binary(Op.ADD, place, builder.const(core.size, layout.size + 1))
        is_its_turn = Condition(tag, Relation.EQ, builder.const(register, own_tag))
        nexts = next_place, widened(builder, next_tag, register)
        state = builder.close(branch, nexts, enter=is_its_turn)
    goes_on = Condition(loop.params[1], Relation.NE, builder.const(register, 0))
    builder.close(loop, state, again=goes_on)


def _table(layouts: Sequence[RecordLayout], turns: Sequence[int]) -> Data:
    contents, taken = bytearray(), Counter[int]()
    for case, following in zip(turns, [*turns[1:], -1], strict=True):
        contents += layouts[case].record(taken[case]) + bytes([following + 1])
        taken[case] += 1
    return Data(BYTE.bits, tuple(contents))
