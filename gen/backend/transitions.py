"""Orders a straight run of masked code, so that few of its steps need a clearing first.

A core's latches and buses each keep the last word that passed. The registers are already chosen,
so a step always passes the same words, and only the order decides which of them meet.
"""

from collections.abc import Callable, Hashable, Iterator, Sequence
from functools import cache
from operator import itemgetter
from typing import NamedTuple

from ..ir.taint import Wire
from .machine import PlacedStep
from .secrecy import may_follow

Latched = tuple[Wire | None, ...]
"""What each latch and bus holds, by its number. None is a constant or an address."""

# On four built-in ciphers, 16 and 40 save up to 5% of the clearings, and take three times as long.
_WINDOW = 12  # steps, from the first that is still waiting
_KEPT = 8  # partial orders


class Passage(NamedTuple):
    """One spelling of a step, and the words that it leaves in latches."""

    step: PlacedStep
    words: tuple[tuple[int, Wire | None], ...]

    def leaks(self, latched: Latched, is_safe: Callable[[Wire, Wire], bool] = may_follow) -> bool:
        for latch, new in self.words:
            if new and (old := latched[latch]) and not is_safe(old, new):
                return True
        return False

    def after(self, latched: Latched) -> Latched:
        held = list(latched)
        for latch, wire in self.words:
            held[latch] = wire
        return tuple(held)


class Transit(NamedTuple):
    """A step on its way through the core."""

    spellings: tuple[Passage, ...]  # the best first
    clearing: Passage  # empties all that the step replaces
    must_clear: bool  # its destination holds a word that its result may not follow
    reads: frozenset[Hashable]
    writes: frozenset[Hashable]
    loads: bool


class _Partial(NamedTuple):
    cycles: int  # of clearings, and of loads that follow no other load
    done: int  # a bit for each step
    latched: Latched
    after_load: bool
    last: "tuple[Transit, Passage, _Partial] | None"


_ExtendedOrder = tuple[int, int, bool, tuple[Transit, Passage, _Partial]]
"""The cycles and the steps done after one more step, whether that leaks, and the step."""


def quiet_order(run: Sequence[Transit], latched: Latched) -> list[tuple[Transit, Passage]]:
    """A beam search. The given order and spelling win a tie."""
    waits, is_safe = list(_predecessors(run)), cache(may_follow)

    def extensions(partial: _Partial) -> Iterator[_ExtendedOrder]:
        done = partial.done
        first = (~done & done + 1).bit_length() - 1
        for at in range(first, min(first + _WINDOW, len(run))):
            if done >> at & 1 or waits[at] & ~done:
                continue
            transit = run[at]
            cycles = partial.cycles + (transit.loads and not partial.after_load)
            for passage in transit.spellings:
                # A clearing that no order avoids is not counted, or the step would be put off.
                leaks = not transit.must_clear and passage.leaks(partial.latched, is_safe)
                yield cycles + leaks, done | 1 << at, leaks, (transit, passage, partial)

    beam = [_Partial(0, 0, latched, False, None)]
    for _ in run:
        best: dict[tuple[int, Latched], _Partial] = {}
        tried = (each for partial in beam for each in extensions(partial))
        for cycles, done, leaks, step in sorted(tried, key=itemgetter(0, 1)):
            transit, passage, before = step
            is_cleared = leaks or transit.must_clear
            held = transit.clearing.after(before.latched) if is_cleared else before.latched
            held = passage.after(held)
            best.setdefault((done, held), _Partial(cycles, done, held, transit.loads, step))
            if len(best) == _KEPT:
                break
        beam = list(best.values())
    order, last = [], beam[0].last
    while last:
        order.append(last[:2])
        last = last[2].last
    return order[::-1]


def _predecessors(run: Sequence[Transit]) -> Iterator[int]:
    """For each step, a bit for each of the steps within reach that must come before it."""
    for at, step in enumerate(run):
        touched = step.reads | step.writes
        yield sum(
            1 << earlier
            for earlier in range(max(at - _WINDOW, 0), at)
            if run[earlier].writes & touched or run[earlier].reads & step.writes
        )
