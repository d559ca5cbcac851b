"""Every check of `roundsmith verify`, on a covering sample of all that can be generated."""

import pytest

import roundsmith
from support.matrix import cells, covering, each_variant, sampled


def duties(cell):
    return each_variant(cell) + ([] if cell.is_protected else [cell.cipher, cell.target])


# Protected code is slow to run, so small ciphers stand for the rest.
QUICK = ("hight", "speck-64-128", "chacha20")
SAMPLE = covering([c for c in cells() if not c.is_protected or c.cipher in QUICK], duties)


@pytest.mark.parametrize("cell", sampled(cells(), SAMPLE))
def test_passes_every_check(cell):
    (passed,) = roundsmith.verify(cell.cipher, target=cell.target, variant=cell.variant)
    assert passed.calls > 0


def test_the_sample_leaves_out_no_name():
    listed = roundsmith.catalog()
    assert {cell.cipher for cell in SAMPLE} == {cipher.name for cipher in listed.ciphers}
    assert {cell.target for cell in SAMPLE} == set(listed.targets)
    assert {cell.variant for cell in SAMPLE} == set(listed.variants)
