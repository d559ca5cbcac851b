"""Options, and variants: their named sets."""

import os
from dataclasses import dataclass, field, fields, replace
from enum import StrEnum, auto
from numbers import Integral
from typing import Literal, NamedTuple, get_args

from .errors import InputError

MAX_LANES = 64

Tables = Literal["described", "linear", "fused", "circuits"]
TableMemory = Literal["ram", "flash"]
Keys = Literal["stored", "on-the-fly"]
Preference = Literal["speed", "size"]
ProtectionName = Literal[
    "none", "fault-2way", "fault-4way", "fault-hardened", "bitsliced", "masked", "masked-hardened"
]
MASKED: tuple[ProtectionName, ...] = ("masked", "masked-hardened")
SLICED: tuple[ProtectionName, ...] = ("bitsliced", *MASKED)
IN_LANES: tuple[ProtectionName, ...] = ("fault-2way", "fault-4way")
PROTECTIONS_OF_MODES: tuple[ProtectionName, ...] = ("none", "fault-hardened", *MASKED)  # described
BUDGETS = ("flash", "ram")
CHOICES: dict[str, tuple[str, ...]] = {
    "tables": get_args(Tables),
    "table_memory": get_args(TableMemory),
    "keys": get_args(Keys),
    "protection": get_args(ProtectionName),
    "prefer": get_args(Preference),
}


class ModeObject:
    """The base of Aead, Mac and Hash, by which an option can be one."""


ModeArgument = str | os.PathLike[str] | ModeObject


@dataclass(frozen=True, kw_only=True)
class Options:
    """Choices that override a variant's. None leaves one to the variant, or to the compiler."""

    # A name such as "cbc", a file or an object; None for the cipher's own functions.
    mode: ModeArgument | None = None
    only: tuple[str, ...] | None = None  # the functions to export, without the prefix
    lanes: int | None = None  # blocks at once in the bulk functions
    pack: int | None = None  # words of one block that share a register
    unroll: int | None = None  # rounds in the body of a loop; 0 for no loop
    precompute: bool | None = None  # take what the nonce fixes out of the counter loop
    # Only the description's tables; also tables for linear functions of a byte; look-ups fused
    # with the linear layer after them; or circuits, and no table that a secret indexes.
    tables: Tables | None = None
    table_memory: TableMemory | None = None  # where flash is a separate address space
    keys: Keys | None = None  # round keys: in the key structure, or made during each call
    protection: ProtectionName | None = None
    reserve: tuple[str, ...] | None = None  # registers that the code must not touch
    strict_alignment: bool | None = None  # make no misaligned access, even where the core can
    clear_stack: bool | None = None  # and the scratch registers, before each return
    prefer: Preference | None = None  # wherever the compiler can trade one for the other
    share_rounds: bool | None = None  # functions call one copy of the rounds, or hold their own
    short_products: bool | None = None  # in a mode's finite field: the least code, however slow
    # Budgets in bytes, for the whole file. The compiler searches the options that are left open.
    flash: int | None = None
    ram: int | None = None
    key: bytes | None = field(default=None, repr=False)  # to build into the code
    # With such a key, the lengths that a mode's setter would have bound it to.
    nonce_bytes: int | None = None
    tag_bytes: int | None = None

    def __post_init__(self) -> None:
        for name in (each.name for each in fields(self) if each.type == bool | None):
            if (value := getattr(self, name)) not in (None, True, False):
                raise InputError(f"{name} is {value!r}; use True, False or None")
        for name in ("lanes", "unroll"):
            if not isinstance(value := getattr(self, name), Integral | None):
                raise InputError(f"{name} is {value!r}; use a whole number")
        if self.lanes is not None and not 1 <= self.lanes <= MAX_LANES:
            raise InputError(f"lanes is {self.lanes}; use 1 to {MAX_LANES}")
        if self.pack not in (None, 1, 2, 4):
            raise InputError(f"pack is {self.pack}; use 1, 2 or 4")
        if self.unroll is not None and self.unroll < 0:
            raise InputError(f"unroll is {self.unroll}; use a number of rounds, or 0 for all")
        for name in BUDGETS:
            if (size := getattr(self, name)) is not None and (type(size) is not int or size < 1):
                raise InputError(f"{name} is {size!r}; use a whole number of bytes, from 1 up")
        for name, choices in CHOICES.items():
            if (value := getattr(self, name)) not in (None, *choices):
                raise InputError(f"{name} is {value!r}; use one of {', '.join(choices)}")
        if not isinstance(self.mode, str | os.PathLike | ModeObject | None):
            raise InputError(f"mode is {self.mode!r}; use the name of a mode, its file, or None")
        for name in ("nonce_bytes", "tag_bytes"):
            if (size := getattr(self, name)) is not None and (type(size) is not int or size < 0):
                raise InputError(f"{name} is {size!r}; use a whole number of bytes")
        for name, example in (("reserve", "r9"), ("only", "encrypt")):
            if (value := getattr(self, name)) is not None and not _are_names(value):
                raise InputError(f"{name} is {value!r}; use a tuple of names, such as {(example,)}")
        if self.key is not None and not (isinstance(self.key, bytes) and self.key):
            found = "empty" if isinstance(self.key, bytes) else f"a {type(self.key).__name__}"
            raise InputError(f"key is {found}; use bytes, as bytes.fromhex gives, or None")
        if self.only == ():
            raise InputError("--only names no function; name one, such as encrypt, or leave it out")

    @property
    def mode_name(self) -> str | None:
        """The mode in a job's options, where a name has taken the place of any file or object."""
        assert isinstance(self.mode, str | None)
        return self.mode


