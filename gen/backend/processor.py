"""What the back end asks of an instruction set."""

import math
from abc import abstractmethod
from collections.abc import Mapping, Sequence
from typing import ClassVar

from ..abi.signatures import Signature
from ..errors import InputError
from ..ir.nodes import Condition, Node, Op
from ..options import Options
from ..target.features import Features
from ..target.target import Listing, Symbols, Target
from .machine import (
    Allocated,
    Copy,
    Form,
    Instr,
    Location,
    Placed,
    PlacedStep,
    Registers,
    Routine,
    Slot,
)
from .secrecy import Secrecy
from .select import Rule, Selector
from .short_encodings import ShortEncoding
from .writer import AssemblyWriter


class Processor(Target):
    """An instruction set, with its ABI.

    The defaults suit a core on which each argument takes one register or one stack slot.
    """

    rules: ClassVar[Mapping[Op, Rule]]
    writer: ClassVar[type[AssemblyWriter]]
    reservable: ClassVar[Mapping[str, int]]  # the registers that a user may keep, by name
    call_form: ClassVar[Form]  # its operand registers are the ABI's for arguments
    return_form: ClassVar[Form]
    load_stall: ClassVar[int] = 0  # cycles that a load saves if it comes straight after another
    longest_load_group: ClassVar[float] = math.inf  # more round keys at once would gain nothing

    @property
    @abstractmethod
    def features(self) -> Features: ...

    def defaults(self, compact: bool) -> Options:
        """Prefers tables for linear functions where SIMD registers hold them, and nothing leaks."""
        return Options(tables="linear") if self.features.simd else Options()

    def reserved(self, names: Sequence[str]) -> set[int]:
        for name in names:
            if name.lower() not in self.reservable:
                allowed = ", ".join(self.reservable)
                raise InputError(
                    f"{name!r} cannot be reserved on {self.name}; use any of {allowed}"
                )
        return {self.reservable[name.lower()] for name in names}

    @abstractmethod
    def register_sets(self, compact: bool) -> Sequence[Registers]:
        """The sets to allocate from. Each is tried in turn, until one suits the code's frame."""

    def can_frame(self, code: Allocated, registers: Registers) -> bool:
        """Whether the writer reaches all of the frame without a register of `registers`."""
        return self.writer.far not in registers.banks[0] or self.writer.trial(code).is_near

    def arguments(self, signature: Signature) -> Sequence[tuple[str, Location]]:
        """The name and the place of each of the lowered function's params."""
        names, registers = [p.name for p in signature.parameters], self.call_form.operand_registers
        stacked = (Slot(number=at, incoming=True) for at in range(len(names) - len(registers)))
        places: list[Location] = [*registers, *stacked]
        return list(zip(names, places, strict=False))

    def select(self, selector: Selector, node: Node) -> None:
        """Emit the instructions that define `node`."""
        self.rules[node.op](selector, node)

    def resizes_in_place(self, node: Node) -> bool:
        """Whether the register of a RESIZE's operand already holds its result."""
        return False

    @abstractmethod
    def branch(self, selector: Selector, condition: Condition, holds: bool) -> Instr:
        """The branch that is taken when the condition's truth is `holds`."""

    def leave(self, selector: Selector, results: Sequence[Node]) -> None:
        selector.emit(self.return_form, [], results)

    def combine(self, routine: Routine, registers: Registers) -> None:
        """Merge scheduled instructions, in place, before registers are allocated."""

    def short_encoding(self, placed: Placed) -> ShortEncoding | None:
        """Which registers would make the instruction shorter, if any would."""
        return None

    def prepare_for_secrets(
        self, routine: Routine, registers: Registers, secrecy: Secrecy
    ) -> Registers:
        """Constrain a masked routine, and keep registers for clearing. Only masking asks this."""
        raise NotImplementedError

    def clear_secrets(self, code: Allocated, secrecy: Secrecy) -> Allocated:
        raise NotImplementedError

    @abstractmethod
    def scratch_clearing(self) -> Sequence[str]:
        """Instructions that overwrite the flags and all scratch registers but a 32-bit result's."""

    def cycles(self, steps: Sequence[PlacedStep]) -> int:
        """The modelled cost of straight-line code."""
        return sum(1 if isinstance(step, Copy) else step.instr.form.cycles for step in steps)

    def write(self, code: Allocated, signature: Signature, symbols: Symbols) -> Listing:
        return self.writer(code, signature, symbols).write()
