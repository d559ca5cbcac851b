import itertools
import random

import pytest

from roundsmith.gen.ir.builder import Builder
from roundsmith.gen.ir.interpreter import Interpreter
from roundsmith.gen.ir.nodes import U32, Op, Type
from roundsmith.gen.ir.semantics import evaluate
from roundsmith.gen.passes.words.dense_lanes import dense_arithmetic, dense_mix

DENSE = [Type(8, 4), Type(16, 2)]


@pytest.mark.parametrize("type", DENSE)
@pytest.mark.parametrize("terms", [1, 2, 3])
def test_every_mix(type, terms):
    generator = random.Random(0)
    for amounts in itertools.combinations(range(type.bits), terms):
        builder = Builder()
        function = builder.finish([dense_mix(builder, type, builder.param(U32), amounts)])
        for value in (generator.getrandbits(32) for _ in range(4)):
            expected = evaluate(Op.MIX, type, amounts, [value])
            assert Interpreter().call(function, [value]) == [expected], amounts


@pytest.mark.parametrize("type", DENSE)
@pytest.mark.parametrize("op", [Op.ADD, Op.SUB])
def test_no_carry_crosses_a_lane(type, op):
    builder, generator, top = Builder(), random.Random(0), 1 << type.bits - 1
    result = dense_arithmetic(builder, op, type, builder.param(U32), builder.param(U32))
    edges, starts = (0, 1, top - 1, top, top + 1, 2 * top - 1), range(0, 32, type.bits)
    for _ in range(500):
        pair = [sum(generator.choice(edges) << at for at in starts) for _ in range(2)]
        expected = evaluate(op, type, None, pair)
        assert Interpreter().call(builder.finish([result]), pair) == [expected]
