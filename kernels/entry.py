"""What the catalogue records about a built-in cipher."""

from dataclasses import dataclass

from roundsmith.gen.describe.ciphers import Cipher
from roundsmith.gen.options import Variant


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
    variants: tuple[Variant, ...] = ()  # beyond `fast` and `small`, which every cipher has
    published: tuple[Published, ...] = ()
