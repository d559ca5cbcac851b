"""CCM."""

from ...gen.constructions import Aead
from ..common.entry import ModeEntry
from . import description, reference
from .vectors import VECTORS

_MODE = Aead(
    description.seal,
    description.open,
    block_bytes=16,
    nonce_bytes=range(7, 14),
    tag_bytes=range(4, 17, 2),
    longest=description.longest,
    reference=reference.seal,
    vectors=VECTORS,
)

ENTRY = ModeEntry("ccm", "CCM of SP 800-38C: authenticated encryption", _MODE)
