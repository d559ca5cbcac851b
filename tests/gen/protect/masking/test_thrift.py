"""What a masked construction need not hold twice."""

from roundsmith import Options
from support.building import module


def test_permutations_that_differ_in_their_rounds_share_one_routine():
    source = module("ascon-aead128", "cortex-m4", "masked", options=Options(only=("seal",))).source
    assert "p_permute:" in source
    assert "p_permute1:" not in source
