"""Writes allocated code as Thumb-2 assembly, with its frame and unwind information."""

from collections.abc import Container, Iterable, Iterator, Sequence
from typing import Any

from ...gen.backend.machine import Code, Copy, Form, Placed, PlacedBlock, Slot
from ...gen.backend.writer import AssemblyWriter, Local, Outgoing, marked
from ...gen.target.target import Listing
from ..arm import CONDITION_CODES
from . import instructions as t
from .instructions import LR, REGISTER_NAMES, ThumbForm

_PRESERVED = (*range(4, 12), LR)
_BRANCH_REACH = 260_000  # lines of four bytes at most, within a conditional branch's megabyte


def spell(
    form: ThumbForm,
    defs: Sequence[int],
    uses: Sequence[int],
    immediates: Sequence[Any],
    may_set_flags: bool,
) -> list[str]:
    """The lines of one instruction, in 16 bits where that is possible."""
    if form.commutes and defs[0] == uses[1]:
        uses = uses[::-1]
    low = all(register < 8 for register in (*defs, *uses))
    narrow = form.narrow and may_set_flags and low and form.fits(defs, uses, immediates)
    d, s = ([REGISTER_NAMES[register] for register in group] for group in (defs, uses))
    text = (form.narrow if narrow else form.syntax).format(d=d, s=s, i=immediates)
    if narrow and form.fits is t.small_sum and d == s:  # assemblers differ on the longer spelling
        text = text.replace(f"{d[0]}, ", "", 1)
    return text.replace(", lsl #0", "").replace(", #0]", "]").split("\n")