def _are_names(value: object) -> bool:
    return isinstance(value, tuple) and all(isinstance(each, str) for each in value)


class Cost(NamedTuple):
    """What code takes: cycles for each block, and bytes of flash and of RAM."""

    cycles: float = 0
    flash: float = 0
    ram: float = 0

    def price(self, weights: "Cost") -> float:
        return sum(amount * weight for amount, weight in zip(self, weights, strict=True))


# What a cycle and a byte are worth. For speed, a call of 30 cycles is paid to save 24 KB of code;
# for size, to save hardly more than its own bytes. They are set so that `fast` copies the rounds
# of every built-in cipher on every target, and `small` calls them.
FOR_SPEED = Cost(cycles=1, flash=1 / 800, ram=0)
FOR_SIZE = Cost(cycles=1, flash=100, ram=10)


class Trait(StrEnum):
    """What a description has, which decides the variants that are worth offering for it."""

    KEY = auto()
    LOOKUPS = auto()
    LINEAR_BYTES = auto()  # a linear function of one byte, which a table could replace
    TABLES = auto()  # either look-ups or linear bytes


@dataclass(frozen=True)
class Variant:
    """A named set of options, and the targets and ciphers that it is offered for."""

    name: str
    summary: str
    options: Options = Options()
    compact: bool = False  # prefer size: roll rounds and key schedules
    weights: Cost = FOR_SPEED  # by which a call of the rounds is weighed against a copy
    targets: tuple[str, ...] | None = None  # names of targets or of their families; None: all
    needs: tuple[Trait, ...] = ()
    has_default_tables: bool = False  # nobody asked for them, so the planner may try others

    @property
    def avoids_lookups(self) -> bool:
        """Whether circuits compute the tables, so that no secret indexes memory."""
        return self.options.tables == "circuits" or self.options.protection in SLICED

    @property
    def wants_one_copy(self) -> bool:
        """Whether a few cycles are worth paying to keep no second copy of rounds or of a setter."""
        shares = self.options.share_rounds
        return self.weights == FOR_SIZE if shares is None else shares

    def overridden(self, options: Options) -> "Variant":
        given = {each.name: getattr(options, each.name) for each in fields(options)}
        chosen = replace(self.options, **{k: v for k, v in given.items() if v is not None})
        if options.prefer is None:
            return replace(self, options=chosen)
        compact = options.prefer == "size"
        weights = FOR_SIZE if compact else FOR_SPEED
        return replace(self, options=chosen, compact=compact, weights=weights)


FAST = Variant("fast", "each function in its quickest form")
SMALL = Variant(
    "small", "rolled loops: little flash and RAM", Options(lanes=1), True, weights=FOR_SIZE
)
CONSTANT_TIME = Variant(
    "constant-time", "as fast, with no memory indexed by a secret", Options(tables="circuits")
)
