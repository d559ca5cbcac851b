"""Every check of `roundsmith verify`, on a covering sample of all that can be generated."""

import pytest

import roundsmith
from roundsmith.gen.check.verify import verify_module
from roundsmith.gen.modes.catalog import MODES
from roundsmith.gen.options import CHOICES, MASKED
from roundsmith.kernels import BLOCK_MODES, CONSTRUCTIONS
from support.matrix import (
    LONG_CIPHERS,
    Cell,
    cells,
    compiled,
    construction_cells,
    covering,
    each_variant,
    mode_cells,
    sampled,
)


def duties(cell):
    return each_variant(cell) + ([] if cell.is_protected else [cell.cipher, cell.target])


def mode_of(cell):
    return cell.cipher.rpartition("-")[2]


# Protected code is slow to run, so small ciphers stand for the rest.
QUICK = ("hight", "speck-64-128", "chacha20")
SAMPLE = covering([c for c in cells() if not c.is_protected or c.cipher in QUICK], duties)

PAPERS = ("fault-2way", "fault-4way")  # which need a cipher of bytes
MODE_SAMPLE = covering(
    [cell for cell in mode_cells() if cell.cipher.startswith("speck") or cell.protection in PAPERS],
    lambda cell: [(mode_of(cell), cell.target), (mode_of(cell), cell.protection)],
)
# These are slow to run, so by default they get the quick checks.
SLICED = [c for c in MODE_SAMPLE if c.protection.startswith(("bitsliced", "masked", *PAPERS))]
# So do the further SIMD variants, whose wide batches make for many long cases.
WIDE = [
    cell
    for cell in SAMPLE
    if cell.target in ("armv7-neon", "aarch64")
    and (cell.variant.startswith("lanes") or cell.variant.endswith("tables"))
]
# And so do those that differ from another cell only inside the rounds, but for one of each variant.
OTHER_ROUNDS = [
    cell
    for cell in SAMPLE
    if cell.cipher.startswith(LONG_CIPHERS)
    or (cell.variant in ("constant-time", "t-table") and not cell.target.startswith("rv32"))
]
MASKED_TABLE = Cell("simpira-128", "cortex-m4", "masked")  # the least code with an S-box
SLOW = [*SLICED, *WIDE, *OTHER_ROUNDS, MASKED_TABLE]
IN_FULL = [cell for cell in (*SAMPLE, *MODE_SAMPLE) if cell not in SLOW]
IN_FULL.append(Cell("crax-s-10", "armv7-neon", "fast"))


def construction_of(cell):
    return cell.cipher if cell.cipher in CONSTRUCTIONS else mode_of(cell)


# A construction has many more cases, so by default most get the quick checks, over small ciphers.
SMALL_ONES = ("speck-64-128", "lea-128", *CONSTRUCTIONS)
CONSTRUCTION_SAMPLE = covering(
    [
        c
        for c in construction_cells()
        if c.cipher.startswith(SMALL_ONES) or c.variant == "constant-time"
    ],
    lambda cell: [(construction_of(cell), cell.variant in MASKED), cell.target, cell.variant],
)
IN_FULL += [Cell("ascon-aead128", "cortex-m4", "fast"), Cell("speck-64-128-cmac", "rv32i", "small")]


@pytest.mark.parametrize("cell", sampled(cells() + mode_cells() + construction_cells(), IN_FULL))
def test_passes_every_check(cell):
    assert verify_module(compiled(cell)) > 0


@pytest.mark.parametrize("cell", sampled(SLOW, SLOW))
def test_a_slow_build_passes_the_quick_checks(cell):
    assert verify_module(compiled(cell), quick=True) > 0


@pytest.mark.parametrize("cell", CONSTRUCTION_SAMPLE, ids="-".join)
def test_a_construction_passes_the_quick_checks(cell):
    assert verify_module(compiled(cell), quick=True) > 0


def test_the_constructions_meet_every_target_and_variant():
    listed = roundsmith.catalog()
    names = {*listed.modes, *listed.constructions} - set(MODES)
    assert set(map(construction_of, CONSTRUCTION_SAMPLE)) == names
    assert {cell.target for cell in CONSTRUCTION_SAMPLE} == set(listed.targets)
    assert {cell.variant for cell in CONSTRUCTION_SAMPLE} >= {"fast", "small", "constant-time"}


def test_each_construction_with_no_product_in_a_field_is_tried_masked():
    masked = {construction_of(cell) for cell in CONSTRUCTION_SAMPLE if cell.variant in MASKED}
    assert masked == {n for n, each in (BLOCK_MODES | CONSTRUCTIONS).items() if not each.multiplies}


def test_each_mode_meets_every_target_and_protection():
    for mode in MODES:
        own = [cell for cell in MODE_SAMPLE if mode_of(cell) == mode]
        assert {cell.target for cell in own} == set(roundsmith.catalog().targets)
        assert {cell.protection for cell in own} == set(CHOICES["protection"])


def test_each_target_and_generic_variant_gets_every_check():
    assert {cell.target for cell in IN_FULL} == set(roundsmith.catalog().targets)
    assert {cell.variant for cell in IN_FULL} >= {"fast", "small", "constant-time", "t-table"}
    fast = {cell.instruction_set for cell in IN_FULL if cell.variant == "fast"}
    assert fast == {cell.instruction_set for cell in SAMPLE}


def test_the_sample_leaves_out_no_name():
    listed = roundsmith.catalog()
    assert {cell.cipher for cell in SAMPLE} == {cipher.name for cipher in listed.ciphers}
    assert {cell.target for cell in SAMPLE} == set(listed.targets)
    assert {cell.variant for cell in SAMPLE} == set(listed.variants)
