"""ChaCha20-Poly1305."""

from ...gen.constructions import Aead
from .. import chacha20
from ..common.entry import ModeEntry
from . import description, reference
from .vectors import VECTORS

_MODE = Aead(
    description.seal,
    description.open,
    over=chacha20.ENTRIES[0].cipher,
    nonce_bytes=12,
    tag_bytes=16,
    longest=64 * (2**32 - 1),
    reference=reference.seal,
    vectors=VECTORS,
)

ENTRY = ModeEntry(
    "chacha20-poly1305",
    "ChaCha20-Poly1305 of RFC 8439: authenticated encryption",
    _MODE,
    multiplies=True,
)
