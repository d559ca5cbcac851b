"""Writes allocated code as 16-bit Thumb assembly, with its frame and unwind information."""

import re
from collections.abc import Iterable, Iterator
from functools import cached_property

from ...gen.backend.any_alignment import AnyAlignment
from ...gen.backend.lifetimes import Lifetimes
from ...gen.backend.machine import Copy, Placed, PlacedBlock, PlacedStep, Slot
from ...gen.backend.writer import LONGEST_BURST, AssemblyWriter, Outgoing
from ...gen.target.target import Listing
from ..thumb.instructions import LR, REGISTER_NAMES, TRAP
from ..thumb.writer import countdown
from . import instructions as t
from .frame import FAR, SavedFrame, stack_access, stack_address
from .reach import keep_in_reach
from .unaligned import spell_unaligned

_TINY_SUM_IN_PLACE = re.compile(r"^(adds|subs) (\w+), \2, #")
_MOST_SAVED = 9  # registers


class Thumb1Writer(AssemblyWriter):
    """Writes one function.

    Its frame, upwards: outgoing arguments, slots, buffers, saved registers.
    """

    names = REGISTER_NAMES
    slot_size = 4
    far = FAR
    trap = TRAP

    def lay_out_frame(self) -> int:
        low, high = ([r for r in range(at, at + 4) if r in self.written] for at in (4, 8))
        # Returning by POP is shorter, and a faulty stack pointer then cannot return.
        if low or high or LR in self.written or self.signature.reports_faults:
            low.append(LR)
        size = self.lay_out_buffers(4 * (self.outgoing_slots + self.code.slots[0]), 4)
        if self.calls:  # the ABI wants the stack aligned to 8 bytes
            size += (size + 4 * len(low + high)) % 8
        self.frame = SavedFrame(low, high, size)
        return self.frame.stack_bytes

    @property
    def is_near(self) -> bool:
        """Whether an offset reaches the whole frame, whichever registers are saved."""
        return self.frame.size + 4 * (_MOST_SAVED + self.incoming_slots) <= t.MAX_STACK_OFFSET

    @cached_property
    def lifetimes(self) -> Lifetimes:
        return Lifetimes(self.code.code)

    def write(self) -> Listing:
        listing = super().write()
        traps = [TRAP] * LONGEST_BURST * self.signature.reports_faults
        lines = keep_in_reach(listing.lines, f".L{self.name}_", traps)
        tidied = [line.replace(", #0]", "]") for line in lines]
        return listing._replace(lines=tidied, unwinding=self.frame.unwinding())

    def prologue(self) -> Iterable[str]:
        return self.frame.prologue()

    def epilogue(self) -> Iterable[str]:
        return self.frame.epilogue()

    def on_stack(self, stores: bool, register: int, place: Slot | Outgoing) -> list[str]:
        return stack_access(stores, register, self.offset(place))

    def copy(self, copy: Copy) -> Iterable[str]:
        if isinstance(copy.to, Slot) and isinstance(copy.source, int):
            return self.store(copy, copy.source, self.offset(copy.to))
        return super().copy(copy)

    def store(self, step: PlacedStep, register: int, offset: int) -> list[str]:
        if offset <= t.MAX_STACK_OFFSET:
            return stack_access(True, register, offset)
        others = (r for r in t.LOW_REGISTERS if r != register and r in self.defined)
        unused = next((r for r in others if not self.lifetimes.outlives(r, step)), None)
        return stack_access(True, register, offset, unused)

    def instruction(self, placed: Placed) -> Iterable[str]:
        form, immediates = placed.instr.form, self.immediates(placed)
        if form is t.BUFFER_ADDRESS:
            return stack_address(self.names[placed.defs[0]], immediates[0])
        if form is t.STORE_LOCAL:
            return self.store(placed, placed.uses[0], immediates[0])
        if form is t.LOAD_LOCAL:
            return stack_access(False, placed.defs[0], immediates[0])
        if isinstance(form, AnyAlignment):
            keeps_base = self.lifetimes.outlives(placed.uses[0], placed)
            return spell_unaligned(placed, self.labels("aligned", "accessed"), keeps_base)
        return [_TINY_SUM_IN_PLACE.sub(r"\1 \2, #", line) for line in self.spell(placed)]

    def block(self, placed: PlacedBlock) -> Iterator[str]:
        top, end = self.labels("loop", "done")
        body = [*placed.body, *placed.edge]
        if placed.skip:
            yield from self.lines([placed.skip])
            yield f"b{placed.skip.instr.immediates[0]} {end}"
        if placed.again:
            # No copy changes the flags, so those of a last subtraction can serve the branch.
            counts = countdown(body, placed.again, (t.SUB_TINY, t.SUB_BYTE))
            yield from (f"{top}:", *self.lines(body if counts else [*body, placed.again]))
            yield f"b{placed.again.instr.immediates[0]} {top}"
        else:
            yield from self.lines(body)
        if placed.skip:
            yield f"{end}:"
