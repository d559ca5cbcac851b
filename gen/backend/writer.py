"""What every instruction set's writer shares: a function's outline, its frame, and comments."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple, Self

from ..abi.key_immediate import KeyImmediate
from ..abi.signatures import Signature
from ..ir.nodes import Buffer, Data, Mark, Node, Op
from ..target.target import Listing, Symbols
from .commentary import describe_arguments, round_comments
from .machine import Allocated, Code, Copy, Form, Placed, PlacedBlock, Slot, steps

_NEAR = 1024  # bytes into a buffer, which an offset from the stack pointer should still reach
LONGEST_BURST = 4
"""So many traps follow a return, lest skipping it run on into other code."""

_UNNAMED = Signature("", (), "")

FENCE = Form("\n".join(["nop"] * (LONGEST_BURST - 1)), cycles=3, pinned=True, fences=True)
STACK_ARGUMENT = Form("pass {s[0]}, {i[0]}", pinned=True)
"""Stores an argument for the next call. It is spelled as a store to the frame."""


class Callee(NamedTuple):
    """An immediate that names a function."""

    name: str


class Outgoing(NamedTuple):
    """An immediate that names one of the slots, at the frame's bottom, that a callee reads."""

    callee: str
    number: int


class Local(NamedTuple):
    """An immediate that names a place in the frame."""

    buffer: Buffer
    offset: int

    @staticmethod
    def serves(access: Node) -> bool:
        base, offset = access.args[:2]
        is_near = offset.op is Op.CONST and offset.value < _NEAR
        return bool(access.access.native) and base.op is Op.BUFFER and is_near

    @staticmethod
    def of(access: Node) -> "Local":
        return Local(access.args[0].buffer, access.args[1].value)


