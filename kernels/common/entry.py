"""What the catalogue records about a built-in cipher or mode."""

from dataclasses import dataclass

from ...gen.constructions.kinds import ModeDescription
from ...gen.describe.ciphers import Cipher
from ...gen.options import Options, Trait, Variant

ARX = frozenset({Trait.KEY})
S_BOXES = frozenset({Trait.LOOKUPS, Trait.TABLES})


def paper_lanes(count: int) -> Variant:
    summary = f"{count} blocks at once, as in the paper on counter mode for ARMv8"
    return Variant(f"lanes-{count}", summary, Options(lanes=count), targets=("aarch64",))


@dataclass(frozen=True)
class Published:
    """A paper's figure, to stand beside ours for one function of one variant."""

    target: str
    variant: str
    function: str
    cycles_per_byte: float
    code_bytes: int | None
    source: str  # the paper's title


@dataclass(frozen=True)
class Entry:
    name: str
    summary: str
    cipher: Cipher
    variants: tuple[Variant, ...] = ()  # beyond, or in place of, those that any cipher has
    published: tuple[Published, ...] = ()
    caveats: tuple[str, ...] = ()  # for the header
    traits: frozenset[Trait] = ARX  # a test compares them with the description


@dataclass(frozen=True)
class ModeEntry:
    """A mode over any block cipher; or a construction, which is a mode over its own primitive."""

    name: str
    summary: str
    mode: ModeDescription
    mismatch_hint: str = ""  # why a whole file of vectors may disagree with it
    multiplies: bool = False  # in a finite field; a test compares this with the description
