"""AES-128."""

from ...gen.describe import BlockCipher
from ...gen.options import Trait
from ..common.entry import S_BOXES, Entry
from . import description, reference
from .vectors import VECTORS

_CIPHER = BlockCipher(
    description.encrypt,
    word_bits=8,
    block_words=16,
    key_words=16,
    reference=reference.encrypt,
    vectors=VECTORS,
)

ENTRIES = (
    Entry(
        "aes-128",
        "AES of FIPS 197: 128-bit block, 128-bit key",
        _CIPHER,
        traits=S_BOXES | {Trait.KEY},
    ),
)
