"""The record of a target."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import ClassVar, NamedTuple

from ..abi.key_immediate import KeyImmediate
from ..abi.module import Footprint, Module
from ..abi.signatures import Signature
from ..describe.trace import Traced
from ..ir.nodes import U32, Data, Function, Kind, Type
from ..options import Options, Variant
from ..simulation.machine import Platform
from .build import Guard, Toolchain


@dataclass
class Symbols:
    """The names in one generated file."""

    prefix: str
    tables: dict[Data, str] = field(default_factory=dict)
    signatures: dict[str, Signature] = field(default_factory=dict)
    immediates: dict[KeyImmediate, str] = field(default_factory=dict)

    def function(self, name: str) -> str:
        return f"{self.prefix}_{name}"

    def table(self, data: Data) -> str:
        return self.tables.setdefault(data, f"{self.prefix}_table{len(self.tables)}")

    def immediate(self, value: KeyImmediate) -> str:
        return self.immediates.setdefault(value, f".L{self.prefix}_key{len(self.immediates)}")


class Listing(NamedTuple):
    """The text of one function."""

    signature: Signature
    lines: Sequence[str]
    stack_bytes: int | None = None  # its own frame, without its callees'
    notes: Sequence[str] = ()
    call_bytes: int = 0  # what each of its calls pushes
    unwinding: Sequence[str] = ()  # directives that describe its frame, where DWARF's do not serve


@dataclass(frozen=True, kw_only=True)
class Target(ABC):
    """All that is known of one target. A subclass compiles for it, and the fields say the rest."""

    name: str
    summary: str
    toolchain: Toolchain
    # Loads what runs its code, with its models of faults and leakage if it has them. The import
    # waits for the call, since emulators are slow to load.
    platform: Callable[[], Platform]
    guard: Guard | None = None
    cores: tuple[str, ...] = ()  # those that it serves, and so the chips that have them
    devices: tuple["Target", ...] = ()  # chips whose features decide the code, each a target
    protections: frozenset[str] = frozenset({"none"})  # the values that `--protection` may take

    address_bits: ClassVar[int]
    template: ClassVar[str]  # the frame of the source file, named for its suffix: `source.S.j2`
    header_template: ClassVar[str] = "header.h.j2"
    may_cache: ClassVar[bool] = True  # so the address of a load may decide its time

    @property
    def family(self) -> str:
        """The name under which `list` shows it. The devices of one target share that."""
        return self.name

    @property
    def suffix(self) -> str:
        return self.template.split(".")[-2]

    @property
    def address(self) -> Type:
        return Type(self.address_bits, kind=Kind.ADDRESS)

    @property
    def size(self) -> Type:
        return Type(self.address_bits, kind=Kind.SIZE)

    @property
    def longest(self) -> Type:
        return self.size if self.address_bits >= U32.bits else U32

    def template_values(self, listings: Sequence[Listing]) -> Mapping[str, object]:
        return {}

    def defaults(self, compact: bool) -> Options:
        return Options()

    def settled(self, variant: Variant) -> Variant:
        """The variant, with the target's own choices for the options that are still open."""
        is_open = variant.has_default_tables or variant.options.tables is None
        base = replace(variant, options=self.defaults(variant.compact), has_default_tables=is_open)
        return base.overridden(variant.options)

    def larger_chips(self) -> Sequence[str]:
        """Common chips that run the same code and have more memory, the smallest first."""
        return ()

    def footprint(self, listings: Sequence[Listing], tables: Iterable[Data]) -> Footprint | None:
        """What code and tables take at most, or None to have it read from the assembled file."""
        return None

    def check_cipher(self, cipher: Traced) -> None:
        """Raise TooBig if the target's memories cannot hold any module of the cipher."""
        return

    def check_fit(self, module: Module, listings: Sequence[Listing], symbols: Symbols) -> None:
        """Raise TooBig if the target's memories cannot hold the module."""
        return


class Language(Target):
    """A target whose own compiler selects instructions and allocates registers."""

    @property
    def longest(self) -> Type:
        return Type(self.address_bits)  # its sizes may turn out narrower than 32 bits

    @abstractmethod
    def write(self, function: Function, signature: Signature, symbols: Symbols) -> Listing: ...
