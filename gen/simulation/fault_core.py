"""What fault injection needs of an instruction set, beyond its platform."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from .emulator import EmulatedPlatform, Instruction


class RegisterUse(NamedTuple):
    """The registers that an instruction uses.

    In doubt a register counts as read, which costs time but never changes an outcome.
    """

    read: frozenset[str]
    replaced: frozenset[str]  # written whole, whatever it held

    @classmethod
    def of(cls, mentioned: list[str], replaces_first: bool) -> "RegisterUse":
        first = int(replaces_first)
        return cls(frozenset(mentioned[first:]), frozenset(mentioned[:first]))


@dataclass(frozen=True, kw_only=True)
class FaultCore:
    """The registers and encodings that faults strike."""

    registers: Mapping[str, int]  # those that take faults, with Unicorn's numbers
    result: str
    nop: bytes
    size_at: Callable[[int], int]  # of an instruction, from its first 16 bits
    usage: Callable[[Instruction], RegisterUse]
    absent_bits: Mapping[str, int] = field(default_factory=dict)  # wired to zero


class Faultable(EmulatedPlatform):
    """A platform on which faults can be simulated."""

    fault_core: FaultCore
