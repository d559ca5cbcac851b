"""What each operation on words computes."""

import random

import pytest

from roundsmith import Permutation, Table, constant, join, rounds, split
from roundsmith.gen.describe.trace import trace
from roundsmith.gen.ir.interpreter import Interpreter
from roundsmith.gen.ir.nodes import Op


def traced(expression, bits=32):
    """The IR of `expression(x, y)`."""
    cipher = Permutation(
        lambda s: [expression(*s), s[1]], word_bits=bits, state_words=2, forward_only=True
    )
    return trace(cipher, "expression").forward


def value(expression, x, y=0, bits=32):
    return Interpreter().call(traced(expression, bits), [x, y])[0]


AS_FOR_INTEGERS = {
    "add": lambda x, y: x + y + 3,
    "subtract": lambda x, y: (x - y) ^ (5 - x) ^ (y - 7),
    "bitwise": lambda x, y: (x & y) ^ (x | 0x31) ^ (0x0F & ~y),
    "negate": lambda x, y: -x,
    "negative constant": lambda x, y: x & -4,
    "shift": lambda x, y: (x << 3) + (y >> 5) + (x >> 0),
    "multiply": lambda x, y: x * 11 + 4 * y + x * 0 + y * 1,
    "multiply without carries": lambda x, y: (x & 0x11) * 7,
    "modulus": lambda x, y: (x + y) % 16 + y % 2**64,
    "sum": lambda x, y: sum([x, y, x]),
}


@pytest.mark.parametrize("bits", [8, 16, 32, 64])
@pytest.mark.parametrize("name", AS_FOR_INTEGERS)
def test_operators_act_as_on_integers_that_wrap(name, bits):
    expression, generator = AS_FOR_INTEGERS[name], random.Random(bits)
    for _ in range(4):
        x, y = generator.getrandbits(bits), generator.getrandbits(bits)
        assert value(expression, x, y, bits) == expression(x, y) % 2**bits


@pytest.mark.parametrize("amount", [8, 40, -24])
def test_rotation_amounts_wrap(amount):
    assert value(lambda x, _: x.rol(amount), 0x11223344) == 0x22334411
    assert value(lambda x, _: x.ror(amount), 0x11223344) == 0x44112233


def test_a_rotation_written_as_in_c_is_one_operation():
    function = traced(lambda x, _: ((x << 3) & 0xFFFFFFFF | x >> 29) & 0xFFFFFFFF)
    assert [(node.op, node.amount) for node in function.body] == [(Op.ROR, 29)]


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        (lambda x, _: split(x, 8)[0].resize(32), 0x44),
        (lambda x, _: split(x, 8, "big")[0].resize(32), 0x11),
        (lambda x, _: join(split(x, 8), "big"), 0x44332211),
        (lambda x, _: join(split(x, 16, "big")), 0x33441122),
        (lambda x, _: join([x.resize(16), constant(1, 8), constant(2, 8)]), 0x02013344),
        (lambda x, _: join([x.resize(16), constant(1, 8), constant(2, 8)], "big"), 0x33440102),
        (lambda x, _: (x.resize(64) << 24 >> 32).resize(32), 0x112233),
        (lambda x, _: x ^ constant(0x80000001, 32).rol(1), 0x11223347),
    ],
)
def test_changing_widths(expression, expected):
    assert value(expression, 0x11223344) == expected


def test_a_table_may_widen_its_index():
    squares = Table((n * n for n in range(256)), bits=32)
    assert value(lambda x, _: squares[x.resize(8)], 0x1FF) == 255 * 255


def test_a_table_also_serves_python_integers():
    table = Table([3, 1, 2, 0])
    assert (table[0], len(table), list(table)) == (3, 4, [3, 1, 2, 0])


@pytest.mark.parametrize(
    ("indices", "expected"),
    [
        (lambda: rounds(3), [0, 1, 2]),
        (lambda: rounds(1, 6, 2), [1, 3, 5]),
        (lambda: reversed(rounds(3)), [2, 1, 0]),
    ],
)
def test_rounds_count_as_range_does_and_label_their_operations(indices, expected):
    def expression(x, y):
        for i in indices():
            x += i
        return x ^ y

    *inside, after = traced(expression).body
    assert [node.args[1].value for node in inside] == expected
    assert [node.origin.label for node in inside] == [f"round {i}" for i in expected]
    assert len({node.origin.visit for node in inside}) == len(expected)
    assert not after.origin.label
