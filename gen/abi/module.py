"""What the compiler hands to the checks and to the user."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from ..constructions.construction import Construction
from ..describe.trace import Traced
from ..names import with_mode
from ..options import SLICED
from ..simulation.machine import Platform
from .signatures import Role, Signature

STATUS_OK = 0x5AA5C33C
STATUS_TOO_LONG = 0x3CC35AA5
STATUS_BAD_TAG = 0x69966996
STATUS_BAD_LENGTH = 0x0FF0F00F
STATUS_FAILED = 0  # a detected fault, or a failed self-test
STATUSES = {
    "OK": STATUS_OK,
    "TOO_LONG": STATUS_TOO_LONG,
    "BAD_TAG": STATUS_BAD_TAG,
    "BAD_LENGTH": STATUS_BAD_LENGTH,
    "FAILED": STATUS_FAILED,
}

STREAM_BLOCKS = 1 << 32
"""How many blocks a stream cipher can number under one nonce."""

START_UP_BYTES = 256
"""The flash that a module must leave for a chip's interrupt table and the C run-time."""

FAULT_MARK = 3
"""This byte of every P_state is zero, unless a protection has noticed a fault."""


class Footprint(NamedTuple):
    """What a file adds to a program, in bytes."""

    flash: int
    ram: int


@dataclass(frozen=True, eq=False)
class Module:
    """One cipher, compiled for one target in one variant."""

    cipher: Traced
    target: str
    platform: Callable[[], Platform]  # loads what runs its code
    variant: str
    prefix: str
    source_name: str  # P.S or P.c
    source: str
    header: str  # the text of P.h
    signatures: Mapping[str, Signature]  # of all that it exports, by name without the prefix
    key_bytes: int  # sizeof(P_key), or 0 if there is none or it goes unused
    decrypt_key_bytes: int
    stack_bytes: int | None  # P_STACK_BYTES; None where a C compiler decides
    batch_blocks: int  # blocks at once in the bulk functions
    secret_tables: tuple[str, ...]  # symbols of the tables that a secret indexes
    thresholds: tuple[int, ...] = ()  # the blocks from which masked code takes batches, each way
    mode: str = ""  # empty for the cipher's own interface
    construction: Construction | None = None  # if the mode is a described one
    fixed_lengths: Mapping[str, int] | None = None  # of its "nonce" and "tag", under a built-in key
    key_alignments: Mapping[str, int] = field(default_factory=dict)  # by the name of the type
    state_bytes: int = 0  # sizeof(P_state)
    state_alignment: int = 1
    protection: str = "none"
    uses_random: bool = False
    strict_alignment: bool = False  # it promises to make no misaligned access
    clears_stack: bool = False  # and the scratch registers, before each return
    notes: tuple[str, ...] = ()  # for the header
    cautions: tuple[str, ...] = ()  # likewise: how the mode may be misused
    static_footprint: Footprint | None = None  # of code and tables, if the target counts it itself
    built_in_key: bytes | None = field(default=None, repr=False)
    fingerprint: str = ""  # ties a header to its source

    @property
    def name(self) -> str:
        """The cipher's name, followed by the mode's."""
        return with_mode(self.cipher.name, self.mode)

    @property
    def key_length(self) -> int:
        """The bytes in the key itself. A mode over a permutation has a key of its own."""
        return (self.construction or self.cipher).key_bytes

    def usual_length(self, name: str) -> int:
        """Of a described mode's "nonce" or "tag": the built-in key's, or else a good choice."""
        assert self.construction
        return (self.fixed_lengths or self.construction.usual_lengths)[name]

    @property
    def functions(self) -> tuple[str, ...]:
        """The exported functions that set keys or run the rounds themselves."""
        return tuple(name for name, each in self.signatures.items() if not each.is_companion)

    @property
    def companions(self) -> tuple[str, ...]:
        """The exported functions that only call or serve the others."""
        return tuple(name for name, each in self.signatures.items() if each.is_companion)

    @property
    def exported(self) -> tuple[str, ...]:
        return *self.functions, *self.companions

    @property
    def workers(self) -> list[Signature]:
        """The functions through which a caller reaches all the cipher's code.

        An update is among them only if it stands in for a one-shot function that is local.
        """
        return [
            each
            for each in self.signatures.values()
            if not each.is_companion
            or (each.takes_message and each.one_shot and each.one_shot.name not in self.signatures)
        ]

    @property
    def setters(self) -> list[Signature]:
        return [each for each in self.signatures.values() if each.sets_key]

    @property
    def refreshers(self) -> list[Signature]:
        return [each for each in self.signatures.values() if Role.REFRESHED in each.roles]

    @property
    def key_sizes(self) -> dict[str, int]:
        """The size of each key structure, by the name of its type."""
        sizes = {"key": self.key_bytes, "decrypt_key": self.decrypt_key_bytes}
        used = {signature.key_type for signature in self.signatures.values()}
        return {name: size for name, size in sizes.items() if name in used}

    @property
    def generator(self) -> str:
        """The symbol of the function that the user supplies if the module needs randomness."""
        return f"{self.prefix}_random"

    @property
    def is_masked(self) -> bool:
        return self.protection.startswith("masked")

    @property
    def leaves_no_secret(self) -> bool:
        """Whether it promises that of the stack and the registers, after each call."""
        return self.clears_stack or self.is_masked

    @property
    def is_sliced_or_masked(self) -> bool:
        """Either kind is long code that works mostly on the stack."""
        return self.protection in SLICED

    def lanes(self, signature: Signature) -> int:
        """How many blocks the function runs at once."""
        return self.batch_blocks if signature.is_bulk and not signature.is_serial else 1

    def setter(self, signature: Signature, *, from_shares: bool = False) -> Signature:
        """The function that fills its key structure; from shares, if asked and if there is one."""
        setters = [each for each in self.setters if each.key_type == signature.key_type]
        return max(setters, key=lambda each: (Role.SHARE in each.roles) == from_shares)

    def partner(self, signature: Signature, role: Role) -> Signature | None:
        """The function that works on the same message in pieces, and takes that `role`."""
        others = (each for each in self.signatures.values() if role in each.roles)
        return next((each for each in others if each.one_shot == signature.one_shot), None)

    @property
    def files(self) -> dict[str, str]:
        return {self.source_name: self.source, f"{self.prefix}.h": self.header}
