"""AES-128."""

from roundsmith import BlockCipher
from roundsmith.gen.options import Trait
from roundsmith.kernels.aes import description, reference
from roundsmith.kernels.aes.vectors import VECTORS
from roundsmith.kernels.entry import S_BOXES, Entry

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
