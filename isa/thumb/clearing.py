"""Clears secrets out of allocated code: before calls and returns, and wherever two would meet.

It follows what each register, stack slot, operand latch and the memory bus holds. One register is
kept at zero, and one slot, to overwrite the others with.
"""

from collections.abc import Collection, Iterable
from dataclasses import replace
from functools import cache

from ...gen.backend.machine import (
    Allocated,
    Code,
    Copy,
    Form,
    Instr,
    Placed,
    PlacedBlock,
    PlacedStep,
    Routine,
    Slot,
    instructions,
    steps,
)
from ...gen.backend.secrecy import Secrecy, clash, may_follow, wire_of
from ...gen.backend.writer import FENCE
from ...gen.ir.nodes import Mark
from ...gen.ir.taint import UNKNOWN, BareWire, Wire
from . import instructions as t

ZERO = 12
_SCRATCH = (*t.ARGUMENT_REGISTERS, t.LR)  # those that the return does not restore
_PIPELINE = ("A", "B", "bus")
_STORES = {*t.STORE.values(), *t.STORE_LOCAL.values(), *t.STORE_INDEXED.values()}
_INTO_B = {t.MOV, t.MVN, t.MVN_SHIFTED, t.REV, *t.SHIFT.values(), *t.EXTEND.values()}
HeldWires = dict[object, Wire]  # public contents are left out
Contents = dict[object, Wire | None]


def forbid_overwriting(routine: Routine) -> None:
    """Keep each result out of the registers of operands that it clashes with.

    No clearing could come between the two.
    """
    for instr in instructions(routine.body):
        if any(clash(new, old) for new in instr.defs for old in instr.uses):
            instr.form = _apart(instr.form)


@cache
def _apart(form: Form) -> Form:
    _ORIGINALS[apart := replace(form, early=True)] = form
    return apart


_ORIGINALS: dict[Form, Form] = {}


def clear_secrets(allocated: Allocated, secrecy: Secrecy) -> Allocated:
    clearer = _Clearer(allocated, secrecy)
    opening = [*clearer.renew_zero(), Copy(clearer.zero_slot, ZERO, secrecy.mark)]
    code = clearer.run(allocated.code, {})
    return allocated._replace(code=opening + code, slots=(allocated.slots[0] + 1,))


def _latches(placed: Placed) -> dict[str, int]:
    """Find the registers that go to the operand latches, as docs/leakage.md has them."""
    form, uses = placed.instr.form, placed.uses
    if form in _STORES:
        return {"B": uses[-1]}
    if _ORIGINALS.get(form, form) in _INTO_B:
        return {"B": uses[0]}
    swapped = form.commutes and placed.defs[0] == uses[1]
    return dict(zip("AB", uses[::-1] if swapped else uses, strict=False))


def _place(location: int | Slot) -> object:
    return ("slot", location.number) if isinstance(location, Slot) else location


def _holding(state: HeldWires) -> list[int]:
    return sorted(place for place in state if isinstance(place, int))


def _join(state: HeldWires, other: HeldWires, stale: Collection[object] = ()) -> None:
    """Keep what both ways agree on, unless it is `stale`: a value of the trip before."""
    for place in (*state, *other):
        wires = state.get(place), other.get(place)
        if wires[0] is not wires[1] or place in stale:
            state[place] = next((each for each in wires if isinstance(each, BareWire)), UNKNOWN)


def _written(step: PlacedStep) -> Iterable[object]:
    return step.defs if isinstance(step, Placed) else [_place(step.to)]


def _own_mark(entry: PlacedStep | PlacedBlock, state: HeldWires) -> str:
    """The mark that one instruction needs, if it handles a plain secret."""
    if isinstance(entry, Copy):
        return Mark.MASKING if isinstance(state.get(_place(entry.source)), BareWire) else ""
    if isinstance(entry, PlacedBlock) or entry.instr.form is FENCE:
        return ""
    return entry.instr.mark


