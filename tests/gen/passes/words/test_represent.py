"""A narrow word that decides a branch is compared without the junk above it."""

from roundsmith.gen.ir.builder import Builder
from roundsmith.gen.ir.interpreter import Interpreter
from roundsmith.gen.ir.nodes import BYTE, U32, Condition, Op, Relation
from roundsmith.gen.ir.taint import PUBLIC
from roundsmith.gen.ir.validator import validate
from roundsmith.gen.passes.words.represent import represent
from roundsmith.gen.target.features import Features


def test_a_loop_counts_a_byte_past_its_wrap_to_a_limit_from_outside():
    builder = Builder()
    start, limit = builder.param(BYTE, PUBLIC), builder.param(BYTE, PUBLIC)
    limit = builder.binary(Op.ADD, limit, 200)
    loop = builder.open([start, builder.const(U32, 0)])
    nexts = [builder.binary(Op.ADD, param, 1) for param in loop.params]
    _, trips = builder.close(loop, nexts, again=Condition(loop.params[0], Relation.NE, limit))
    function = represent(builder.finish([trips]), Builder(), Features())
    validate(function)
    assert Interpreter().call(function, [250, 60]) == [10]
