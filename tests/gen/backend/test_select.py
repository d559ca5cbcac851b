"""A back end refuses what it would otherwise translate wrongly."""

import pytest

from roundsmith import CheckError
from roundsmith.gen.backend.select import Selector
from roundsmith.gen.ir.builder import Builder
from roundsmith.gen.ir.nodes import U32, Condition, Relation
from roundsmith.gen.ir.taint import PUBLIC
from roundsmith.isa import TARGETS


@pytest.mark.parametrize("target", sorted(TARGETS.keys() - {"avr", "c"}))
def test_the_upper_parts_of_a_comparison_are_never_dropped(target):
    builder, processor = Builder(), TARGETS[target]
    a, b, c, d = (builder.param(U32, PUBLIC) for _ in range(4))
    with pytest.raises(CheckError, match="cannot compare values that are split"):
        processor.branch(Selector(processor), Condition(a, Relation.LT, b, ((c, d),)), holds=True)
