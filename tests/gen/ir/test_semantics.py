import random

import pytest

from roundsmith.gen.ir.nodes import BYTE, U32, Data, LaneSum, Node, Op, Origin, Type
from roundsmith.gen.ir.semantics import evaluate, possible_ones

BYTES, HALVES, U64 = Type(8, 4), Type(16, 2), Type(64)
EXAMPLES = [
    (Op.ADD, U32, None, (0xFFFFFFFF, 2), 1),
    (Op.ADD, BYTES, None, (0x01FF80FF, 0x01018002), 0x02000001),
    (Op.SUB, HALVES, None, (0x00050000, 0x00010001), 0x0004FFFF),
    (Op.XOR, BYTE, None, (0b1100, 0b1010), 0b0110),
    (Op.AND, BYTE, None, (0b1100, 0b1010), 0b1000),
    (Op.OR, BYTE, None, (0b1100, 0b1010), 0b1110),
    (Op.ROR, U64, 4, (0x12,), 0x2000000000000001),
    (Op.ROR, BYTES, 4, (0x12345678,), 0x21436587),
    (Op.SHL, HALVES, 4, (0x12345678,), 0x23406780),
    (Op.SHR, HALVES, 4, (0x12345678,), 0x01230567),
    (Op.MIX, BYTE, (0, 1, 7), (0x01,), 0x83),
    (Op.GF_DOUBLE, BYTE, 0x1B, (0xAE,), 0x47),  # FIPS 197, section 4.2.1
    (Op.LOOKUP, BYTE, Data(8, (9, 8, 7, 6)), (2,), 7),
    (Op.SHUFFLE, U32, ((1, 0), None, (0, 3), (0, 0)), (0x11223344, 0x55), 0x44110055),
    (Op.RESIZE, BYTE, None, (0x1234,), 0x34),
    (Op.LANE_ADD, U32, LaneSum(8), (0x01FF80FF, 0x01018002), 0x02000001),
    (Op.LANE_SUB, U32, LaneSum(16), (0x00050000, 0x00010001), 0x0004FFFF),
    (Op.HALVES, U32, None, (0x11112222, 0x33334444), 0x33332222),
    (Op.REVERSE, U32, None, (0x11223344,), 0x44332211),
    (Op.DOUBLE, U32, 8, (0x11223344,), 0x11224444),
    (Op.WIDE_ADD, U64, None, (0xFFFFFFFF, 1, 1, 2), 0x400000000),
    (Op.WIDE_SUB, U64, None, (0, 0, 1, 0), 0xFFFFFFFFFFFFFFFF),
    (Op.PART, U32, 1, (0x1122334455667788,), 0x11223344),
]


@pytest.mark.parametrize(("op", "type", "attr", "values", "expected"), EXAMPLES)
def test_worked_example(op, type, attr, values, expected):
    assert evaluate(op, type, attr, values) == expected


@pytest.mark.parametrize(("op", "type", "attr", "values", "_"), EXAMPLES)
def test_no_result_has_a_bit_outside_its_possible_ones(op, type, attr, values, _):
    generator = random.Random(0)
    for _ in range(200):
        masks = [generator.getrandbits(value.bit_length()) for value in values]
        args = [Node(Op.PARAM, type, (), None, mask, Origin()) for mask in masks]
        result = evaluate(op, type, attr, [generator.getrandbits(64) & mask for mask in masks])
        assert not result & ~possible_ones(Node(op, type, tuple(args), attr))


def test_an_effect_has_no_value():
    with pytest.raises(ValueError, match="not a pure operation"):
        evaluate(Op.STORE, U32, None, (0, 0, 0))
