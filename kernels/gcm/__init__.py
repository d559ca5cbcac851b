"""GCM."""

from ...gen.constructions import Aead
from ..common.entry import ModeEntry
from . import description, reference
from .vectors import VECTORS

_MODE = Aead(
    description.seal,
    description.open,
    block_bytes=16,
    nonce_bytes=range(1, 2**61),
    tag_bytes=(4, 8, 12, 13, 14, 15, 16),
    longest=2**36 - 32,
    longest_ad=2**61 - 1,
    reference=reference.seal,
    vectors=VECTORS,
    cautions=(
        "In GCM, one repeated nonce lets an attacker forge packets from then on.",
        "Tags of 4 or 8 bytes are safe only within the limits of SP 800-38D, appendix C.",
    ),
)

ENTRY = ModeEntry("gcm", "GCM of SP 800-38D: authenticated encryption", _MODE, multiplies=True)
