"""Writes allocated code as Thumb-2 assembly, with its frame and unwind information."""

from collections.abc import Iterator, Sequence
from typing import Any

from roundsmith.gen.backend.commentary import describe_arguments, round_comments
from roundsmith.gen.backend.machine import Allocated, Code, Copy, Placed, PlacedBlock, Slot, steps
from roundsmith.gen.errors import InputError
from roundsmith.gen.ir.nodes import Buffer, Data
from roundsmith.gen.modes.signatures import Signature
from roundsmith.gen.target import Listing, Symbols
from roundsmith.isa.thumb import instructions as t
from roundsmith.isa.thumb.instructions import LR, REGISTER_NAMES, ThumbForm

_PRESERVED = (*range(4, 12), LR)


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
    return text.replace(", lsl #0", "").replace(", #0]", "]").split("\n")


def write(code: Allocated, signature: Signature, symbols: Symbols) -> Listing:
    writer = _Writer(code, symbols, symbols.function(signature.name))
    lines = [*writer.prologue(), *writer.lines(code.code)]
    notes = [describe_arguments(code.routine, REGISTER_NAMES)]
    return Listing(signature, lines, writer.frame + 4 * len(writer.saved), notes)


class _Writer:
    def __init__(self, code: Allocated, symbols: Symbols, name: str) -> None:
        self.symbols, self.name = symbols, name
        self.comments = round_comments(code.code, REGISTER_NAMES)
        self.labels = 0
        written: set[object] = set()
        self.frame = 4 * code.slots
        self.buffers: dict[Buffer, int] = {}
        calls = False
        for step in steps(code.code):
            if isinstance(step, Copy):
                written.add(step.to)
                continue
            written.update(step.defs, step.instr.form.clobbers)
            calls |= step.instr.form is t.CALL
            for buffer in step.instr.immediates:
                if isinstance(buffer, Buffer) and buffer not in self.buffers:
                    self.buffers[buffer] = self.frame
                    self.frame += buffer.size + -buffer.size % 4
        self.saved = [register for register in _PRESERVED if register in written]
        if self.saved and LR not in self.saved:  # returning by POP costs no more, and is shorter
            self.saved.append(LR)
        if calls:  # the ABI wants the stack aligned to 8 bytes
            self.frame += (self.frame + 4 * len(self.saved)) % 8
        if self.frame + 64 > t.MAX_OFFSET:
            raise InputError(
                f"{name} needs {self.frame} bytes of stack, which Thumb-2's offsets cannot span; "
                "use fewer lanes, the variant `small`, or the target `c`"
            )

    def prologue(self) -> Iterator[str]:
        pushed = 4 * len(self.saved)
        if self.saved:
            yield "push {" + ", ".join(REGISTER_NAMES[r] for r in self.saved) + "}"
            yield f".cfi_def_cfa_offset {pushed}"
            for at, register in enumerate(self.saved):
                yield f".cfi_offset {register}, {4 * at - pushed}"
        if self.frame:
            yield f"sub sp, sp, #{self.frame}"
            yield f".cfi_def_cfa_offset {pushed + self.frame}"

    def epilogue(self) -> Iterator[str]:
        if self.frame:
            yield f"add sp, sp, #{self.frame}"
            yield f".cfi_def_cfa_offset {4 * len(self.saved)}"
        restored = [REGISTER_NAMES[register] for register in self.saved[:-1]]
        yield "pop {" + ", ".join([*restored, "pc"]) + "}" if self.saved else t.RETURN.syntax

    def lines(self, code: Code) -> Iterator[str]:
        carrying = _within_carry_chains(code)
        for entry in code:
            if isinstance(entry, PlacedBlock):
                yield from self.block(entry)
            elif isinstance(entry, Copy):
                yield from self.copy(entry)
            elif entry.instr.form is t.RETURN:
                yield from self.epilogue()
            else:
                if entry in self.comments:
                    yield f"/* {self.comments[entry]} */"
                yield from self.instruction(entry, entry not in carrying)

    def instruction(self, placed: Placed, may_set_flags: bool = True) -> list[str]:
        form = placed.instr.form
        assert isinstance(form, ThumbForm)
        immediates = [self.immediate(form, value) for value in placed.instr.immediates]
        return spell(form, placed.defs, placed.uses, immediates, may_set_flags)

    def immediate(self, form: ThumbForm, value: Any) -> Any:
        if isinstance(value, Data):
            return self.symbols.table(value)
        if isinstance(value, Buffer):
            return self.buffers[value]
        return self.symbols.function(value) if form is t.CALL else value

    def copy(self, copy: Copy) -> list[str]:
        to, source, sp = copy.to, copy.source, REGISTER_NAMES.index("sp")
        if isinstance(source, Slot):
            assert isinstance(to, int)
            return spell(t.LOAD[4], [to], [sp], [self.offset(source)], False)
        if isinstance(to, Slot):
            return spell(t.STORE[4], [], [sp, source], [self.offset(to)], False)
        return spell(t.MOV, [to], [source], [], False)

    def offset(self, slot: Slot) -> int:
        return 4 * slot.number + slot.incoming * (self.frame + 4 * len(self.saved))

    def block(self, placed: PlacedBlock) -> Iterator[str]:
        self.labels += 1
        top, end = (f".L{self.name}_{word}{self.labels}" for word in ("loop", "done"))
        body = [*placed.body, *placed.edge]
        if placed.skip:
            yield from self.instruction(placed.skip)
            yield f"b{placed.skip.instr.immediates[0]} {end}"
        if placed.again:
            yield f"{top}:"
            countdown = _countdown(body, placed.again)
            yield from self.lines([entry for entry in body if entry is not countdown])
            if countdown:
                register = REGISTER_NAMES[countdown.defs[0]]
                yield f"subs {register}, {register}, #{countdown.instr.immediates[0]}"
            else:
                yield from self.instruction(placed.again)
            yield f"b{placed.again.instr.immediates[0]} {top}"
        else:
            yield from self.lines(body)
        if placed.skip:
            yield f"{end}:"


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


def _countdown(body: Code, branch: Placed) -> Placed | None:
    """A last subtraction whose flags can stand in for the branch's comparison with zero."""
    if branch.instr.immediates != ("ne", 0):
        return None
    (counter,) = branch.uses
    for entry in reversed(body):
        if isinstance(entry, Placed) and entry.instr.form is t.SUB.immediate:
            return entry if entry.defs == entry.uses == (counter,) else None
        if not isinstance(entry, Copy) or counter in (entry.to, entry.source):
            return None
    return None
