"""What the compiler asks of a target."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from roundsmith.gen.backend.machine import Allocated, Instr, Location, Registers, Routine, Step
from roundsmith.gen.backend.select import Selector
from roundsmith.gen.ir.nodes import Condition, Data, Function, Kind, Node, Type
from roundsmith.gen.modes.signatures import Signature


class Features(NamedTuple):
    """What the passes may count on. They name no instruction."""

    lane_arithmetic: bool  # sums of 8- and 16-bit lanes
    halves: bool  # joining halves of two registers
    # Whether `op` takes this constant without a register, when its operand is rotated by so much.
    is_immediate: Callable[..., bool]


@dataclass
class Symbols:
    """The names in one generated file."""

    prefix: str
    tables: dict[Data, str] = field(default_factory=dict)

    def function(self, name: str) -> str:
        return f"{self.prefix}_{name}"

    def table(self, data: Data) -> str:
        return self.tables.setdefault(data, f"{self.prefix}_table{len(self.tables)}")


class Listing(NamedTuple):
    """The text of one function."""

    signature: Signature
    lines: Sequence[str]
    stack_bytes: int | None = None  # its own frame, without its callees'
    notes: Sequence[str] = ()


@dataclass(frozen=True)
class Target(ABC):
    name: str
    summary: str

    @property
    @abstractmethod
    def address_bits(self) -> int: ...

    @property
    @abstractmethod
    def template(self) -> str:
        """The frame of the source file, named for its suffix: `thumb.S.j2`."""

    @property
    def address(self) -> Type:
        return Type(self.address_bits, kind=Kind.ADDRESS)

    @property
    def size(self) -> Type:
        return Type(self.address_bits, kind=Kind.SIZE)

    def template_values(self, listings: Sequence[Listing]) -> Mapping[str, object]:
        return {}


class Language(Target):
    """A target whose own compiler selects instructions and allocates registers."""

    @abstractmethod
    def write(self, function: Function, signature: Signature, symbols: Symbols) -> Listing: ...


class Processor(Target):
    """An instruction set, with its ABI."""

    @property
    @abstractmethod
    def features(self) -> Features: ...

    @abstractmethod
    def registers(self, compact: bool) -> Registers: ...

    @abstractmethod
    def argument(self, position: int) -> Location: ...

    @abstractmethod
    def select(self, selector: Selector, node: Node) -> None:
        """Emit the instructions that define `node`."""

    @abstractmethod
    def branch(self, selector: Selector, condition: Condition, holds: bool) -> Instr:
        """The branch that is taken when the condition's truth is `holds`."""

    @abstractmethod
    def leave(self, selector: Selector, results: Sequence[Node]) -> None: ...

    @abstractmethod
    def combine(self, routine: Routine) -> None:
        """Merge scheduled instructions, in place, before registers are allocated."""

    @abstractmethod
    def cycles(self, steps: Sequence[Step]) -> int:
        """The modelled cost of straight-line code."""

    @abstractmethod
    def write(self, code: Allocated, signature: Signature, symbols: Symbols) -> Listing: ...
