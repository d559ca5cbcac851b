"""Models the registers as a cache, to tell quickly what a run of instructions would spill."""

from dataclasses import dataclass
from itertools import accumulate

from .liveness import NEVER
from .machine import Instr, Value
from .runs import StraightRun

_DEAD = NEVER + 1
# Fewer spills than one in so many instructions are of pointers and counters that wait out the
# rounds, as in the built-in ARX ciphers. The allocator deals well with those by itself.
_SELDOM = 32


@dataclass(eq=False, slots=True)
class Stay:
    """A stretch of a run for which a value holds a register."""

    value: Value
    start: int  # the position of the instruction that makes it or first needs it; -1 from outside
    end: int  # that of the last one to touch it
    is_fetched: bool = False  # it begins with a reload, or with the value's recipe
    is_evicted: bool = False  # it ends while the value is still needed


def _is_indexed_load(instr: Instr) -> bool:
    return instr.form.loads and len(instr.uses) > 1


class Residency:
    """Which values are in registers when, if the one needed last is always evicted."""

    def __init__(self, run: StraightRun, registers: int) -> None:
        self.run, self.registers = run, registers
        self.stays: list[Stay] = []
        self._held: dict[Value, Stay] = {}
        self._next_use: dict[Value, int] = {}  # of those that are held
        self._missing_at_end = 0  # values that the code after the run has to reload
        self._simulate()

    def spills(self) -> int:
        """How many stores and reloads the run takes."""
        reloads = [stay.value for stay in self.stays if stay.is_fetched and not stay.value.recipe]
        return len(reloads) + len(self._stored()) + self._missing_at_end

    def is_crowded(self, weighs_look_ups: bool = True) -> bool:
        """Whether the run spills enough to reorder it. Look-ups weigh against that."""
        lookups = sum(map(_is_indexed_load, self.run.instrs)) if weighs_look_ups else 0
        return (self.spills() - lookups // 2) * _SELDOM > len(self.run.instrs)

    def cost(self) -> int:
        """The instructions that spills and recipes add."""
        made = (stay.value.recipe for stay in self.stays if stay.is_fetched)
        return self.spills() + sum(1 if r.form.loads else r.form.cycles for r in made if r)

    def stalls(self) -> int:
        """In how many groups the look-ups come, if each waits until one of them is read."""
        count, waiting = 0, set[Value]()
        for instr in self.run.instrs:
            if waiting and not waiting.isdisjoint(instr.uses):
                count, waiting = count + 1, set()
            if _is_indexed_load(instr):
                waiting.update(instr.defs)
        return count

    def occupancy(self) -> list[int]:
        """How many registers each instruction needs, for its own values and for those that wait."""
        instrs = self.run.instrs
        before, after = [0] * (len(instrs) + 2), [0] * (len(instrs) + 2)  # as differences
        for stay in self.stays:
            is_result = stay.start >= 0 and not stay.is_fetched
            before[stay.start + (not stay.is_fetched)] += 1
            before[stay.end + 1] -= 1
            after[max(stay.start, 0)] += 1
            after[max(stay.end, stay.start + is_result, 0)] -= 1
        counts = zip(instrs, accumulate(before), accumulate(after), strict=False)
        return [max(b + instr.form.early * len(instr.defs), a) for instr, b, a in counts]

    def _stored(self) -> set[Value]:
        return {s.value for s in self.stays if s.is_evicted and not s.value.recipe}

    def _simulate(self) -> None:
        instrs, held, next_use = self.run.instrs, self._held, self._next_use
        later, outside = self._look_ahead()
        outside |= {Value(): NEVER for _ in range(self.run.bystanders)}
        for value in sorted(outside, key=outside.__getitem__)[: self.registers]:
            self._admit(Stay(value, -1, -1), outside[value])
        for at, instr in enumerate(instrs):
            for value in instr.uses:
                if value not in held:
                    self._fetch(value, at)
                held[value].end = at
            if instr.form.early:
                self._make_room(len(instr.defs))
            for value, following in later[at].items():
                if value in held:
                    next_use[value] = following
                    if following == _DEAD:
                        del held[value], next_use[value]
            self._make_room(len(instr.defs))
            for value in instr.defs:
                self._admit(Stay(value, at, at), later[at][value])
        for stay in held.values():
            stay.end = len(instrs)
        needed = {stay.value for stay in self.stays if stay.value in self.run.needed_after}
        wanted = sum(not value.recipe for value in needed) + self.run.bystanders
        self._missing_at_end = min(wanted, self.registers) - len(held)

    def _look_ahead(self) -> tuple[list[dict[Value, int]], dict[Value, int]]:
        """When each instruction's values are next used, and when those from outside first are."""
        later: list[dict[Value, int]] = []
        upcoming: dict[Value, int] = {}
        needed = self.run.needed_after
        for at in reversed(range(len(self.run.instrs))):
            instr, following = self.run.instrs[at], {}
            pointers = [use for value in instr.uses if value.recipe for use in value.recipe.uses]
            for value in (*instr.defs, *instr.uses, *pointers):
                if value not in following:
                    last = NEVER if value in needed and not value.recipe else _DEAD
                    following[value], upcoming[value] = upcoming.get(value, last), at
            for value in instr.defs:
                del upcoming[value]
            later.append(following)
        return later[::-1], {value: at for value, at in upcoming.items() if not value.recipe}

    def _fetch(self, value: Value, at: int) -> None:
        for pointer in value.recipe.uses if value.recipe else ():
            if pointer not in self._held:
                self._fetch(pointer, at)
            self._held[pointer].end = at
        self._make_room(1)
        self._admit(Stay(value, at, at, is_fetched=True), at)

    def _admit(self, stay: Stay, next_use: int) -> None:
        self.stays.append(stay)
        if next_use != _DEAD:
            self._held[stay.value], self._next_use[stay.value] = stay, next_use

    def _make_room(self, count: int) -> None:
        while self._held and len(self._held) + count > self.registers:
            victim = max(self._next_use, key=self._next_use.__getitem__)
            self._held.pop(victim).is_evicted = True
            del self._next_use[victim]