class AssemblyWriter(ABC):
    """Writes one function. A subclass lays out the frame and spells the instructions."""

    names: Sequence[str]  # of the registers
    slot_size: int  # in bytes
    far: int | None = None  # the register that reaches the parts of a frame that an offset cannot
    trap: str  # only where faults are reported

    def __init__(self, code: Allocated, signature: Signature, symbols: Symbols) -> None:
        self.code, self.signature, self.symbols = code, signature, symbols
        self.name = symbols.function(signature.name)
        self.comments = round_comments(code.code, self.names)
        self.placed = [step for step in steps(code.code) if isinstance(step, Placed)]
        self.copied = {step.to for step in steps(code.code) if isinstance(step, Copy)}
        self.defined: set[object] = {*self.copied, *(r for step in self.placed for r in step.defs)}
        self.written = self.defined.union(*(step.instr.form.clobbers for step in self.placed))
        immediates = [value for step in self.placed for value in step.instr.immediates]
        self.calls = any(isinstance(value, Callee) for value in immediates)
        passed = (value.number + 1 for value in immediates if isinstance(value, Outgoing))
        self.outgoing_slots = max(passed, default=0)
        arguments = code.routine.arguments.values()
        self.incoming_slots = sum(isinstance(place, Slot) for place in arguments)
        named = (value.buffer if isinstance(value, Local) else value for value in immediates)
        self.buffers = {value: 0 for value in named if isinstance(value, Buffer)}
        self._labels = 0
        self.stack_bytes = self.lay_out_frame()

    @classmethod
    def trial(cls, code: Allocated) -> Self:
        """A writer that only lays out the frame, to see how large it is."""
        return cls(code, _UNNAMED, Symbols(""))

    @property
    def is_near(self) -> bool:
        """Whether the code can do without the register `far`."""
        return True

    @abstractmethod
    def lay_out_frame(self) -> int:
        """Decides what is saved and where all lies, and returns the bytes of stack that takes."""

    @abstractmethod
    def prologue(self) -> Iterable[str]: ...

    @abstractmethod
    def epilogue(self) -> Iterable[str]: ...

    @abstractmethod
    def on_stack(self, stores: bool, register: int, place: Slot | Outgoing) -> Iterable[str]:
        """A store to a place on the stack, or a load from it."""

    @abstractmethod
    def instruction(self, placed: Placed) -> Iterable[str]: ...

    @abstractmethod
    def block(self, placed: PlacedBlock) -> Iterable[str]: ...

    def write(self) -> Listing:
        lines = [*self.prologue(), *self.lines(self.code.code)]
        if self.signature.reports_faults:
            lines += [self.trap] * LONGEST_BURST
        notes = describe_arguments(self.code.routine, self.names)
        return Listing(self.signature, _widen_window(lines), self.stack_bytes, notes)

    def offset(self, place: Slot | Outgoing) -> int:
        """How far up it lies, in a frame that starts with outgoing arguments and then slots."""
        if isinstance(place, Outgoing):
            return self.slot_size * place.number
        start = self.stack_bytes if place.incoming else self.slot_size * self.outgoing_slots
        return start + self.slot_size * place.number

    def copy(self, copy: Copy) -> Iterable[str]:
        to, source = copy.to, copy.source
        if isinstance(source, Slot):
            assert isinstance(to, int)
            return self.on_stack(False, to, source)
        return self.on_stack(True, source, to) if isinstance(to, Slot) else [self.move(to, source)]

    def move(self, to: int, source: int) -> str:
        return f"mov {self.names[to]}, {self.names[source]}"

    def lay_out_buffers(self, start: int, alignment: int) -> int:
        """Give each its offset in the frame, and return where they end."""
        for buffer in sorted(self.buffers, key=lambda buffer: buffer.size):
            self.buffers[buffer] = start = start + -start % alignment
            start += buffer.size
        return start + -start % alignment

    def labels(self, *words: str) -> list[str]:
        (number,) = self.numbers(1)
        return [f".L{self.name}_{word}{number}" for word in words]

    def numbers(self, count: int) -> range:
        self._labels += count
        return range(self._labels - count + 1, self._labels + 1)

    def lines(self, code: Code) -> Iterator[str]:
        for entry in code:
            if isinstance(entry, PlacedBlock):
                yield from self.block(entry)
            elif isinstance(entry, Copy):
                yield from marked(self.copy(entry), entry.mark)
            else:
                if entry in self.comments:
                    yield f"/* {self.comments[entry]} */"
                yield from marked(self._spell_placed(entry), entry.instr.mark)

    def _spell_placed(self, placed: Placed) -> Iterable[str]:
        if placed.instr.form is STACK_ARGUMENT:
            return self.on_stack(True, placed.uses[0], placed.instr.immediates[0])
        return self.epilogue() if placed.instr.form.returns else self.instruction(placed)

    def immediates(self, placed: Placed) -> list[Any]:
        return [self.immediate(value) for value in placed.instr.immediates]

    def immediate(self, value: Any) -> Any:
        if isinstance(value, Data):
            return self.symbols.table(value.home)
        if isinstance(value, KeyImmediate):
            return self.symbols.immediate(value)
        if isinstance(value, Buffer):
            return self.buffers[value]
        if isinstance(value, Local):
            return self.buffers[value.buffer] + value.offset
        return self.symbols.function(value.name) if isinstance(value, Callee) else value

    def spell(self, placed: Placed, immediates: Sequence[Any] | None = None) -> list[str]:
        d, s = ([self.names[r] for r in group] for group in (placed.defs, placed.uses))
        i = self.immediates(placed) if immediates is None else immediates
        return placed.instr.form.syntax.format(d=d, s=s, i=i).split("\n")


def marked(lines: Iterable[str], mark: str) -> Iterator[str]:
    return (
        f"{line} /* @{mark} */" if mark and is_instruction(line) else line for line in lines if line
    )


def is_instruction(line: str) -> bool:
    return not line.startswith((".", "/*")) and not line.endswith(":")


def _widen_window(lines: list[str]) -> list[str]:
    """Marks whatever runs before a window's instruction as in the window too."""
    mark = f" /* @{Mark.WINDOW} */"
    last = max((at for at, line in enumerate(lines) if line.endswith(mark)), default=0)
    opening = [
        each.removesuffix(mark) + mark if is_instruction(each) else each for each in lines[:last]
    ]
    return opening + lines[last:]
