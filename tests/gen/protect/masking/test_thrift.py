"""What a masked construction need not hold twice, and need not mask."""

import pytest

from roundsmith import Options
from roundsmith.gen.driver.jobs import plan
from roundsmith.gen.ir.nodes import Op, nodes
from roundsmith.gen.ir.taint import Crossing
from support.building import module


def test_permutations_that_differ_in_their_rounds_share_one_routine():
    source = module("ascon-aead128", "cortex-m4", "masked", options=Options(only=("seal",))).source
    assert "p_permute:" in source
    assert "p_permute1:" not in source


@pytest.mark.exhaustive
@pytest.mark.parametrize(("mode", "is_public"), [("ccm", True), ("eax", False)])
def test_only_a_public_counter_leaves_its_shares(mode, is_public):
    crossings = []

    def watch(stage):
        if stage.after == "mask-words" and stage.name.startswith("blocks"):
            crossings.extend(n.reason for n in nodes(stage.code.body) if n.op is Op.OPAQUE)

    job = plan(f"aes-128-{mode}", "cortex-m4", "masked", Options(only=("seal",)))[0]
    job.compile(watch=watch)
    assert Crossing.REVEAL in crossings
    assert (Crossing.DECLASSIFY in crossings) == is_public
