import itertools

import pytest

from roundsmith.gen.ir.builder import Builder, bytes_of
from roundsmith.gen.ir.interpreter import Interpreter
from roundsmith.gen.ir.nodes import U32, Op
from roundsmith.gen.ir.rewriter import prune
from roundsmith.gen.passes.words.gather_bytes import gather_bytes

ANY, ZERO = "any", "zero"


@pytest.mark.parametrize("has_halves", [False, True])
@pytest.mark.parametrize("known_bits", [0xFFFFFFFF, 0x00FF00FF])
def test_every_choice_of_bytes_from_two_words(has_halves, known_bits):
    values = [0x8F4D2B17, 0xE1C6B378]
    memory = (values[0] | (values[1] & known_bits) << 32).to_bytes(8, "little")
    for picks in itertools.product([*range(8), ANY, ZERO], repeat=4):
        builder = Builder()
        words = [builder.param(U32), builder.binary(Op.AND, builder.param(U32), known_bits)]
        sources = {**dict(enumerate(bytes_of(words))), ZERO: None}
        wanted = {at: sources[pick] for at, pick in enumerate(picks) if pick != ANY}
        function = builder.finish([gather_bytes(builder, wanted, has_halves)])
        found = Interpreter().call(function, values)[0].to_bytes(4, "little")
        for at in wanted:
            assert found[at] == (0 if picks[at] == ZERO else memory[picks[at]]), picks


def test_the_rows_of_a_transposition_share_their_work():
    builder = Builder()
    words = [builder.param(U32) for _ in range(4)]
    rows = [{at: (word, row) for at, word in enumerate(words)} for row in range(4)]
    function = prune(builder.finish([gather_bytes(builder, row, True) for row in rows]))
    assert sum(node.op is not Op.ROR for node in function.body) <= 12
