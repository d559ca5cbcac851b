"""Gives each array a place in the frame: in place where it can be, and where its loop wants it."""

import itertools
from collections.abc import Sequence

from ...backend.machine import Location, Slot
from ...backend.parallel_copy import parallel_copy
from ...program.steps import Array, Loop, PlanItem, Step, all_steps, fill, read


def place_arrays(items: Sequence[PlanItem]) -> int:
    """Place every array, and return how many places there are."""
    placer = _ArrayPlacer(items)
    placer.place(items)
    return placer.count


class _ArrayPlacer:
    def __init__(self, items: Sequence[PlanItem]) -> None:
        self.time: dict[Step | Loop, int] = {}
        self.end: dict[Loop, int] = {}
        self.born: dict[Array, int] = {}
        self.dies: dict[Array, int] = {}
        self.holder: dict[int, Array] = {}
        self.heirs: dict[int, Array] = {}  # for each of a loop's places, its value at the edge
        self.inside: dict[Array, int] = {}  # when the open loop last reads each param
        self.homes: dict[Array, int] = {}  # the place of the loop's param that each derives from
        self.count, self.clock = 0, itertools.count(1)
        self.survey(items)

    def survey(self, items: Sequence[PlanItem]) -> None:
        for item in items:
            if isinstance(item, Step):
                self.time[item] = now = next(self.clock)
                for array, _ in item.outputs:
                    self.born.setdefault(array, now)
                self.dies |= dict.fromkeys([*item.reads, *(a for a, _ in item.outputs)], now)
            elif isinstance(item, Loop):
                self.time[item] = start = next(self.clock)
                for each in item.carried:
                    self.born[each.param] = self.dies[each.param] = self.dies[each.init] = start
                self.survey(item.body)
                self.end[item] = end = next(self.clock)
                used = [array for step in all_steps(item.body) for array in step.reads]
                outer = [array for array in used if self.born.get(array, 0) < start]
                self.dies |= dict.fromkeys(
                    [*outer, *(each.following for each in item.carried)], end
                )

    def place(self, items: Sequence[PlanItem]) -> None:
        for item in items:
            if isinstance(item, Loop):
                self.loop(item)
            elif isinstance(item, Step):
                for array, term in item.outputs:
                    if array.work_at is None and array.place < 0:
                        first = [each.array for each in term.walk() if each.array]
                        self.take(array, self.choose(array, item, first))

    def take(self, array: Array, place: int) -> None:
        array.place, self.holder[place], self.count = place, array, max(self.count, place + 1)

    def last_use(self, array: Array) -> int:
        """Tell when an array is last read. After its loop, a param stands for the result."""
        return self.inside.get(array) or self.dies[array]

    def is_free(self, place: int, now: int) -> bool:
        return place not in self.holder or self.last_use(self.holder[place]) < now

    def choose(self, array: Array, step: Step, preferred: Sequence[Array]) -> int:
        now = self.time[step]
        self.homes[array] = self.homes.get(preferred[0], -1) if preferred else -1
        shifted = {term.array for term in step.terms if term.array and term.offset}
        dying = [
            each.place
            for each in (*preferred, *step.reads)
            if self.holder.get(each.place) is each and self.last_use(each) == now
            if each not in shifted and len(step.span) == array.bits
        ]
        options = dying + [place for place in range(self.count + 1) if self.is_free(place, now)]

        def drawback(place: int) -> int:
            """Rank a place. Words that alternate between their own and a spare need fewest."""
            heir = self.heirs.get(place)
            if heir is array:
                return 0
            if heir and heir.place < 0 and self.born[heir] + (place in dying) <= self.dies[array]:
                return 4
            if place in dying or place == self.homes[array]:
                return 1
            return 3 if heir else 2

        return min(options, key=drawback)

    def loop(self, loop: Loop) -> None:
        now, end = self.time[loop], self.end[loop]
        for init, param, _ in loop.carried:
            takes_over = self.holder.get(init.place) is init and self.dies[init] == now
            free = (place for place in itertools.count() if self.is_free(place, now))
            self.take(param, init.place if takes_over else next(free))
        loop.entry = [
            _copy(c.param.place, c.init.place, c.init.bits)
            for c in loop.carried
            if c.param.place != c.init.place
        ]
        params = {each.param for each in loop.carried}
        self.inside = dict.fromkeys(params, now)
        for step in all_steps(loop.body):
            self.inside |= dict.fromkeys(params.intersection(step.reads), self.time[step])
        self.inside |= dict.fromkeys(params.intersection(c.following for c in loop.carried), end)
        self.heirs = {each.param.place: each.following for each in loop.carried}
        self.homes = {each.param: each.param.place for each in loop.carried}
        self.place(loop.body)
        moves: dict[Location, Location] = {
            each.param.place: each.following.place for each in loop.carried
        }
        spare = [p for p in range(self.count + 1) if self.is_free(p, end) and p not in moves]
        bits = max((each.param.bits for each in loop.carried), default=0)
        for move in parallel_copy(moves, spare, Slot):
            assert isinstance(move.to, int)
            assert isinstance(move.source, int)
            loop.edge.append(_copy(move.to, move.source, bits))
            self.count = max(self.count, move.to + 1)
        self.inside, self.heirs = {}, {}
        self.holder |= {each.param.place: each.param for each in loop.carried}


def _copy(to: int, source: int, bits: int) -> Step:
    return fill(Array(bits, place=to), read(Array(bits, place=source)))
