"""ChaCha20."""

from ...gen.describe import StreamCipher
from ..common.entry import Entry
from . import description, reference
from .vectors import VECTORS

_CIPHER = StreamCipher(
    description.keystream,
    word_bits=32,
    block_words=16,
    key_words=8,
    reference=reference.keystream,
    vectors=VECTORS,
)

ENTRIES = (Entry("chacha20", "ChaCha20 of RFC 8439: stream cipher, 256-bit key", _CIPHER),)
