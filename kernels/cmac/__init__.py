"""CMAC."""

from ...gen.constructions import Mac
from ..common.entry import ModeEntry
from . import description, reference
from .vectors import VECTORS

ENTRY = ModeEntry(
    "cmac",
    "CMAC of SP 800-38B: a tag, with no encryption",
    Mac(
        description.mac,
        block_bytes=tuple(description.FIELDS),
        reference=reference.mac,
        vectors=VECTORS,
    ),
)
