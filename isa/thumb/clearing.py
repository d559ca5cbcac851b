"""Clears secrets out of allocated code: before calls and returns, and after marked instructions.

It follows what each register and stack slot holds, and has `separation` keep apart the words that
would leak together. One register is kept at zero, and one slot, to overwrite the others with.
"""

from collections.abc import Collection, Hashable, Iterable
from dataclasses import replace

from ...gen.backend.machine import (
    Allocated,
    Code,
    Copy,
    Instr,
    Placed,
    PlacedBlock,
    PlacedStep,
    Slot,
    steps,
)
from ...gen.backend.secrecy import Secrecy, contents_of
from ...gen.backend.writer import FENCE
from ...gen.ir.nodes import Mark
from ...gen.ir.taint import UNKNOWN, VARYING, BareWire, Wire
from . import instructions as t
from .latches import ZERO, HeldWires, contents_after, place_of, written_by
from .separation import Separator

_SCRATCH = (*t.ARGUMENT_REGISTERS, t.LR)  # those that the return does not restore


def clear_secrets(allocated: Allocated, secrecy: Secrecy) -> Allocated:
    clearer = _Clearer(allocated, secrecy)
    opening = [*clearer.zeroed([ZERO]), Copy(clearer.zero_slot, ZERO, secrecy.mark)]
    clearer.separator.resume()
    code = clearer.run(allocated.code, _at_entry(allocated.code))
    return allocated._replace(code=opening + code, slots=(allocated.slots[0] + 1,))


def _at_entry(code: Code) -> HeldWires:
    """The caller may have left a nonce in any register or slot."""
    sources = (place_of(step.source) for step in steps(code) if isinstance(step, Copy))
    return dict.fromkeys((*range(ZERO), t.LR, *sources, *_written(code)), VARYING)


def _written(code: Code) -> set[Hashable]:
    return {place for step in steps(code) for place in written_by(step)}


def _holding(state: HeldWires) -> list[int]:
    """The registers that hold secrets."""
    return sorted(at for at, wire in state.items() if isinstance(at, int) and wire is not VARYING)


def _join(state: HeldWires, other: HeldWires, stale: Collection[Hashable] = ()) -> None:
    """Keep what both ways agree on, unless it is `stale`: a value of the trip before."""
    for place in (*state, *other, *stale):
        wires = state.get(place), other.get(place)
        if {None, VARYING}.issuperset(wires):
            state[place] = VARYING
        elif wires[0] is not wires[1] or place in stale:
            state[place] = next((each for each in wires if isinstance(each, BareWire)), UNKNOWN)


def _own_mark(entry: PlacedStep | PlacedBlock, state: HeldWires) -> str:
    """The mark that one instruction needs, if it handles a plain secret."""
    if isinstance(entry, Copy):
        return Mark.MASKING if isinstance(state.get(place_of(entry.source)), BareWire) else ""
    if isinstance(entry, PlacedBlock) or entry.instr.form is FENCE:
        return ""
    return entry.instr.mark


def _set(state: HeldWires, changes: dict[Hashable, Wire | None]) -> None:
    for place, wire in changes.items():
        if wire:
            state[place] = wire
        else:
            state.pop(place, None)


