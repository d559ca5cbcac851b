"""Gives out a function's registers again, so that more instructions take their short encodings.

It climbs from the allocator's choice. Each move exchanges two registers throughout a Kempe chain:
a web, its rivals in the other register, their rivals in the first, and so on. That keeps every
allocation right, and adds no instruction.
"""

from collections import defaultdict
from collections.abc import Callable, Container, Iterator
from typing import NamedTuple

from .machine import Allocated, Copy, Placed, PlacedStep, steps
from .webs import Web, Webs

_MOST_SWEEPS = 4
_LONGEST_CHAIN = 40  # webs; a longer one is slow to price, and seldom gains
_EFFORT = 200_000  # webs to visit in chains, which bounds the time that a huge function takes
# An instruction that is long costs this, and one more for each condition that it misses. So a
# move that meets one of two conditions counts as a small gain.
_LONG = 4


class ShortEncoding(NamedTuple):
    """What an instruction's short encoding asks of its registers."""

    among: Container[int] | None = None  # all lie here
    overwrites: int = 0  # the result takes the register of one of so many leading operands


class _Shortenable(NamedTuple):
    """A step that is shorter with the right registers."""

    encoding: ShortEncoding
    webs: tuple[Web, ...]  # each once
    result: Web | None
    overwritable: tuple[Web, ...]

    def cost(self) -> int:
        among, result, missed = self.encoding.among, self.result, 0
        if among:
            for web in self.webs:
                missed += web.register not in among
        if result:
            for web in self.overwritable:
                if web.register == result.register:
                    break
            else:
                missed += 1
        return missed and _LONG + missed


def choose_short_encodings(
    allocated: Allocated, encoding_of: Callable[[Placed], ShortEncoding | None]
) -> None:
    """Works in place, with only the registers that the code has already, so no more need saving."""
    encodings: dict[PlacedStep, ShortEncoding] = {
        step: encoding
        for step in steps(allocated.code)
        if isinstance(step, Placed) and (encoding := encoding_of(step))
    }
    if not encodings:
        return
    for step in steps(allocated.code):
        if isinstance(step, Copy) and isinstance(step.to, int) and isinstance(step.source, int):
            encodings[step] = ShortEncoding(overwrites=1)  # the move then goes
    webs = Webs(allocated)
    written = {web.register for step in steps(allocated.code) for web in webs.writes(step)}
    _Climb([_shortenable(webs, *each) for each in encodings.items()], sorted(written)).run()
    webs.rewrite()


def _shortenable(webs: Webs, step: PlacedStep, encoding: ShortEncoding) -> _Shortenable:
    reads, writes = webs.reads(step), webs.writes(step)
    result = writes[0] if encoding.overwrites else None
    named = tuple(dict.fromkeys((*writes, *reads)))
    return _Shortenable(encoding, named, result, tuple(reads[: encoding.overwrites]))


class _Climb:
    def __init__(self, candidates: list[_Shortenable], registers: list[int]) -> None:
        self.candidates, self.registers, self.effort = candidates, registers, _EFFORT
        self.costs = [candidate.cost() for candidate in candidates]
        self.naming: dict[Web, list[int]] = defaultdict(list)
        for at, candidate in enumerate(candidates):
            for web in candidate.webs:
                self.naming[web].append(at)

    def run(self) -> None:
        for _ in range(_MOST_SWEEPS):
            before = sum(self.costs)
            for at, candidate in enumerate(self.candidates):
                for web, register in self.mends(candidate) if self.costs[at] else ():
                    if self.effort < 0:
                        return
                    self.exchange(web, register)
            if sum(self.costs) == before:
                return

    def mends(self, candidate: _Shortenable) -> Iterator[tuple[Web, int]]:
        """The changes of one register that would meet a condition, for as long as it is missed."""
        among, result = candidate.encoding.among, candidate.result
        for operand in candidate.overwritable:
            if result and result not in operand.rivals and candidate.cost():
                yield result, operand.register
                yield operand, result.register
        for web in candidate.webs if among else ():
            for register in self.registers:
                if among and register in among and web.register not in among:
                    yield web, register

    def exchange(self, web: Web, register: int) -> None:
        """Moves `web` to `register`, if the code gains by that."""
        chain, difference = self.chain(web, register), web.register ^ register
        for member in chain:
            member.register ^= difference
        changed = {at for member in chain for at in self.naming[member]}
        if self.is_cheaper(changed):
            for at in changed:
                self.costs[at] = self.candidates[at].cost()
        else:
            for member in chain:
                member.register ^= difference

    def is_cheaper(self, changed: set[int]) -> bool:
        """Whether these candidates now cost less than they did. Most trials soon fail."""
        left = sum(map(self.costs.__getitem__, changed))
        for at in changed:
            if left <= 0:
                break
            left -= self.candidates[at].cost()
        return left > 0

    def chain(self, web: Web, register: int) -> list[Web]:
        """The webs that must change with `web`, or none if one of them cannot."""
        difference = web.register ^ register
        if not difference or register not in self.registers:
            return []
        chain, seen = [web], {web}
        for member in chain:
            self.effort -= 1
            if member.is_fixed or len(chain) > _LONGEST_CHAIN:
                return []
            other = member.register ^ difference
            for rival in member.rivals:
                if rival.register == other and rival not in seen:
                    seen.add(rival)
                    chain.append(rival)
        return chain
