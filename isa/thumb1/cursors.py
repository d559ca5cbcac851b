"""Lets a pointer walk through the memory that straight code reads and writes.

An offset reaches only 32 entries. A pointer that walks keeps them in reach, and lets one LDM load
neighbouring words.
"""

import itertools
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from ...gen.backend.machine import ALIAS, Form, Instr, Registers, Routine, Value
from ...gen.backend.runs import StraightRun, change_runs
from ...gen.ir.nodes import U32
from . import instructions as t

_KEEPING = 3  # cycles to put aside and fetch a pointer that is needed again
_WIDTH = 4  # of the search: the positions that it keeps after each group
_WORD_LOAD, _WORD_STORE = t.Transfer(False, U32.size), t.Transfer(True, U32.size)

_Adjacent = list[Instr]
"""Loads that one LDM could make, by rising offset, or any one access."""


class _Route(NamedTuple):
    """A way to make the groups so far. It says what the cursor does at the last of them."""

    cycles: int
    position: int  # afterwards
    start: int = 0  # where it goes first
    advances: bool = False  # by LDM or STM
    before: "_Route | None" = None


def walk_pointers(routine: Routine, registers: Registers) -> None:
    longest = len(registers.banks[0]) - 1  # an LDM also needs its base
    change_runs(routine.body, lambda run: _with_cursors(run, longest))


def _with_cursors(run: StraightRun, longest: int) -> list[Instr]:
    groups: dict[Value, list[_Adjacent]] = defaultdict(list)
    ordered: list[Instr] = []
    for base, alike in itertools.groupby(run.instrs, _base):
        stretch = list(alike)
        found = _neighbours(stretch, longest) if base else [stretch]
        ordered += itertools.chain(*found)
        if base:
            groups[base] += found
    readers: dict[Value, list[Instr]] = defaultdict(list)
    for instr in ordered:
        for value in dict.fromkeys(instr.uses):
            readers[value].append(instr)
    changes: dict[Instr, list[Instr]] = {}
    walked = set()
    for base, own in groups.items():
        last, is_kept = readers[base][-1], base in run.needed_after
        walk = _walk(base, own, last if last.form in t.SIGNS and not is_kept else None)
        is_kept = is_kept or len(walk) < len(readers[base])
        if _cycles(list(walk)) - sum(map(_cycles, walk.values())) > _KEEPING * is_kept:
            changes |= walk
            walked.add(base)
    instrs = [each for instr in ordered for each in changes.get(instr, [instr])]
    for instr in instrs:
        instr.reloads = tuple(value for value in instr.reloads if value not in walked)
    return instrs


def _cycles(instrs: list[Instr]) -> int:
    return sum(instr.form.cycles for instr in instrs)


def _base(instr: Instr) -> Value | None:
    return instr.uses[0] if isinstance(instr.form, t.AtOffset) else None


def _transfer(access: Instr) -> t.Transfer:
    assert isinstance(access.form, t.AtOffset)
    return access.form.transfer


def _offset(access: Instr) -> int:
    return int(access.immediates[0])


def _neighbours(accesses: list[Instr], longest: int) -> list[_Adjacent]:
    groups: list[_Adjacent] = []
    for are_words, alike in itertools.groupby(accesses, lambda a: _transfer(a) == _WORD_LOAD):
        following = None
        for access in sorted(alike, key=_offset) if are_words else alike:
            if _offset(access) != following or len(groups[-1]) == longest:
                groups.append([])
            groups[-1].append(access)
            following = _offset(access) + U32.size if are_words else None
    return groups


def _move_form(distance: int) -> Form:
    return (t.short_sum(distance) or t.ADD_LONG) if distance else ALIAS


def _onward(route: _Route, group: _Adjacent) -> Iterator[_Route]:
    """The ways to make one more group: from where the cursor is, or from the group's own start."""
    transfer, first = _transfer(group[0]), _offset(group[0])
    for start in dict.fromkeys((route.position, first)):
        cycles = route.cycles + _move_form(start - route.position).cycles
        if start == first and transfer in (_WORD_LOAD, _WORD_STORE):
            yield _Route(cycles + 1 + len(group), first + U32.size * len(group), start, True, route)
        if start <= first:
            forms = (t.at_offset(transfer, _offset(access) - start) for access in group)
            yield _Route(cycles + sum(form.cycles for form in forms), start, start, False, route)


def _best_route(groups: list[_Adjacent], end: int | None) -> list[_Route]:
    routes = [_Route(0, 0)]
    for group in groups:
        reached: dict[int, _Route] = {}
        longer = (each for route in routes for each in _onward(route, group))
        for route in sorted(longer, key=lambda route: route.cycles):
            reached.setdefault(route.position, route)
        routes = list(reached.values())[:_WIDTH]
    taken = [min(routes, key=lambda route: route.cycles + (end not in (None, route.position)))]
    while before := taken[-1].before:
        taken.append(before)
    return taken[-2::-1]


def _walk(base: Value, groups: list[_Adjacent], step: Instr | None) -> dict[Instr, list[Instr]]:
    """What would replace each access, and the `step` that adds a constant to the base."""
    end = t.SIGNS[step.form] * step.immediates[0] if step else None
    cursor, changes = _MovingBase(base), dict[Instr, list[Instr]]()
    for group, route in zip(groups, _best_route(groups, end), strict=True):
        made = [cursor.move(route.start, group[0])] if route.start != cursor.position else []
        made += [cursor.advance(group)] if route.advances else map(cursor.access, group)
        changes |= {access: [] for access in group} | {group[0]: made}
    if step and end is not None:
        changes[step] = [cursor.move(end, step)]
        changes[step][0].defs[0] = step.defs[0]
    return changes


class _MovingBase:
    def __init__(self, base: Value) -> None:
        self.value, self.position = base, 0

    def renew(self, position: int) -> Value:
        self.value, self.position = Value(self.value.role), position
        return self.value

    def move(self, to: int, near: Instr) -> Instr:
        distance, source = to - self.position, self.value
        form, defs = _move_form(distance), [self.renew(to)]
        if form is t.ADD_LONG:
            return Instr(form, [*defs, Value()], [source], (distance & U32.mask,), near.label)
        return Instr(form, defs, [source], (abs(distance),) if distance else (), near.label)

    def access(self, old: Instr) -> Instr:
        transfer, offset = _transfer(old), _offset(old) - self.position
        form, uses = t.at_offset(transfer, offset), [self.value, *old.uses[1:]]
        defs = [Value()] * form.early if transfer.stores else old.defs
        return replace(old, form=form, defs=defs, uses=uses, immediates=(offset,))

    def advance(self, group: _Adjacent) -> Instr:
        uses, stores = [self.value, *group[0].uses[1:]], _transfer(group[0]).stores
        loaded = [] if stores else [load.defs[0] for load in group]
        return replace(
            group[0],
            form=t.STORE_ADVANCING if stores else t.LOAD_MULTIPLE[len(group)],
            defs=[self.renew(self.position + U32.size * len(group)), *loaded],
            uses=uses,
            immediates=(),
            reloads=tuple(value for access in group for value in access.reloads),
            evicts=tuple(value for access in group for value in access.evicts),
        )
