"""One vector as its file gives it, whatever the format."""

from collections.abc import Mapping
from dataclasses import dataclass

ANOTHER_MODE = "for another mode"
MONTE_CARLO = "from a Monte Carlo test"


@dataclass(frozen=True, kw_only=True)
class Record:
    label: str  # such as "vector 3"
    fields: Mapping[str, object]  # key, iv, input and output, in hex; counter, a number
    mode: str = ""  # empty if the file does not say
    algorithm: str = ""
    block_bits: int | None = None
    unusable: str = ""  # why it serves no cipher
