"""Accesses that test their address, and go byte by byte if it is misaligned.

Neighbours share one test.
"""

from collections.abc import Callable
from dataclasses import dataclass

from ..ir.nodes import Op
from .machine import Block, Form, Instr, Item, Registers

_MOST = 8  # accesses in a group, which bounds the registers that it holds
_OTHER_REGISTERS = 3  # the base, the scratch register, and one to spare


@dataclass(frozen=True, eq=False, kw_only=True)
class AnyAlignment(Form):
    """A group of accesses that works at any alignment.

    They go through one base, at the immediates' offsets. The last result is scratch.
    """

    stores: bool
    size: int
    for_offsets: Callable[[tuple[int, ...]], "AnyAlignment"]  # the form of such a group


def group_accesses(body: list[Item], registers: Registers) -> None:
    """Merges accesses, so that one test of alignment serves several.

    A load joins the group before it, and a group of stores waits for the next store.
    """
    most = min(_MOST, len(registers.banks[0]) - _OTHER_REGISTERS)
    merged: list[Item] = []
    group: Instr | None = None
    for item in body:
        if isinstance(item, Block):
            group_accesses(item.body, registers)
            group = None
        elif isinstance(item.form, AnyAlignment):
            if group and len(group.immediates) < most and _belongs(item, group):
                group.defs[-1:] = item.defs
                group.uses += item.uses[1:]
                group.immediates += item.immediates
                group.form = item.form.for_offsets(group.immediates)
                if not item.form.stores:
                    continue
                merged.remove(item := group)
            group = item
        elif item.form.pinned or _reads_buffer(item):
            group = None
        merged.append(item)
    body[:] = merged


def _belongs(access: Instr, group: Instr) -> bool:
    own, theirs = access.form, group.form
    assert isinstance(own, AnyAlignment)
    assert isinstance(theirs, AnyAlignment)
    is_alike = (own.stores, own.size) == (theirs.stores, theirs.size)
    distance = access.immediates[0] - group.immediates[0]
    return is_alike and access.uses[0] is group.uses[0] and not distance % own.size


def _reads_buffer(instr: Instr) -> bool:
    """Whether it loads what a store may have written."""
    made = (value.node for value in instr.defs if value.node)
    return any(node.op is Op.LOAD and not node.access.stable for node in made)
