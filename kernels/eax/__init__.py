"""EAX."""

from ...gen.constructions import Aead
from ..cmac.description import FIELDS
from ..common.entry import ModeEntry
from . import description, reference
from .vectors import VECTORS

ENTRY = ModeEntry(
    "eax",
    "EAX: authenticated encryption, with a nonce of any length",
    Aead(
        description.seal,
        description.open,
        block_bytes=tuple(FIELDS),
        nonce_bytes=range(2**61),
        reference=reference.seal,
        vectors=VECTORS,
    ),
)
