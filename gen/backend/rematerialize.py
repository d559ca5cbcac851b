"""The scheduler's second half: places the values that can be made afresh anywhere.

Those are round keys, constants and addresses. Each use could have its own load. While registers
last, near uses share one, loads gather into groups that pipeline, and loops keep values throughout.
Position t is the moment just before a body's item t.
"""

import itertools
import math
import operator
from collections import defaultdict
from dataclasses import dataclass, replace
from typing import NamedTuple

from .machine import Block, Instr, Item, Registers, Routine, Value, operands, results

_NEAR = 32  # uses this close share a load, even at the cost of smaller groups
_IDLE = 24  # a value unused during so many loads is worth spilling, to make their groups larger
_UNKNOWN_TRIPS = 16


class _Bank(NamedTuple):
    number: int
    size: int


@dataclass(eq=False)
class _Stay:
    """One making of a floating value, and the uses that it serves."""

    value: Value
    recipe: Instr
    start: int
    uses: list[int]


def place_floating(routine: Routine, registers: Registers) -> None:
    """The first bank comes last: the others' recipes read its pointers."""
    for bank, members in reversed(list(enumerate(registers.banks))):
        _Placer(
            routine.body, None, _Bank(bank, len(members) - registers.slack * (not bank)), 1
        ).place()


def _is_barrier(item: Item) -> bool:
    return isinstance(item, Block) or bool(item.form.clobbers) or item.form.fences


def _direct_operands(item: Item) -> list[list[Value]]:
    if isinstance(item, Instr):
        return [item.uses]
    return [item.inits, *(branch.uses for branch in item.branches)]


