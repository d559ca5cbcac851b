"""The ways in which masked code holds one word. A public word is simply its node."""

from dataclasses import dataclass

from ....ir.nodes import Node
from .linear import LinearMap, MaskedSum


@dataclass(frozen=True, eq=False)
class Masked:
    """Under a mask that the palette can make."""

    word: Node
    sum: MaskedSum
    # If an instruction can make it from an operand at no cost: that operand, and the shift or
    # rotation, or else None for a complement.
    view: "tuple[Masked, LinearMap | None] | None" = None

    @property
    def root(self) -> "Masked":
        return self.view[0].root if self.view else self


@dataclass(frozen=True, eq=False)
class Stored:
    """Made by linear operations from memory, where each byte has a mask of its own."""

    word: Node
    mask: Node
    # A stretch of code with no store. Two of its loads share a mask only if they share the secret.
    era: object


@dataclass(frozen=True, eq=False)
class Unmasked:
    """A secret of the caller's. Only marked instructions may handle it."""

    word: Node


@dataclass(frozen=True, eq=False)
class Blended:
    """The XOR of these two, which waits until the first has a mask that can hide the second.

    Its own may not do: a shift empties some of its bits, and a key's is the same in every call.
    """

    stored: Stored
    plain: Unmasked


Hidden = Masked | Stored | Unmasked | Blended
HeldWord = Hidden | Node
