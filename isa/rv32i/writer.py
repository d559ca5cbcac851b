"""Writes allocated code as RV32I assembly, with its frame and unwind information."""

from collections.abc import Iterable, Iterator

from ...gen.abi.signatures import Signature
from ...gen.backend.calls import STACK_ARGUMENT
from ...gen.backend.machine import Allocated, Copy, Placed, PlacedBlock, Slot, steps
from ...gen.backend.writer import LONGEST_BURST, AssemblyWriter, Local, is_instruction
from ...gen.target.target import Listing, Symbols
from . import instructions as r
from .unaligned import is_unaligned, spell_unaligned

_BRANCH_REACH, _JUMP_REACH = 1000, 260_000  # instructions
_SHORT_FUNCTION = 20_000  # steps, which `j` spans however they are spelled
_FAR = r.REGISTER_NAMES[r.FAR]


class RiscvWriter(AssemblyWriter):
    """Writes one function.

    Its frame, upwards: outgoing arguments, slots, buffers, saved registers.
    """

    names = r.REGISTER_NAMES

    def __init__(self, code: Allocated, signature: Signature, symbols: Symbols) -> None:
        super().__init__(code, signature, symbols)
        if signature.reports_faults:  # so that a faulty stack pointer cannot return
            self.written.add(r.RA)
        self.saved = [register for register in (r.RA, *r.SAVED) if register in self.written]
        slots = self.outgoing_slots + code.slots[0]
        self.frame = self.lay_out_buffers(4 * slots, 4) + 4 * len(self.saved)
        self.frame += -self.frame % 16

    @property
    def is_near(self) -> bool:
        """Whether the code can do without the register FAR, both in its frame and in its jumps."""
        length = sum(1 for _ in steps(self.code.code))
        spare = 0 if r.RA in self.saved else 16  # a trial does not know whether `ra` must be saved
        return r.is_short(self.frame + spare + 4 * self.incoming_slots) and length < _SHORT_FUNCTION

    def write(self) -> Listing:
        lines = [*self.move_stack(-self.frame), *self.saves("sw"), *self.lines(self.code.code)]
        if self.signature.reports_faults:
            lines += [r.TRAP] * LONGEST_BURST
        return self.listing(lines, self.frame)

    def move_stack(self, amount: int) -> Iterator[str]:
        if amount:
            yield from _sum("sp", amount, _FAR)
            yield f".cfi_def_cfa_offset {max(-amount, 0)}"

    def saves(self, verb: str) -> Iterator[str]:
        for at, register in enumerate(self.saved, 1):
            yield from self.on_stack(verb, register, self.frame - 4 * at)
            yield (
                f".cfi_offset {register}, {-4 * at}" if verb == "sw" else f".cfi_restore {register}"
            )

    def on_stack(self, verb: str, register: int, offset: int) -> list[str]:
        if r.is_short(offset):
            return [f"{verb} {self.names[register]}, {offset}(sp)"]
        return [*_sum(_FAR, offset, _FAR), f"{verb} {self.names[register]}, 0({_FAR})"]

    def offset(self, slot: Slot) -> int:
        return (self.frame if slot.incoming else 4 * self.outgoing_slots) + 4 * slot.number

    def copy(self, copy: Copy) -> Iterable[str]:
        to, source = copy.to, copy.source
        if isinstance(source, Slot):
            assert isinstance(to, int)
            return self.on_stack("lw", to, self.offset(source))
        if isinstance(to, Slot):
            return self.on_stack("sw", source, self.offset(to))
        return [f"mv {self.names[to]}, {self.names[source]}"]

    def instruction(self, placed: Placed) -> Iterable[str]:
        form = placed.instr.form
        if form is r.RETURN:
            return [*self.saves("lw"), *self.move_stack(self.frame), form.syntax]
        if form is STACK_ARGUMENT:
            return self.on_stack("sw", placed.uses[0], 4 * placed.instr.immediates[0].number)
        if form is r.BUFFER_ADDRESS:
            to = self.names[placed.defs[0]]
            return _sum(to, self.immediates(placed)[0], to)
        if any(isinstance(each, Local) for each in placed.instr.immediates):
            return self.on_stack(form.syntax, *placed.defs, *placed.uses, *self.immediates(placed))
        if is_unaligned(form):
            return spell_unaligned(placed, self.labels("aligned", "accessed"))
        return [line.removesuffix(" + 0") for line in self.spell(placed)]

    def block(self, placed: PlacedBlock) -> Iterator[str]:
        top, end = self.labels("loop", "done")
        body = list(self.lines([*placed.body, *placed.edge]))
        length = sum(
            1 + line.startswith(("lla", "call", "jump")) for line in body if is_instruction(line)
        )
        if placed.skip:
            yield from self.branch(placed.skip, end, length)
        if placed.again:
            yield from (f"{top}:", *body, *self.branch(placed.again, top, length))
        else:
            yield from body
        if placed.skip:
            yield f"{end}:"

    def branch(self, placed: Placed, label: str, length: int) -> list[str]:
        if length < _BRANCH_REACH:
            return [self.spell(placed)[0] + label]
        (past,), opposite = self.labels("past"), r.OPPOSITE[placed.instr.immediates[0]]
        assert length < _JUMP_REACH or not self.is_near
        jump = f"j {label}" if length < _JUMP_REACH else f"jump {label}, {_FAR}"
        return [self.spell(placed, [opposite])[0] + past, jump, f"{past}:"]


def _sum(to: str, amount: int, scratch: str) -> list[str]:
    """The stack pointer plus `amount`."""
    if r.is_short(amount):
        return [f"addi {to}, sp, {amount}"]
    low = (amount + r.REACH) % (2 * r.REACH) - r.REACH
    high = [f"lui {scratch}, {(amount - low) >> 12 & 0xFFFFF:#x}"]
    return [*high, f"addi {scratch}, {scratch}, {low}", f"add {to}, sp, {scratch}"]
