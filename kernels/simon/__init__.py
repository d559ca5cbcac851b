"""SIMON-64/128."""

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

ENTRIES = (Entry("simon-64-128", "SIMON: 64-bit block, 128-bit key", _CIPHER),)