class _Placer:
    def __init__(self, body: list[Item], block: Block | None, bank: _Bank, weight: int) -> None:
        flattened: list[Item] = []
        for item in body:
            if isinstance(item, Block):
                trips = item.trips or (_UNKNOWN_TRIPS if item.again else 1)
                flattened += _Placer(item.body, item, bank, weight * trips).place()
            flattened.append(item)
        body[:] = flattened
        self.body, self.bank, self.weight = body, bank.number, weight
        self.loops = bool(block and block.again)
        self.params = block.params if block else []
        self.operands = [*map(_direct_operands, body), [block.nexts if block else []]]
        self.local = {*self.params, *(value for item in body for value in results(item))}
        self.barriers = [0, *itertools.accumulate(map(_is_barrier, body))]  # before each position
        self.stays: dict[Value, list[_Stay]] = defaultdict(list)
        self.spare = [bank.size] * len(self.operands)  # registers that nothing occupies
        self.idle = [0] * len(self.operands)  # those that idle values occupy

    def place(self) -> list[Instr]:
        """Returns the instructions that belong before the loop."""
        self.survey()
        self.share(_NEAR, may_spill=True)
        self.group_loads()
        open_loop = self.loops and not self.crosses_barrier(0, len(self.body))
        outside = self.keep_throughout() if open_loop else []
        self.share(len(self.body), may_spill=False)
        before: dict[int, list[Instr]] = defaultdict(list)
        for stay in self.in_order():
            before[stay.start].append(self.make(stay))
        for made in before.values():
            made.sort(key=lambda instr: instr.form.loads)
        placed = [each for at, item in enumerate(self.body) for each in (*before[at], item)]
        self.body[:] = placed + before[len(self.body)]
        return [self.make(stay) for stay in outside]

    def survey(self) -> None:
        end = len(self.body)
        touches: dict[Value, list[int]] = defaultdict(list, {p: [-1] for p in self.params})
        for at, groups in enumerate(self.operands):
            for value in dict.fromkeys(itertools.chain(*groups)):
                if value.recipe and value.bank == self.bank:
                    self.stays[value].append(_Stay(value, value.recipe, at, [at]))
                    self.spare[at] -= 1
                for needed in value.recipe.uses if value.recipe else [value]:
                    touches[needed].append(at)
            if at < end:
                item = self.body[at]
                inner = operands(item) if isinstance(item, Block) else ()
                for value in (*(v for v in inner if v in touches), *results(item)):
                    touches[value].append(at)
        loads = [0] * (end + 2)
        for stay in self.in_order():
            loads[stay.start + 1] += stay.recipe.form.loads
        loads = list(itertools.accumulate(loads))
        # How many more values are alive, and idle, at each position than at the one before.
        alive, idle = [0] * (end + 2), [0] * (end + 2)
        for value, points in touches.items():
            if value.bank != self.bank:
                continue
            if value not in self.local:
                points = [-1, *points, *[end] * self.loops]
            for start, stop in itertools.pairwise(points):
                is_idle = loads[stop] - loads[start + 1] >= _IDLE
                for counts in (alive, idle) if is_idle else (alive,):
                    counts[start + 1] += 1
                    counts[stop + 1] -= 1
        self.spare = list(map(operator.sub, self.spare, itertools.accumulate(alive)))
        self.idle = list(itertools.accumulate(idle[:-1]))
        for at, item in enumerate(self.body):
            if _is_barrier(item):
                self.spare[at + 1], self.idle[at + 1] = -1, 0

    def occupy(self, positions: list[int] | range, may_spill: bool) -> bool:
        if any(self.spare[at] + may_spill * self.idle[at] <= 0 for at in positions):
            return False
        for at in positions:
            self.spare[at] -= 1
        return True

    def in_order(self) -> list[_Stay]:
        return sorted(itertools.chain(*self.stays.values()), key=lambda stay: stay.uses[0])

    def crosses_barrier(self, start: int, stop: int) -> bool:
        return self.barriers[stop] > self.barriers[start]

    def share(self, reach: int, may_spill: bool) -> None:
        for stays in self.stays.values():
            merged = stays[:1]
            for stay in stays[1:]:
                end = merged[-1].uses[-1]
                near = stay.start - end <= reach and not self.crosses_barrier(end, stay.start)
                if near and self.occupy(range(end + 1, stay.start), may_spill):
                    merged[-1].uses += stay.uses
                else:
                    merged.append(stay)
            stays[:] = merged

    def group_loads(self) -> None:
        loads = [stay for stay in self.in_order() if stay.recipe.form.loads]
        # A group costs one cycle, and each register of it two to save and restore.
        most = math.ceil(math.sqrt(len(loads) * self.weight / 2))
        made = {value: at for at, item in enumerate(self.body) for value in results(item)}
        anchor, size = 0, most
        for stay in loads:
            ready = all(made.get(pointer, -1) < anchor for pointer in stay.recipe.uses)
            movable = size < most and ready and not self.crosses_barrier(anchor, stay.start)
            if movable and self.occupy(range(anchor, stay.start), may_spill=True):
                stay.start, size = anchor, size + 1
            else:
                anchor, size = stay.start, 1

    def keep_throughout(self) -> list[_Stay]:
        kept = []
        for value, stays in sorted(self.stays.items(), key=lambda item: -len(item[1])):
            if self.local.isdisjoint(stays[0].recipe.uses):
                covered = {at for stay in stays for at in range(stay.start, stay.uses[-1] + 1)}
                others = [at for at in range(len(self.spare)) if at not in covered]
                if self.occupy(others, may_spill=False):
                    uses = [at for stay in self.stays.pop(value) for at in stay.uses]
                    kept.append(replace(stays[0], uses=uses))
        return kept

    def make(self, stay: _Stay) -> Instr:
        fresh = replace(stay.value, recipe=None)
        for at in stay.uses:
            for group in self.operands[at]:
                group[:] = [fresh if value is stay.value else value for value in group]
        defs = [fresh, *map(replace, stay.recipe.defs[1:])]
        return replace(stay.recipe, defs=defs, uses=list(stay.recipe.uses), label="")
