"""Writes allocated code as RISC-V assembly, with its frame and unwind information."""

from collections.abc import Iterable, Iterator

from ...gen.backend.any_alignment import AnyAlignment
from ...gen.backend.machine import Placed, PlacedBlock, Slot, steps
from ...gen.backend.rules import signed
from ...gen.backend.writer import AssemblyWriter, Local, Outgoing, is_instruction
from . import instructions as r
from .conventions import ILP32, ILP32E
from .unaligned import spell_unaligned

_BRANCH_REACH, _JUMP_REACH = 1000, 260_000  # instructions
_SHORT_FUNCTION = 20_000  # steps, which `j` spans however they are spelled


class RiscvWriter(AssemblyWriter):
    """Writes one function.

    Its frame, upwards: outgoing arguments, slots, buffers, saved registers.
    """

    names = r.REGISTER_NAMES
    slot_size = 4
    abi = ILP32
    far = ILP32.far
    trap = r.TRAP

    def lay_out_frame(self) -> int:
        if self.signature.reports_faults:  # so that a faulty stack pointer cannot return
            self.written.add(r.RA)
        self.saved = [register for register in (r.RA, *self.abi.saved) if register in self.written]
        slots = self.outgoing_slots + self.code.slots[0]
        frame = self.lay_out_buffers(4 * slots, 4) + 4 * len(self.saved)
        return frame + -frame % self.abi.stack_alignment

    @property
    def is_near(self) -> bool:
        """Whether the code can do without the register `far`, in its frame and in its jumps."""
        length = sum(1 for _ in steps(self.code.code))
        # A trial does not know whether `ra` must be saved.
        spare = 0 if r.RA in self.saved else self.abi.stack_alignment
        farthest = self.stack_bytes + spare + 4 * self.incoming_slots
        return r.is_short(farthest) and length < _SHORT_FUNCTION

    @property
    def far_name(self) -> str:
        return self.names[self.abi.far]

    def prologue(self) -> Iterable[str]:
        return [*self.move_stack(-self.stack_bytes), *self.saves("sw")]

    def epilogue(self) -> Iterable[str]:
        return [*self.saves("lw"), *self.move_stack(self.stack_bytes), r.RETURN.syntax]

    def move_stack(self, amount: int) -> Iterator[str]:
        if amount:
            yield from _sum("sp", amount, self.far_name)
            yield f".cfi_def_cfa_offset {max(-amount, 0)}"

    def saves(self, verb: str) -> Iterator[str]:
        for at, register in enumerate(self.saved, 1):
            yield from self.access(verb, register, self.stack_bytes - 4 * at)
            yield (
                f".cfi_offset {register}, {-4 * at}" if verb == "sw" else f".cfi_restore {register}"
            )

    def access(self, verb: str, register: int, offset: int) -> list[str]:
        if r.is_short(offset):
            return [f"{verb} {self.names[register]}, {offset}(sp)"]
        far = self.far_name
        return [*_sum(far, offset, far), f"{verb} {self.names[register]}, 0({far})"]

    def on_stack(self, stores: bool, register: int, place: Slot | Outgoing) -> list[str]:
        return self.access("sw" if stores else "lw", register, self.offset(place))

    def move(self, to: int, source: int) -> str:
        return f"mv {self.names[to]}, {self.names[source]}"

    def instruction(self, placed: Placed) -> Iterable[str]:
        form = placed.instr.form
        if form is r.BUFFER_ADDRESS:
            to = self.names[placed.defs[0]]
            return _sum(to, self.immediates(placed)[0], to)
        if any(isinstance(each, Local) for each in placed.instr.immediates):
            return self.access(form.syntax, *placed.defs, *placed.uses, *self.immediates(placed))
        if isinstance(form, AnyAlignment):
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
            body = [f"{top}:", *body, *self.branch(placed.again, top, length)]
        yield from [*body, f"{end}:"] if placed.skip else body

    def branch(self, placed: Placed, label: str, length: int) -> list[str]:
        if length < _BRANCH_REACH:
            return [self.spell(placed)[0] + label]
        (past,), opposite = self.labels("past"), r.BRANCHES.opposite(placed.instr.immediates[0])
        assert length < _JUMP_REACH or not self.is_near
        jump = f"j {label}" if length < _JUMP_REACH else f"jump {label}, {self.far_name}"
        return [self.spell(placed, [opposite])[0] + past, jump, f"{past}:"]


class EmbeddedRiscvWriter(RiscvWriter):
    abi = ILP32E
    far = ILP32E.far


def _sum(to: str, amount: int, scratch: str) -> list[str]:
    """The stack pointer plus `amount`."""
    if r.is_short(amount):
        return [f"addi {to}, sp, {amount}"]
    low = signed(amount, 12)
    high = [f"lui {scratch}, {(amount - low) >> 12 & 0xFFFFF:#x}"]
    return [*high, f"addi {scratch}, {scratch}, {low}", f"add {to}, sp, {scratch}"]
