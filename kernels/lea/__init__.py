"""LEA-128, LEA-192 and LEA-256."""

from ...gen.describe import BlockCipher
from ..common.entry import Entry, paper_lanes
from . import description, reference
from .vectors import VECTORS


def _entry(key_bits: int) -> Entry:
    name = f"lea-{key_bits}"
    cipher = BlockCipher(
        description.encrypt,
        word_bits=32,
        block_words=4,
        key_words=key_bits // 32,
        reference=reference.encrypt,
        vectors=VECTORS[name],
    )
    return Entry(name, f"LEA: 128-bit block, {key_bits}-bit key", cipher, (paper_lanes(24),))


ENTRIES = (_entry(128), _entry(192), _entry(256))
