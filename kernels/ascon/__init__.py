"""Ascon's permutation, and the constructions over it."""

from ...gen.constructions import Aead, Hash
from ...gen.describe import Permutation
from ..common.entry import Entry, ModeEntry
from . import aead, description, reference
from .hash import hash256
from .vectors import AEAD_VECTORS, HASH_VECTORS, VECTORS

_CIPHER = Permutation(
    description.permute,
    word_bits=64,
    state_words=5,
    forward_only=True,
    reference=reference.permute,
    vectors=VECTORS,
)

ENTRIES = (
    Entry(
        "ascon-p12",
        "Ascon-p[12] of SP 800-232: 320-bit permutation",
        _CIPHER,
        traits=frozenset(),
    ),
)

_EARLIER = (
    "if the file is for Ascon v1.2, get one for SP 800-232, "
    "which changed the byte order and the initial values"
)

CONSTRUCTIONS = (
    ModeEntry(
        "ascon-aead128",
        "Ascon-AEAD128 of SP 800-232: authenticated encryption",
        Aead(
            aead.seal,
            aead.open,
            over=_CIPHER,
            key_bytes=16,
            nonce_bytes=16,
            reference=reference.seal,
            vectors=AEAD_VECTORS,
        ),
        mismatch_hint=_EARLIER,
    ),
    ModeEntry(
        "ascon-hash256",
        "Ascon-Hash256 of SP 800-232: a hash",
        Hash(hash256, over=_CIPHER, reference=reference.hash256, vectors=HASH_VECTORS),
        mismatch_hint=_EARLIER,
    ),
)
