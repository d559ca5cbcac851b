"""CRAX-S-10."""

from ...gen.describe import BlockCipher
from ..common.entry import Entry
from . import description, reference
from .vectors import VECTORS

_CIPHER = BlockCipher(
    description.encrypt,
    word_bits=32,
    block_words=2,
    key_words=4,
    reference=reference.encrypt,
    vectors=VECTORS,
)

ENTRIES = (Entry("crax-s-10", "CRAX-S-10: 64-bit block, 128-bit key", _CIPHER),)