def _set(state: HeldWires, changes: Contents) -> None:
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
        self.written = {
            r for s in steps(allocated.code) for r in (s.defs if isinstance(s, Placed) else [s.to])
        }

    def plain(
        self, form: Form, defs: tuple[int, ...], uses: tuple[int, ...], *immediates: int
    ) -> Placed:
        return Placed(Instr(form, [], [], immediates, mark=self.mark), defs, uses)

    def renew_zero(self) -> Code:
        return [self.plain(t.MOV_IMMEDIATE, (ZERO,), (), 0)]

    def scrub(self, state: HeldWires, registers: list[int]) -> Code:
        """Clear these registers, and the pipeline."""
        code: Code = [self.plain(t.MOV_IMMEDIATE, (register,), (), 0) for register in registers]
        if self.secrecy.transitions:
            code.append(Copy(self.zero_slot, ZERO, self.mark))
        _set(state, dict.fromkeys((*registers, *_PIPELINE)))
        return code

    def run(self, code: Code, state: HeldWires) -> Code:
        cleared: Code = []
        for entry in code:
            mark = "" if self.mark else _own_mark(entry, state)
            if not mark:
                cleared += self.leave_bare(entry, state)
            outer, self.mark = self.mark, mark or self.mark
            if isinstance(entry, PlacedBlock):
                cleared.append(self.block(entry, state))
            elif isinstance(entry, Copy):
                cleared += self.copy(replace(entry, mark=self.mark), state)
            else:
                cleared += self.instruction(self.marked(entry), state)
            if mark:
                self.mark, self.last_mark = outer, mark
        return cleared + self.leave_bare(None, state)

    def leave_bare(self, entry: PlacedStep | PlacedBlock | None, state: HeldWires) -> Code:
        """In marked instructions, clear the plain secrets that an unmarked one might replace."""
        bare = [place for place, wire in state.items() if isinstance(wire, BareWire)]
        if not bare or self.mark or not self.secrecy.transitions:
            return []
        replaced: Collection[object] = ()
        if isinstance(entry, Copy):
            replaced = [_place(entry.to)]
        elif isinstance(entry, Placed):
            replaced = bare if entry.instr.form is t.RETURN else entry.defs
            if entry.instr.form is t.CALL:  # a slot may keep its secret for after the call
                replaced = _holding(state)
        self.mark = self.last_mark
        slots = [slot for slot in self.slots if _place(slot) in bare and _place(slot) in replaced]
        registers = [each for each in _holding(state) if each in bare and each in replaced]
        code: Code = [Copy(slot, ZERO, self.mark) for slot in slots]
        code += (self.plain(t.MOV_IMMEDIATE, (register,), (), 0) for register in registers)
        _set(state, dict.fromkeys((*map(_place, slots), *registers)))
        if any(place in bare for place in _PIPELINE):
            code += self.scrub(state, [])
        self.mark = ""
        return code

    def marked(self, placed: Placed) -> Placed:
        if placed.instr.form is FENCE or placed.instr.mark == self.mark:
            return placed
        return replace(placed, instr=replace(placed.instr, mark=self.mark))

    def block(self, placed: PlacedBlock, state: HeldWires) -> PlacedBlock:
        """Clear a block. Nothing is known of what another trip, or a skipped body, leaves."""
        body, skipped = [*placed.body, *placed.edge], dict(state)
        if placed.again:
            self.run(body, end := dict(state))  # only to see what a trip leaves
            _join(state, end, {*_PIPELINE, *(p for step in steps(body) for p in _written(step))})
        cleared = self.run(body, state)
        if placed.skip:
            _join(state, skipped)
        skip, again = (branch and self.marked(branch) for branch in (placed.skip, placed.again))
        return PlacedBlock(placed.block, skip, cleared, [], again)

    def copy(self, copy: Copy, state: HeldWires) -> Code:
        wire = state.get(_place(copy.source))
        if isinstance(copy.source, Slot):
            assert isinstance(copy.to, int)
            before = self.before_load(copy.to, wire, state)
        elif isinstance(copy.to, Slot):
            unsafe = self.meets(state, {"B": wire, "bus": wire, _place(copy.to): wire})
            before = [replace(copy, source=ZERO)] if unsafe else []
        else:
            unsafe = self.meets(state, {"B": wire, copy.to: wire})
            before = [self.plain(t.AND.register, (copy.to,), (ZERO, ZERO))] if unsafe else []
        return [*before, copy]

    def meets(self, state: HeldWires, changes: Contents) -> bool:
        """Make the changes, and tell whether any of them needs a clearing first."""
        pairs = changes.items() if self.secrecy.transitions and not self.mark else ()
        unsafe = not all(may_follow(state.get(place), wire) for place, wire in pairs)
        _set(state, changes)
        return unsafe

    def before_load(
        self, register: int, wire: Wire | None, state: HeldWires, free: bool = True
    ) -> Code:
        if not self.meets(state, {"A": None, "bus": wire, register: wire}):
            return []
        return [Copy(register, self.zero_slot) if free else Copy(self.zero_slot, ZERO)]

    def instruction(self, placed: Placed, state: HeldWires) -> Code:
        instr, form = placed.instr, placed.instr.form
        made: Contents = dict(zip(placed.defs, map(wire_of, instr.defs), strict=False))
        for value, register in zip(instr.uses, placed.uses, strict=False):
            if wire := wire_of(value):  # which a loop's edge may have hidden
                state[register] = wire
        if form is FENCE:
            closing = self.mark and not instr.mark
            code = self.scrub(state, _holding(state)) if closing else []
            self.mark = instr.mark
            return code
        if form is t.RETURN:
            slots = [Copy(slot, ZERO, self.mark) for slot in self.slots]
            spent = [r for r in _SCRATCH if r in self.written and r not in placed.uses]
            return [*slots, *self.scrub(state, spent), placed]
        if form is t.CALL:  # the callee may push any register; no secret in one is needed after
            code = self.scrub(state, [r for r in _holding(state) if r not in placed.uses])
            _set(state, dict.fromkeys(placed.uses) | made)
            return [*code, placed, *self.renew_zero()]
        if not self.secrecy.transitions:  # only the registers need following
            _set(state, made)
            return [placed]
        if form in _STORES:
            stored = state.get(placed.uses[-1])
            state["cell"] = instr.wire or UNKNOWN
            unsafe = self.meets(state, {"A": None, "B": stored, "bus": stored, "cell": stored})
            state.pop("cell", None)
            return [replace(placed, uses=(*placed.uses[:-1], ZERO)), placed] if unsafe else [placed]
        if form.loads:
            last = placed.defs[-1]  # of a share, it is the only one
            before = self.before_load(last, made[last], state, last not in placed.uses)
            _set(state, made)
            return [*before, placed]
        latched: Contents = {latch: state.get(source) for latch, source in _latches(placed).items()}
        if not self.meets(state, latched | made):
            return [placed]
        target = ZERO if placed.defs[0] in placed.uses else placed.defs[0]
        return [self.plain(t.AND.register, (target,), (ZERO, ZERO)), placed]
