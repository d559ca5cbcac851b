"""ChaCha20."""

from roundsmith import StreamCipher
from roundsmith.kernels.chacha20 import description, reference
from roundsmith.kernels.chacha20.vectors import VECTORS
from roundsmith.kernels.entry import Entry

_CIPHER = StreamCipher(
    description.keystream,
    word_bits=32,
    block_words=16,
    key_words=8,
    reference=reference.keystream,
    vectors=VECTORS,
)

ENTRIES = (Entry("chacha20", "ChaCha20 of RFC 8439: stream cipher, 256-bit key", _CIPHER),)
