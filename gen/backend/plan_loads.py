"""Plans the spills of crowded code, so that its loads come in groups.

On some cores a load is quicker straight after another. So reloads, loads of keys and other loads
move up to the group before them, as far as a register is free. To free some, the plan may start
from fewer registers than there are, and give back at the end those that no group took.

Recipes are placed here. For the rest, instructions get advice that the allocator follows.
"""

import itertools
from collections import defaultdict
from collections.abc import Container
from functools import partial

from .machine import Instr, Registers, Routine, Value, remake
from .residency import Residency, Stay
from .runs import StraightRun, change_runs

_HELD_BACK = (0, 1, 2, 4)  # numbers of registers to try leaving for groups
_LEAST_REGISTERS = 6  # that a plan starts from


def plan_loads(routine: Routine, registers: Registers, stall: int) -> None:
    """`stall` is the cycles that a group of loads takes, beyond one for each."""
    count, parks = len(registers.banks[0]), bool(registers.parking)
    change_runs(routine.body, partial(_planned, registers=count, stall=stall, parks=parks))


def _planned(run: StraightRun, registers: int, stall: int, parks: bool) -> list[Instr]:
    """Where it `parks` values, spills are cheap, and only loads of keys gain from groups."""
    whole = Residency(run, registers)
    if registers < _LEAST_REGISTERS or not whole.is_crowded(weighs_look_ups=not parks):
        return run.instrs
    best = _LoadPlan(whole, registers, stall)
    if parks:
        best.group({stay for stay in best.loads if stay.value.recipe})
    for fewer in (registers - count for count in _HELD_BACK[1:] if stall):
        if fewer >= _LEAST_REGISTERS:
            tried = _LoadPlan(Residency(run, fewer), registers, stall)
            best = min(best, tried, key=_LoadPlan.cost)
    return best.instructions()


def _is_load(instr: Instr) -> bool:
    return instr.form.loads and not instr.form.pinned and len(instr.defs) == 1


class _LoadPlan:
    def __init__(self, residency: Residency, registers: int, stall: int) -> None:
        self.residency, self.instrs, self.stall = residency, residency.run.instrs, stall
        self.spare = [registers - busy for busy in residency.occupancy()]
        self.loads: dict[Stay, Instr | None] = {}  # each with its instruction, if it has one yet
        for stay in residency.stays:
            recipe = stay.value.recipe
            if stay.is_fetched and (not recipe or recipe.form.loads):
                self.loads[stay] = None
            elif not stay.is_fetched and stay.start >= 0 and _is_load(self.instrs[stay.start]):
                self.loads[stay] = self.instrs[stay.start]
        if stall:
            self.group(self.loads)
        self.bridge_gaps()

    def cost(self) -> int:
        return self.residency.cost() + self.stall * len({stay.start for stay in self.loads})

    def occupy(self, start: int, stop: int) -> bool:
        stretch = self.spare[start:stop]
        if stretch and min(stretch) <= 0:
            return False
        self.spare[start:stop] = [spare - 1 for spare in stretch]
        return True

    def group(self, moved: Container[Stay]) -> None:
        """Moves each load up to the last group, or else starts a group with it."""
        pinned = [0, *itertools.accumulate(instr.form.pinned for instr in self.instrs)]
        latest: dict[Value, Stay] = {}
        anchor = -1

        def is_ready(value: Value) -> bool:
            stay = latest[value]
            return stay.start < anchor or (stay.is_fetched and stay.start == anchor)

        for stay in self.residency.stays:
            latest[stay.value] = stay
            if stay not in moved:
                continue
            own = self.loads[stay]
            load = own or stay.value.recipe
            may_move = anchor >= 0 and not (own and pinned[anchor] < pinned[stay.start])
            may_move = may_move and all(map(is_ready, load.uses if load else ()))
            if may_move and self.occupy(anchor, stay.start):
                stay.start = anchor
            else:
                anchor = stay.start

    def bridge_gaps(self) -> None:
        """Keeps a value in its register between two stays, wherever one is still free."""
        gaps, latest = [], dict[Value, Stay]()
        for stay in self.residency.stays:
            if stay.value in latest:
                gaps.append((latest[stay.value], stay))
            latest[stay.value] = stay
        joined: dict[Stay, Stay] = {}  # to the earlier stay that took it over
        for first, second in sorted(gaps, key=lambda gap: gap[1].start - gap[0].end):
            while first in joined:
                first = joined[first]
            if self.occupy(max(first.end, 0), second.start):
                first.end, first.is_evicted = second.end, second.is_evicted
                joined[second] = first
                self.loads.pop(second, None)
        self.residency.stays = [stay for stay in self.residency.stays if stay not in joined]

    def instructions(self) -> list[Instr]:
        arriving: dict[int, list[Stay]] = defaultdict(list)
        leaving: dict[int, list[Value]] = defaultdict(list)
        latest: dict[Value, Stay] = {}
        for stay in self.residency.stays:
            if stay.is_fetched or stay in self.loads:
                arriving[stay.start].append(stay)
            if stay.value in latest and not stay.value.recipe:
                leaving[latest[stay.value].end].append(stay.value)
            latest[stay.value] = stay
        moved, placed, fresh = set(self.loads.values()), list[Instr](), dict[Value, Value]()
        for at, instr in enumerate(self.instrs):
            reloads, constants, loads = list[Value](), list[Instr](), list[Instr]()
            for stay in arriving.get(at, ()):
                if stay.value.recipe:
                    made = remake(stay.value)
                    fresh[stay.value] = made.defs[0]
                    (loads if made.form.loads else constants).append(made)
                elif own := self.loads[stay]:
                    loads.append(own)
                else:
                    reloads.append(stay.value)
            rest = loads if instr in moved else [*loads, instr]
            for each in rest:
                each.uses = [fresh.get(value, value) for value in each.uses]
            if rest:
                rest[0].reloads = tuple(reloads)
            placed += constants + rest
            if at in leaving:
                placed[-1].evicts += tuple(leaving[at])
        return placed
