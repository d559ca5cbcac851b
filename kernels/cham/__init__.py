"""The three sizes of CHAM, with the revised round counts and with those of 2017."""

from functools import partial

from ...gen.describe import BlockCipher
from ..common.entry import Entry, paper_lanes
from . import description, reference
from .vectors import VECTORS

_SUPERSEDED = (
    "WARNING: this version of 2017 is superseded: its designers added rounds after attacks on it. "
    "Use it only to read or exchange data that needs it."
)


def _entry(block_bits: int, key_bits: int, round_count: int, suffix: str = "") -> Entry:
    name, word_bits = f"cham-{block_bits}-{key_bits}{suffix}", block_bits // 4
    cipher = BlockCipher(
        partial(description.encrypt, round_count=round_count),
        word_bits=word_bits,
        block_words=4,
        key_words=key_bits // word_bits,
        reference=partial(reference.encrypt, round_count=round_count),
        vectors=VECTORS[name],
    )
    edition = "CHAM of 2017" if suffix else "Revised CHAM"
    summary = f"{edition}: {block_bits}-bit block, {key_bits}-bit key, {round_count} rounds"
    wide = () if suffix else (paper_lanes(48 if block_bits == 64 else 24),)
    return Entry(name, summary, cipher, wide, caveats=(_SUPERSEDED,) if suffix else ())


ENTRIES = (
    _entry(64, 128, 88),
    _entry(128, 128, 112),
    _entry(128, 256, 120),
    _entry(64, 128, 80, "-2017"),
    _entry(128, 128, 80, "-2017"),
    _entry(128, 256, 96, "-2017"),
)
