"""What the public functions return."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from .proof_results import ModuleProof

Progress = Callable[[int, int], object]  # pieces of work done, and in all


class SkippedWarning(UserWarning):
    """One of several modules was left out, because the compiler refuses it."""


class IdleOptionWarning(UserWarning):
    """An option changes nothing: the generated code is the same without it."""


@dataclass(frozen=True, kw_only=True)
class CipherInfo:
    """One built-in cipher."""

    name: str
    summary: str
    variants: Mapping[str, tuple[str, ...]]  # by target


@dataclass(frozen=True, kw_only=True)
class Catalog:
    """The built-in ciphers, and a summary of each target, variant, mode and construction."""

    ciphers: tuple[CipherInfo, ...]
    targets: Mapping[str, str]
    chips: Mapping[str, str | None]  # the back end of each; None where only `c` serves
    variants: Mapping[str, str]
    modes: Mapping[str, str] = field(default_factory=dict)
    constructions: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class Emitted:
    """The files that `emit` wrote, and what their user should know."""

    source: Path
    header: Path
    others: tuple[Path, ...]  # build files, and the OpenMP source
    secret_tables: tuple[str, ...]  # a cache can leak which of their entries are read
    warnings: tuple[str, ...]
    dump: str | None = None  # the IR, if `dump_after` named a pass
    # For the whole file. They are None for portable C.
    flash_bytes: int | None = None  # code, tables and their padding
    ram_bytes: int | None = None  # key structures, stack and tables
    chosen: tuple[str, ...] | None = None  # under a budget, the flags that the search added
    proof: ModuleProof | None = None  # if one was asked for


@dataclass(frozen=True, kw_only=True)
class Verified:
    """One cipher, target and variant that passed every check."""

    cipher: str
    target: str
    variant: str
    calls: int
    vectors_run: int = 0  # from the vector file, if one was given
    vectors_skipped: Mapping[str, int] = field(default_factory=dict)  # by reason
    left_out: Mapping[str, int] = field(default_factory=dict)  # cases that were not run, by reason
    mode: str | None = None  # None for the cipher's own functions


@dataclass(frozen=True, kw_only=True)
class Measurement:
    """One call of one function, beside compiled C and a published figure where there are any."""

    cipher: str
    target: str
    variant: str
    function: str
    core: str
    basis: str  # how the cycles were found, such as "modelled"
    input_bytes: int  # of the message, or of the key in a key set-up
    cycles: int
    cycles_per_byte: float
    code_bytes: int
    table_bytes: int
    key_bytes: int
    stack_bytes: int
    c_optimization: str
    unit: str = "cycles"  # or "instructions": what the fields named cycles count
    with_key_setup: bool = False
    lanes: int = 1  # blocks at once
    ram_table_bytes: int = 0  # those of the tables that take RAM too
    random_bytes: int = 0
    precompute_gain: float | None = None  # in per cent of the cost without it
    estimated_cycles_per_byte: Mapping[str, float] = field(default_factory=dict)  # by core
    c_cycles: int | None = None
    c_cycles_per_byte: float | None = None
    c_code_bytes: int | None = None
    c_table_bytes: int | None = None
    c_key_bytes: int | None = None
    c_stack_bytes: int | None = None
    published_cycles_per_byte: float | None = None
    published_code_bytes: int | None = None
    published_source: str | None = None
    mode: str | None = None  # None for the cipher's own functions
    # For the whole file, as in `Emitted`.
    file_flash_bytes: int | None = None
    file_ram_bytes: int | None = None
    chosen: str | None = None


@dataclass(frozen=True, kw_only=True)
class LengthCurve:
    """The cost of one call, for each length of message."""

    label: str
    function: str
    unit: str
    basis: str
    lengths: tuple[int, ...]
    cycles: tuple[int, ...]


@dataclass(frozen=True, kw_only=True)
class FlashPoint:
    """The file that a budget of `flash_bytes` gives, as does any below the next point's."""

    cipher: str
    mode: str | None
    target: str
    variant: str
    unit: str
    basis: str
    with_key_setup: bool
    flash_bytes: int
    ram_bytes: int
    chosen: str  # the flags that make the same code with no search
    cycles_per_byte: Mapping[str, float]  # by function, setters aside