class ThumbWriter(AssemblyWriter):
    names: Sequence[str] = REGISTER_NAMES
    slot_size = 4
    far: int = LR  # not r12, which masked code keeps at zero
    trap = t.TRAP

    def lay_out_frame(self) -> int:
        self.carrying: set[Placed] = set()
        self.outgoing = 4 * self.outgoing_slots
        self.frame = self.lay_out_buffers(self.outgoing + self.slot_bytes(), 4)
        if self.signature.reports_faults:  # so that a faulty stack pointer cannot return
            self.written.add(LR)
        if self.farthest_access() > t.MAX_OFFSET:
            self.written.add(self.far)
        self.saved = [register for register in _PRESERVED if register in self.written]
        if self.saved and LR not in self.saved:  # returning by POP costs no more, and is shorter
            self.saved.append(LR)
        if self.calls:  # the ABI wants the stack aligned to 8 bytes
            self.frame += (self.frame + 4 * len(self.saved)) % 8
        return self.frame + 4 * len(self.saved)

    def slot_bytes(self) -> int:
        return 4 * self.code.slots[0]

    def farthest_access(self) -> int:
        """A bound on the offsets that are used. A reload needs none: it has its own register."""
        immediates = (each for placed in self.placed for each in placed.instr.immediates)
        offsets = [self.immediate(each) for each in immediates if isinstance(each, Local)]
        if incoming := [to.number for to in self.copied if isinstance(to, Slot) and to.incoming]:
            offsets.append(self.frame + 4 * (len(_PRESERVED) + 1 + max(incoming)))
        return max([self.outgoing + 4 * self.code.slots[0], *offsets])

    @property
    def is_near(self) -> bool:
        """Whether the code can do without `far`, even if clearing secrets adds a slot."""
        return self.farthest_access() + 8 <= t.MAX_OFFSET

    def write(self) -> Listing:
        """Adds the frame from its top down, for the Arm ABI's exception tables."""
        saves = [f".save {listed(self.saved)}"] if self.saved else []
        return super().write()._replace(unwinding=[*saves, *self.frame_unwinding()])

    def frame_unwinding(self) -> Iterator[str]:
        return padding(self.frame)

    def prologue(self) -> Iterator[str]:
        pushed = 4 * len(self.saved)
        if self.saved:
            yield f"push {listed(self.saved)}"
            yield f".cfi_def_cfa_offset {pushed}"
            for at, register in enumerate(self.saved):
                yield f".cfi_offset {register}, {4 * at - pushed}"
        if self.frame:
            yield from stack_sum("sub", "sp", self.frame)
            yield f".cfi_def_cfa_offset {self.stack_bytes}"

    def epilogue(self) -> Iterator[str]:
        if self.frame:
            yield from stack_sum("add", "sp", self.frame)
            yield f".cfi_def_cfa_offset {4 * len(self.saved)}"
        yield f"pop {listed([*self.saved[:-1], t.PC])}" if self.saved else t.RETURN.syntax

    def lines(self, code: Code) -> Iterator[str]:
        self.carrying |= _within_carry_chains(code)
        return super().lines(code)

    def instruction(self, placed: Placed) -> Iterable[str]:
        form, immediates = placed.instr.form, self.immediates(placed)
        if form is t.BUFFER_ADDRESS:
            return stack_sum("add", self.names[placed.defs[0]], immediates[0])
        if any(isinstance(each, Local) for each in placed.instr.immediates):
            before, base, offset = self.reach(immediates[0], self.far)
            (access,) = self.spell(placed, [offset])
            return [*before, access.replace("[sp", f"[{base}")]
        if not isinstance(form, ThumbForm):
            return self.spell(placed)
        return spell(form, placed.defs, placed.uses, immediates, placed not in self.carrying)

    def on_stack(self, stores: bool, register: int, place: Slot | Outgoing) -> list[str]:
        before, base, offset = self.reach(self.offset(place), self.far if stores else register)
        address = f"[{base}, #{offset}]" if offset else f"[{base}]"
        return [*before, f"{'str' if stores else 'ldr'} {self.names[register]}, {address}"]

    def reach(self, offset: int, scratch: int) -> tuple[list[str], str, int]:
        """The lines to run first, then a base and an offset from it, for a place in the frame."""
        low, base = offset & t.MAX_OFFSET, self.names[scratch]
        if low == offset:
            return [], "sp", offset
        return list(stack_sum("add", base, offset - low)), base, low

    def block(self, placed: PlacedBlock) -> Iterator[str]:
        top, end = self.labels("loop", "done")
        body = [*placed.body, *placed.edge]
        if placed.again:
            step = countdown(body, placed.again, (t.SUB.immediate,))
            lines = [f"{top}:", *self.lines([entry for entry in body if entry is not step])]
            if step:
                register = REGISTER_NAMES[step.defs[0]]
                subtraction = f"subs {register}, #{step.instr.immediates[0]}"
                lines += marked([subtraction], step.instr.mark)
            else:
                lines += self.lines([placed.again])
            lines += self.branch(placed.again, top, len(lines))
        else:
            lines = list(self.lines(body))
        if placed.skip:
            yield from self.lines([placed.skip])
            yield from (*self.branch(placed.skip, end, len(lines)), *lines, f"{end}:")
        else:
            yield from lines

    def branch(self, placed: Placed, label: str, distance: int) -> list[str]:
        condition = placed.instr.immediates[0]
        if distance < _BRANCH_REACH:
            return [f"b{condition} {label}"]
        (past,) = self.labels("past")
        return [f"b{CONDITION_CODES.opposite(condition)} {past}", f"b {label}", f"{past}:"]


def listed(registers: Iterable[int]) -> str:
    return "{" + ", ".join(REGISTER_NAMES[register] for register in registers) + "}"


def padding(size: int) -> Iterator[str]:
    if size:
        yield f".pad #{size}"


def stack_sum(verb: str, to: str, amount: int) -> Iterator[str]:
    """The stack pointer, plus or minus an amount of any size."""
    source, low = "sp", amount & t.MAX_OFFSET
    for shift in range(12, amount.bit_length(), 8):
        yield f"{verb} {to}, {source}, #{amount & 255 << shift}"
        source = to
    if low or amount <= t.MAX_OFFSET:
        yield f"{verb} {to}, {source}, #{low}"


def _within_carry_chains(code: Code) -> set[Placed]:
    inside, carrying = set(), False
    for entry in reversed(code):
        if isinstance(entry, Placed):
            form = entry.instr.form
            if form.pinned:
                carrying = isinstance(form, ThumbForm) and form.reads_carry
            elif carrying:
                inside.add(entry)
    return inside


def countdown(body: Code, branch: Placed, subtractions: Container[Form]) -> Placed | None:
    """A last subtraction whose flags can stand in for the branch's comparison with zero."""
    if branch.instr.immediates != ("ne", 0):
        return None
    (counter,) = branch.uses
    for entry in reversed(body):
        if isinstance(entry, Placed) and entry.instr.form in subtractions:
            return entry if entry.defs == entry.uses == (counter,) else None
        if not isinstance(entry, Copy) or counter in (entry.to, entry.source):
            return None
    return None
