"""A second engine's round keys, found among the slots of the first."""

import pytest

from roundsmith.gen.abi.key_layout import KeyArray, KeyLayout
from roundsmith.gen.abi.reusing_layout import ReusingLayout
from roundsmith.gen.ir.builder import Builder, Folding
from roundsmith.gen.ir.nodes import BYTE, U32, Op, Type


@pytest.fixture
def builder():
    return Builder(Folding.NONE)


def holding(*values):
    structure = KeyLayout()
    for value in values:
        structure.place(value, value.type.size)
    return structure


def test_records_of_another_length_share_the_slots(builder):
    keys = tuple(builder.param(U32) for _ in range(7))
    structure = holding(keys[0])
    structure.place_records([keys[1::2], keys[2::2]])
    reusing = ReusingLayout(structure)
    assert reusing.place_records([keys]) == KeyArray(0, 4, (0,))
    assert reusing.place_records([keys[2:6:2], keys[1:5:2]]) == KeyArray(4, 8, (4, 0))
    assert reusing.size == 28


def test_bytes_are_found_inside_packed_words(builder):
    a, b, c, d = (builder.param(BYTE) for _ in range(4))
    word = builder.shuffle(U32, [(each, 0) for each in (a, b, c, d)])
    even = builder.binary(Op.AND, word, 0x00FF00FF)
    odd = builder.unary(Op.SHR, builder.binary(Op.AND, word, 0xFF00FF00), 8)
    reusing = ReusingLayout(holding(builder.ror(even, 16), builder.unary(Op.SHL, odd, 8)))
    assert [reusing.place(each, 1) for each in (a, b, c, d)] == [2, 5, 0, 7]
    assert reusing.size == 8


@pytest.mark.parametrize(
    "change",
    [
        lambda builder, word: builder.ror(word, 4),
        lambda builder, word: builder.ror(word, 8),
        lambda builder, word: builder.binary(Op.AND, word, 0x7FFFFFFF),
        lambda builder, word: builder.binary(Op.AND, word, 0x00FFFFFF),
    ],
)
def test_a_word_that_is_only_alike_gets_its_own_slot(builder, change):
    word = builder.param(U32)
    structure = holding(change(builder, word))
    assert ReusingLayout(structure).place(word, 4) == 4
    assert structure.slots[-1].value is word


def test_a_misaligned_copy_does_not_serve(builder):
    half = builder.param(Type(16))
    structure = holding(builder.shuffle(U32, [None, (half, 0), (half, 1), None]))
    assert ReusingLayout(structure).place(half, 2) == 4


def test_keys_in_an_uneven_order_get_their_own_array(builder):
    a, b, c = (builder.param(U32) for _ in range(3))
    reusing = ReusingLayout(holding(a, c, b))
    assert reusing.place_records([(a, b, c)]) == KeyArray(12, 4, (0,))
    assert reusing.size == 24