class _Clearer:
    def __init__(self, allocated: Allocated, secrecy: Secrecy) -> None:
        self.secrecy, self.mark = secrecy, secrecy.mark
        self.last_mark: str = Mark.MASKING  # of a single instruction
        self.slots = [Slot(number=at) for at in range(allocated.slots[0])]
        self.zero_slot = Slot(number=len(self.slots))
        self.written = _written(allocated.code)
        self.separator = Separator(self.zero_slot, secrecy.transitions)

    def zeroed(self, registers: Iterable[int]) -> Code:
        instr = Instr(t.MOV_IMMEDIATE, [], [], (0,), mark=self.mark)
        return [Placed(instr, (register,), ()) for register in registers]

    def flags_cleared(self) -> Placed:
        """A short shift leaves a bit of its share in the carry, which no move replaces."""
        return Placed(Instr(t.COMPARE, [], [], (), mark=self.mark), (), (ZERO, ZERO))

    def scrub(self, state: HeldWires, registers: list[int]) -> Code:
        """Clear these registers, and every latch and bus."""
        _set(state, dict.fromkeys(registers))
        return [*self.separator.flush(), *self.zeroed(registers), *self.separator.empty(self.mark)]

    def run(self, code: Code, state: HeldWires) -> Code:
        cleared: Code = []
        for entry in code:
            mark = "" if self.mark else _own_mark(entry, state)
            if not mark:
                cleared += self.leave_bare(entry, state)
            outer, self.mark = self.mark, mark or self.mark
            if isinstance(entry, PlacedBlock):
                cleared += self.separator.flush()
                cleared += self.separator.before_branch(entry.skip, state, bool(self.mark))
                cleared.append(self.block(entry, state))
            elif isinstance(entry, Copy):
                cleared += self.step(replace(entry, mark=self.mark), state)
            else:
                cleared += self.instruction(self.marked(entry), state)
            if mark:
                self.mark, self.last_mark = outer, mark
        return [*cleared, *self.leave_bare(None, state), *self.separator.flush()]

    def leave_bare(self, entry: PlacedStep | PlacedBlock | None, state: HeldWires) -> Code:
        """In marked instructions, clear the plain secrets that an unmarked one might replace."""
        if self.mark or not self.secrecy.transitions:
            return []
        replaced: Iterable[Hashable] = ()
        if isinstance(entry, Placed) and entry.instr.form is t.RETURN:
            replaced = state
        elif isinstance(entry, Placed) and entry.instr.form is t.CALL:
            replaced = _holding(state)  # a slot may keep its secret for after the call
        elif isinstance(entry, Placed | Copy):
            replaced = written_by(entry)
        bare = [place for place in replaced if isinstance(state.get(place), BareWire)]
        code, self.mark = Code(), self.last_mark
        for slot in self.slots if bare else ():
            if place_of(slot) in bare:
                code += self.step(Copy(slot, ZERO, self.mark), state)
        if registers := sorted(place for place in bare if isinstance(place, int)):
            code += [*self.separator.flush(), *self.zeroed(registers)]
            _set(state, dict.fromkeys(registers))
        self.mark = ""
        return code + self.separator.leave_bare(self.last_mark)

    def marked(self, placed: Placed) -> Placed:
        if placed.instr.form is FENCE or placed.instr.mark == self.mark:
            return placed
        return replace(placed, instr=replace(placed.instr, mark=self.mark))

    def block(self, placed: PlacedBlock, state: HeldWires) -> PlacedBlock:
        """Clear a block. Nothing is known of what another trip, or a skipped body, leaves."""
        body, skipped, separator = [*placed.body, *placed.edge], dict(state), self.separator
        latched = separator.latched
        if placed.again:
            self.separator = Separator(self.zero_slot, is_active=False)
            self.run(body, end := dict(state))  # only to see what a trip leaves
            self.separator = separator
            _join(state, end, _written(body))
            separator.forget()
        cleared = self.run(body, state)
        cleared += separator.before_branch(placed.again, state, bool(self.mark))
        if placed.skip:
            _join(state, skipped)
            separator.join(latched)
        skip, again = (branch and self.marked(branch) for branch in (placed.skip, placed.again))
        return PlacedBlock(placed.block, skip, cleared, [], again)

    def instruction(self, placed: Placed, state: HeldWires) -> Code:
        instr, form = placed.instr, placed.instr.form
        for value, register in zip(instr.uses, placed.uses, strict=False):
            if wire := contents_of(value):  # which a loop's edge may have hidden
                state[register] = wire
        if form is FENCE:
            closing = self.mark and not instr.mark
            code = self.scrub(state, _holding(state)) if closing else []
            self.mark = instr.mark
            return code
        if form is t.RETURN:
            slots = [Copy(slot, ZERO, self.mark) for slot in self.slots]
            code = [step for slot in slots for step in self.step(slot, state)]
            spent = [r for r in _SCRATCH if r in self.written and r not in placed.uses]
            if self.secrecy.transitions and not self.mark:  # the others get the caller's words back
                spent += [r for r in _holding(state) if r not in _SCRATCH and not state[r].is_fresh]
            return [*code, *self.scrub(state, spent), self.flags_cleared(), placed]
        if form is t.CALL:  # the callee may push any register; no secret in one is needed after
            code = self.scrub(state, [r for r in _holding(state) if r not in placed.uses])
            _set(state, {**dict.fromkeys(_SCRATCH, VARYING), **contents_after(placed, state)})
            self.separator.resume()
            return [*code, placed, *self.zeroed([ZERO])]
        return self.step(placed, state)

    def step(self, step: PlacedStep, state: HeldWires) -> Code:
        code = self.separator.add(step, state, is_marked=bool(self.mark))
        _set(state, contents_after(step, state))
        return code
