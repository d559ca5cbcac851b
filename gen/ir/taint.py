"""What a value depends on: a secret, a share of one, or one copy of a redundant computation.

A taint is a set of the flags below. The builder gives each operation the union of its operands',
so no pass can lose one. Only a `Crossing` takes a flag away.
"""

from dataclasses import dataclass
from enum import StrEnum, auto
from typing import ClassVar

Taint = int  # not an IntFlag, whose union is too slow for the builder's inner loop

PUBLIC: Taint = 0
SECRET: Taint = 1
SHARES: tuple[Taint, Taint] = (2, 4)
COPIES: tuple[Taint, Taint] = (8, 16)
ANY_SHARE: Taint = SHARES[0] | SHARES[1]
ANY_COPY: Taint = COPIES[0] | COPIES[1]


class Crossing(StrEnum):
    """The attribute of an OPAQUE operation that lowers its operand's taint."""

    REVEAL = auto()  # shares have been joined: it is a plain secret from here on
    DECLASSIFY = auto()  # it may steer a branch, as the verdict of a comparison does
    FIRST_SHARE = auto()  # an output of a gadget, which has mixed both shares to make it
    SECOND_SHARE = auto()


_AFTER = {
    Crossing.REVEAL: SECRET,
    Crossing.DECLASSIFY: PUBLIC,
    Crossing.FIRST_SHARE: SHARES[0],
    Crossing.SECOND_SHARE: SHARES[1],
}


def crossed(crossing: Crossing, taint: Taint) -> Taint:
    return taint & ANY_COPY | _AFTER[crossing]


@dataclass(frozen=True, eq=False)
class Wire:
    """What is known of a value in masked code, beyond its taint. As it stands, nothing."""

    op: str  # the Op that makes the value
    may_move: ClassVar[bool] = False  # its place among the other instructions was not chosen

    def may_follow(self, old: "Wire") -> bool:
        """Whether its XOR with `old` is independent of the secrets."""
        return False

    @property
    def is_fresh(self) -> bool:
        """Whether it is independent of a key's shares, which are the same in every call."""
        return False


class PublicWire(Wire):
    """A public word that may vary with the caller's data, as a nonce or a counter does.

    Only a fresh word may meet it. Otherwise, averaging over nonces would give a share of the key.
    """

    @property
    def is_fresh(self) -> bool:
        return True


class BareWire(Wire):
    """A plain secret. Even a public value may replace it only in a marked instruction."""

    may_move = True


UNKNOWN = Wire("")
VARYING = PublicWire("")


def names_of(taint: Taint) -> list[str]:
    """The flags in `taint`, as a dump writes them."""
    flags = (SECRET, *SHARES, *COPIES)
    names = ("secret", "share0", "share1", "copy0", "copy1")
    return [name for flag, name in zip(flags, names, strict=True) if taint & flag]
