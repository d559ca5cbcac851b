"""Keeps words that would leak together from following each other: by order, or else by a zero."""

from bisect import bisect
from collections.abc import Hashable, Iterable
from dataclasses import replace

from ...gen.backend.machine import Code, Copy, Placed, PlacedStep, Slot
from ...gen.backend.transitions import Latched, Passage, Transit, quiet_order
from ...gen.ir.taint import UNKNOWN, VARYING, BareWire
from .latches import ZERO, HeldWires, Latch, emptying, transit_of


class _ClearedRun:
    """A run as it is written. A clearing of the latches can zero a dead register as well."""

    def __init__(self) -> None:
        self.code: Code = []
        self._spare: list[tuple[int, PlacedStep]] = []  # clearings that zero none, by position
        self._last_use: dict[Hashable, int] = {}

    def add(self, step: PlacedStep, places: Iterable[Hashable]) -> None:
        self._last_use |= dict.fromkeys(places, len(self.code))
        self.code.append(step)

    def add_clearing(self, clearing: PlacedStep) -> None:
        if _zeroed_by(clearing) == ZERO:
            self._spare.append((len(self.code), clearing))
        self.code.append(clearing)

    def zero_earlier(self, register: int | None) -> bool:
        """Give the register to the first spare clearing since its last use, if there is one."""
        since = self._last_use.get(register, -1)
        found = bisect(self._spare, since, key=lambda spare: spare[0])
        if register is None or register == ZERO or found == len(self._spare):
            return False
        at, clearing = self._spare.pop(found)
        self.code[at] = _zeroing(clearing, register)
        return True


class Separator:
    """Follows the latches and buses. It holds unmarked steps back until their run is complete.

    Unless it `is_active`, it passes each step on as it comes.
    """

    def __init__(self, zero_slot: Slot, is_active: bool) -> None:
        self.zero_slot, self.is_active = zero_slot, is_active
        self.latched: Latched = (None,) * len(Latch)  # before the steps that are held back
        self._run: list[Transit] = []

    def add(self, step: PlacedStep, held: HeldWires, is_marked: bool) -> Code:
        if not self.is_active:
            return [step]
        transit = transit_of(step, held, self.zero_slot)
        if is_marked:
            return [*self.flush(), self._passed(transit.spellings[0])]
        if _passes_carry(step):
            earlier, self._run = self.flush(), [transit._replace(spellings=transit.spellings[:1])]
            return earlier + self.flush()
        self._run.append(transit)
        return []

    def before_branch(self, comparison: Placed | None, held: HeldWires, is_marked: bool) -> Code:
        """The clearing that a block's comparison needs, if any. Nothing is held back."""
        if not comparison:
            return []
        *clearing, _ = self.add(comparison, held, is_marked) + self.flush()
        return clearing

    def flush(self) -> Code:
        """Write the steps that were held back. This alone decides on clearings, not the search."""
        run, self._run, written = self._run, [], _ClearedRun()
        for transit, passage in quiet_order(run, self.latched):
            clearing = transit.clearing
            if passage.leaks(self.latched) or (
                transit.must_clear and not written.zero_earlier(_zeroed_by(clearing.step))
            ):
                written.add_clearing(self._passed(clearing))
            written.add(self._passed(passage), transit.reads | transit.writes)
        return written.code

    def empty(self, mark: str) -> Code:
        """Marked code may hold plain secrets that were not followed, so it empties all."""
        secret = [at for at in Latch if self.latched[at] not in (None, VARYING)]
        return self._emptied(list(Latch) if mark else secret, mark)

    def leave_bare(self, mark: str) -> Code:
        """Empty those that hold a plain secret, in marked instructions."""
        return self._emptied([at for at in Latch if isinstance(self.latched[at], BareWire)], mark)

    def forget(self) -> None:
        """At the top of a loop, any of them may hold a share from the trip before."""
        self.latched = (UNKNOWN,) * len(Latch)

    def resume(self) -> None:
        """Other code has run, and may have left a nonce in any of them."""
        self.latched = (VARYING,) * len(Latch)

    def join(self, other: Latched) -> None:
        """After a body that may be skipped, keep what both ways agree on."""
        pairs = zip(self.latched, other, strict=True)
        self.latched = tuple(a if a is b else UNKNOWN for a, b in pairs)

    def _emptied(self, latches: list[Latch], mark: str) -> Code:
        if not self.is_active or not latches:
            return []
        return [*map(self._passed, emptying(latches, self.zero_slot, mark))]

    def _passed(self, passage: Passage) -> PlacedStep:
        self.latched = passage.after(self.latched)
        return passage.step


def _passes_carry(step: PlacedStep) -> bool:
    """Such a sum is public in masked code, and only its place matters."""
    return isinstance(step, Placed) and step.instr.form.pinned and bool(step.defs)


def _zeroed_by(clearing: PlacedStep) -> int | None:
    to = clearing.to if isinstance(clearing, Copy) else next(iter(clearing.defs), None)
    return to if isinstance(to, int) else None


def _zeroing(clearing: PlacedStep, register: int) -> PlacedStep:
    if isinstance(clearing, Copy):
        return replace(clearing, to=register)
    return replace(clearing, defs=(register,))
