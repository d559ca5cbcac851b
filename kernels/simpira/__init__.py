"""Simpira v2, for one to four subblocks."""

from dataclasses import replace

from ...gen.describe import Permutation
from ...gen.options import SMALL, Options
from ..common.entry import S_BOXES, Entry
from . import description, reference
from .published import PUBLISHED
from .vectors import VECTORS

# The paper's RV32I code is a loop over T-tables. The S-box already has a secret index.
_VARIANTS = (replace(SMALL, options=Options(tables="fused"), targets=("rv32i",)),)


def _entry(subblocks: int) -> Entry:
    name = f"simpira-{128 * subblocks}"
    cipher = Permutation(
        description.permute_one if subblocks == 1 else description.permute_several,
        word_bits=8,
        state_words=16 * subblocks,
        reference=reference.permute,
        vectors=VECTORS[name],
    )
    summary = f"Simpira v2 with b = {subblocks}: {128 * subblocks}-bit permutation"
    return Entry(
        name, summary, cipher, _VARIANTS, PUBLISHED if subblocks == 1 else (), traits=S_BOXES
    )


ENTRIES = tuple(map(_entry, description.ROUNDS))
