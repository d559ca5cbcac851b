"""Taints, and not shapes, decide what is sliced and what is masked."""

import pytest

from roundsmith.gen.engines.bitsliced.plan import plan_steps
from roundsmith.gen.ir.builder import Builder
from roundsmith.gen.ir.nodes import U32, Access, Op
from roundsmith.gen.ir.taint import PUBLIC, SECRET
from roundsmith.gen.protect.masking.boundary import mask_inputs
from roundsmith.isa import TARGETS

ADDRESS = TARGETS["cortex-m3"].address


def counter_is_scalar(start):
    """Plans a loop that XORs a block's word with a number, which rises from `start`."""
    builder = Builder()
    pointer, word = builder.param(ADDRESS, PUBLIC), builder.param(U32)
    loop = builder.open([word, start(builder, pointer)])
    word, number = loop.params
    nexts = [builder.binary(Op.XOR, word, number), builder.binary(Op.ADD, number, 1)]
    plan = plan_steps(builder.finish(builder.close(loop, nexts, trips=4)[:1]))
    return plan.items[-1].scalars == [1]


@pytest.mark.parametrize("taint", [PUBLIC, SECRET])
def test_a_counter_is_a_scalar_only_if_it_is_public(taint):
    def loaded(builder, pointer):
        return builder.load(U32, pointer, builder.const(U32, 0), Access(4, taint=taint))

    assert counter_is_scalar(loaded) == (taint == PUBLIC)


def test_a_public_word_that_differs_between_blocks_is_sliced():
    assert not counter_is_scalar(lambda builder, pointer: builder.param(U32, PUBLIC))


def test_only_secret_inputs_are_masked():
    builder = Builder()
    words = [builder.param(U32, taint) for taint in (PUBLIC, SECRET, PUBLIC)]
    plan = plan_steps(builder.finish([builder.xor_all(words)]))
    assert [step.reads for step in mask_inputs(plan)] == [[plan.inputs[1]]]
