"""What the compiler hands to the checks and to the user."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from ..describe.trace import Traced
from ..names import with_mode
from ..simulation.machine import Platform
from .signatures import Signature

STATUS_OK = 0x5AA5C33C
STATUS_TOO_LONG = 0x3CC35AA5
STATUS_FAILED = 0  # a detected fault, or a failed self-test

FAULT_MARK = 3
"""This byte of every P_state is zero, unless a protection has noticed a fault."""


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
    functions: tuple[str, ...]  # without the prefix, such as "ctr"
    key_bytes: int  # sizeof(P_key), or 0 if there is none
    decrypt_key_bytes: int
    stack_bytes: int | None  # P_STACK_BYTES; None where a C compiler decides
    batch_blocks: int  # blocks at once in the bulk functions
    secret_tables: tuple[str, ...]  # symbols of the tables that a secret indexes
    mode: str = ""  # empty for the cipher's own interface
    signatures: Mapping[str, Signature] = field(default_factory=dict)  # of all that is exported
    companions: tuple[str, ...] = ()  # further functions, which only call or serve the others
    state_bytes: int = 0  # sizeof(P_state)
    protection: str = "none"
    has_status: bool = False  # every function reports faults
    uses_random: bool = False
    takes_shares: bool = False
    strict_alignment: bool = False  # it promises to make no misaligned access
    notes: tuple[str, ...] = ()  # for the header
    cautions: tuple[str, ...] = ()  # likewise: how the mode may be misused
    fingerprint: str = ""  # ties a header to its source

    @property
    def name(self) -> str:
        """The cipher's name, followed by the mode's."""
        return with_mode(self.cipher.name, self.mode)

    @property
    def exported(self) -> tuple[str, ...]:
        return *self.functions, *self.companions

    @property
    def files(self) -> dict[str, str]:
        return {self.source_name: self.source, f"{self.prefix}.h": self.header}
