"""HIGHT, with the three parallel forms of Seo et al. as variants."""

from dataclasses import replace

from ...gen.describe import BlockCipher
from ...gen.options import FOR_SIZE, Options, Trait, Variant
from ...gen.pipeline.variants import FLASH_TABLES, RAM_TABLES
from ..common.entry import ARX, Entry, paper_lanes
from . import description, reference
from .published import PUBLISHED
from .vectors import VECTORS

_CIPHER = BlockCipher(
    description.encrypt,
    word_bits=8,
    block_words=8,
    key_words=16,
    reference=reference.encrypt,
    vectors=VECTORS,
)

_VARIANTS = (
    Variant(
        "task-parallel",
        "one block, with two of its bytes in each register",
        Options(lanes=1, pack=2, unroll=4),
        weights=FOR_SIZE,
        targets=("cortex-m4",),
    ),
    Variant(
        "task-data-parallel",
        "two blocks, with two bytes of each in each register",
        Options(lanes=2, pack=2, unroll=4),
        targets=("cortex-m4",),
    ),
    Variant(
        "data-parallel",
        "four blocks, with one byte of each in each register",
        Options(lanes=4, pack=1, unroll=4),
        targets=("cortex-m4",),
    ),
    Variant(
        "fault-2way",
        "the paper's fault detection: the block and a copy, shuffled each round",
        Options(protection="fault-2way"),
        targets=("cortex-m4",),
    ),
    Variant(
        "fault-4way",
        "the paper's fault detection: the block, a copy and two known answers",
        Options(protection="fault-4way"),
        targets=("cortex-m4",),
    ),
    paper_lanes(48),
    # With two rounds in a loop, the table's page changes once a round, in the paper's 254 bytes.
    *(
        replace(each.overridden(Options(unroll=2)), targets=("avr",))
        for each in (RAM_TABLES, FLASH_TABLES)
    ),
)

ENTRIES = (
    Entry(
        "hight",
        "HIGHT: 64-bit block, 128-bit key",
        _CIPHER,
        _VARIANTS,
        PUBLISHED,
        traits=ARX | {Trait.LINEAR_BYTES, Trait.TABLES},
    ),
)
