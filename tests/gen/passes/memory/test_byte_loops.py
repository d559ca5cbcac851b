"""For size, RISC-V code moves and looks up the bytes of a wide layer in a loop."""

import pytest

from roundsmith import Options, Permutation, Table, join, rounds, split
from roundsmith.gen.check.verify import verify_module
from roundsmith.gen.driver.jobs import plan
from roundsmith.gen.ir.builder import Builder
from roundsmith.gen.ir.interpreter import Interpreter
from roundsmith.gen.ir.nodes import BYTE, U32, Data, Op
from roundsmith.gen.ir.validator import validate
from roundsmith.gen.passes.memory.byte_loops import loop_over_bytes
from support.kernels import count, loops

BOX, OTHER = (Data(8, tuple((factor * x + 7) % 256 for x in range(256))) for factor in (5, 9))
WORDS = [0x03020100, 0xF7F6F5F4, 0x8B8A8988, 0x4F4E4D4C]


def gather(builder, sources, turn, table):
    """A word of one byte from each source in turn, each through the table if there is one."""
    picks = [(sources[(at + turn) % len(sources)], (at + 2 * turn + 1) % 4) for at in range(4)]
    if table:
        indices = (builder.shuffle(BYTE, [pick]) for pick in picks)
        picks = [(builder.unary(Op.LOOKUP, index, table), 0) for index in indices]
    return builder.shuffle(U32, picks)


def looped(layer):
    builder = Builder()
    function = builder.finish(layer(builder, [builder.param(U32) for _ in WORDS]))
    expected = Interpreter().call(function, WORDS)
    result = loop_over_bytes(function, Builder(), U32, U32)
    validate(result)
    assert Interpreter().call(result, WORDS) == expected
    return result


@pytest.mark.parametrize(
    ("tables", "trips", "look_ups"),
    [
        ([BOX] * 4, [16], 1),
        ([BOX, OTHER] * 2, [8, 8], 2),
        ([BOX, BOX, OTHER], [8], 1 + 4),
        ([BOX], [], 4),
        ([None] * 4, [16], 0),
        ([None] * 3, [], 0),
    ],
)
def test_each_table_with_enough_words_gets_one_loop(tables, trips, look_ups):
    made = looped(lambda b, words: [gather(b, words, *each) for each in enumerate(tables)])
    assert ([loop.trips for loop in loops(made)], count(made, Op.LOOKUP)) == (trips, look_ups)


def test_a_word_that_needs_another_waits_for_the_next_loop():
    def layers(builder, words):
        first = [gather(builder, words, turn, BOX) for turn in range(3)]
        mixed = [builder.binary(Op.ADD, word, words[0]) for word in first]
        return [gather(builder, mixed, turn, BOX) for turn in range(2)]

    assert [loop.trips for loop in loops(looped(layers))] == [12, 8]


def test_a_source_that_is_made_late_is_brought_forward():
    def layer(builder, words):
        return [gather(builder, [builder.ror(word, 3)], 0, BOX) for word in words]

    assert [loop.trips for loop in loops(looped(layer))] == [16]


def test_a_layer_of_an_unknown_cipher_is_shorter_and_right():
    box = Table(BOX.values)

    def permute(state):
        for _ in rounds(4):
            cells = [box[byte] for word in state for byte in split(word, 8)]
            words = [join([cells[(4 * at + 7 * i) % 24] for i in range(4)]) for at in range(6)]
            state = [word + words[at - 1].rol(5) for at, word in enumerate(words)]
        return state

    cipher = Permutation(permute, word_bits=32, state_words=6, forward_only=True)
    made = plan(cipher, "rv32e", "small", Options(only=("permute",)))[0].compile("p")
    assert verify_module(made, quick=True)
    assert made.source.count("lbu") <= 5  # the list, the byte, the table; and two copies
