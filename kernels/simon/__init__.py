"""SIMON-64/128."""

from roundsmith import BlockCipher
from roundsmith.kernels.entry import Entry
from roundsmith.kernels.simon import description, reference
from roundsmith.kernels.simon.vectors import VECTORS

_CIPHER = BlockCipher(
    description.encrypt,
    word_bits=32,
    block_words=2,
    key_words=4,
    reference=reference.encrypt,
    vectors=VECTORS,
)

ENTRIES = (Entry("simon-64-128", "SIMON: 64-bit block, 128-bit key", _CIPHER),)
