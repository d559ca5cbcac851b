"""One vector as its file gives it, whatever the format."""

from collections.abc import Mapping
from dataclasses import dataclass, field

ANOTHER_CIPHER = "for another cipher"
ANOTHER_MODE = "for another mode"
MONTE_CARLO = "from a Monte Carlo test"
MID_STREAM = "from the middle of a key stream"
MEANT_TO_FAIL = "meant to fail"
UNANSWERED = "without an input or an answer"


@dataclass(frozen=True, kw_only=True)
class Record:
    label: str  # such as "vector 3"
    # Any of key, iv, nonce, ad, input, output and tag, in hex; and counter, a number.
    fields: Mapping[str, object]
    others: Mapping[str, str] = field(default_factory=dict)  # its further fields, as written
    # As the file names it, such as "ctr"; else "aead", "mac" or "hash" if the fields tell, or "".
    mode: str = ""
    algorithm: str = ""
    block_bits: int | None = None
    tag_bytes: int | None = None  # if the file states it
    unusable: str = ""  # why it serves no cipher
    seek: int = 0  # how many bytes of key stream come before the input
    counter_bytes: int | None = None  # if only the end of the counter block counts
    counter_in_iv: bool = False  # a stream cipher's iv is its little-endian counter, then its nonce
    pads_with_zeros: bool = False  # they complete a short nonce, and stand for a missing input
