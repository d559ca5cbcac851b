"""HIGHT, with the three parallel forms of Seo et al. as variants."""

from roundsmith import BlockCipher
from roundsmith.gen.options import Options, Variant
from roundsmith.kernels.entry import Entry
from roundsmith.kernels.hight import description, reference
from roundsmith.kernels.hight.published import PUBLISHED
from roundsmith.kernels.hight.vectors import VECTORS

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
        bulk_by_calls=True,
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
        Options(lanes=4, pack=1, unroll=2),
        targets=("cortex-m4",),
    ),
)

ENTRIES = (Entry("hight", "HIGHT: 64-bit block, 128-bit key", _CIPHER, _VARIANTS, PUBLISHED),)
