"""Cuts machine code into runs: the straight stretches within which instructions may move."""

import itertools
from collections.abc import Callable, Collection
from typing import NamedTuple

from .machine import Block, Instr, Item, Value, operands, results
from .secrecy import keeps_place


class StraightRun(NamedTuple):
    instrs: list[Instr]
    needed_after: Collection[Value]
    bystanders: int = 0  # values that it does not touch, which would like to keep their registers


RunChange = Callable[[StraightRun], list[Instr]]


def change_runs(body: list[Item], change: RunChange, block: Block | None = None) -> None:
    """Replaces each run of `body`, at any depth, by what `change` makes of it."""
    needed: set[Value] = set()
    if block:
        needed.update(block.nexts)
    if block and block.again:  # the next trip reads again what comes from outside
        local = {*block.params, *(value for item in body for value in results(item))}
        needed.update(value for item in body for value in operands(item) if value not in local)
    changed: list[list[Item]] = []
    for items in reversed([list(group) for _, group in itertools.groupby(body, _stays)]):
        read = [value for item in items for value in operands(item)]
        for inner in (item for item in items if isinstance(item, Block)):
            change_runs(inner.body, change, inner)
        instrs = [item for item in items if isinstance(item, Instr) and not _stays(item)]
        changed.append([*change(StraightRun(instrs, needed))] if instrs else items)
        needed.update(read, (use for value in read if value.recipe for use in value.recipe.uses))
    body[:] = [item for items in reversed(changed) for item in items]


def _stays(item: Item) -> bool:
    """Whether nothing may pass it. SIMD code does too, as it has a scheduler of its own."""
    if isinstance(item, Block):
        return True
    form = item.form
    if form.fences or form.clobbers or form.operand_registers or item.mark:
        return True
    return keeps_place(item) or any(value.bank for value in (*item.defs, *item.uses))
