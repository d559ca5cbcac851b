"""What the back end asks of an instruction set."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence

from ..abi.signatures import Signature
from ..errors import InputError
from ..ir.nodes import Condition, Node
from ..target.features import Features
from ..target.target import Listing, Symbols, Target
from .machine import Allocated, Copy, Instr, Location, Registers, Routine, Step
from .secrecy import Secrecy
from .select import Selector


class Processor(Target):
    """An instruction set, with its ABI."""

    @property
    @abstractmethod
    def features(self) -> Features: ...

    @property
    @abstractmethod
    def reservable(self) -> Mapping[str, int]:
        """The registers that a user may keep from the code, by name."""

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
        return True

    @abstractmethod
    def arguments(self, signature: Signature) -> Sequence[tuple[str, Location]]:
        """The name and the place of each of the lowered function's params."""

    @abstractmethod
    def select(self, selector: Selector, node: Node) -> None:
        """Emit the instructions that define `node`."""

    @abstractmethod
    def branch(self, selector: Selector, condition: Condition, holds: bool) -> Instr:
        """The branch that is taken when the condition's truth is `holds`."""

    @abstractmethod
    def leave(self, selector: Selector, results: Sequence[Node]) -> None: ...

    @abstractmethod
    def combine(self, routine: Routine, registers: Registers) -> None:
        """Merge scheduled instructions, in place, before registers are allocated."""

    def prepare_for_secrets(
        self, routine: Routine, registers: Registers, secrecy: Secrecy
    ) -> Registers:
        """Only where masking is offered: constrain the routine, and keep registers for clearing."""
        raise NotImplementedError

    def clear_secrets(self, code: Allocated, secrecy: Secrecy) -> Allocated:
        raise NotImplementedError

    def cycles(self, steps: Sequence[Step]) -> int:
        """The modelled cost of straight-line code."""
        return sum(1 if isinstance(step, Copy) else step.instr.form.cycles for step in steps)

    @abstractmethod
    def write(self, code: Allocated, signature: Signature, symbols: Symbols) -> Listing: ...
