"""Keeps words that would leak together from following each other: by order, or else by a zero."""

from dataclasses import replace

from ...gen.backend.any_alignment import AnyAlignment
from ...gen.backend.machine import Code, Copy, Placed, PlacedStep, Slot
from ...gen.backend.transitions import Latched, Passage, Transit, quiet_order
from ...gen.ir.taint import UNKNOWN, BareWire
from .latches import ZERO, HeldWires, Latch, emptying, remnant_of, transit_of, zero_by_alu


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
        if isinstance(step, Placed) and isinstance(step.instr.form, AnyAlignment):
            return [*self.flush(), *self._at_any_alignment(step, is_marked)]
        transit = transit_of(step, held, self.zero_slot)
        if is_marked or _passes_carry(step):
            return [*self.flush(), self._passed(transit.spellings[0])]
        self._run.append(transit)
        return []

    def flush(self) -> Code:
        run, self._run = self._run, []
        code: Code = []
        spare: list[int] = []  # the positions of clearings that zero no register yet
        touched: dict[object, int] = {}  # the position of each register's last use
        for transit, passage in quiet_order(run, self.latched):
            leaks, clearing = passage.leaks(self.latched), transit.clearing
            register = _zeroed_by(clearing.step)
            if transit.must_clear and not leaks and register not in (None, ZERO):
                if at := [at for at in spare[-8:] if at > touched.get(register, -1)]:
                    code[at[0]] = _zeroing(code[at[0]], register)
                    spare.remove(at[0])
                    transit = transit._replace(must_clear=False)
            if leaks or transit.must_clear:
                spare += [len(code)] * (register == ZERO)
                code.append(self._passed(clearing))
            touched |= dict.fromkeys(transit.reads | transit.writes, len(code))
            code.append(self._passed(passage))
        return code

    def empty(self, mark: str) -> Code:
        """Marked code may hold plain secrets that were not followed, so it empties all."""
        return self._emptied([at for at in Latch if mark or self.latched[at]], mark)

    def leave_bare(self, mark: str) -> Code:
        return self._emptied([at for at in Latch if isinstance(self.latched[at], BareWire)], mark)

    def forget(self) -> None:
        self.latched = (UNKNOWN,) * len(Latch)

    def join(self, other: Latched) -> None:
        pairs = zip(self.latched, other, strict=True)
        self.latched = tuple(a if a is b else UNKNOWN for a, b in pairs)

    def _at_any_alignment(self, access: Placed, is_marked: bool) -> Code:
        """It moves one share, whose bytes may follow each other. All else is cleared first."""
        remnant, code = remnant_of(access.instr), Code()
        if remnant and not is_marked:
            code += (self._passed(zero_by_alu(register)) for register in access.defs)
            code += self.empty("")
            if len(access.uses) > 1:  # a store
                code.append(replace(access, uses=(access.uses[0], ZERO)))
        if remnant:
            self.latched = (remnant,) * len(Latch)
        return [*code, access]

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
