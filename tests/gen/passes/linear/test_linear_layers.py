import itertools

import pytest

from roundsmith import Table, join, rounds, split
from roundsmith.gen.driver.subjects import find_subject
from roundsmith.gen.ir.nodes import Op, nodes
from roundsmith.gen.ir.semantics import gf_multiply
from roundsmith.gen.passes.linear.field_circuit import field_circuit, field_of
from roundsmith.gen.passes.linear.linear_bytes import tabulate_linear_bytes
from roundsmith.gen.passes.linear.linear_layers import Style, shape_linear_layers
from support.kernels import assert_computes, block_cipher, count, hoisted

STYLES = {
    "bytes": Style(),
    "doubling": Style(doubles=True),
    "doubling table": Style(doubles=True, doubling_table=True),
    "words": Style(words=True),
    "fused": Style(words=True, fused=True),
    "fused and rotated": Style(words=True, fused=True, free_rotation=True),
}
S_BOX = Table([(at * at * 2 + 7 * at + 3) % 256 for at in range(256)])


def word_feistel(block, key):
    """Look-ups, and then rotations of the whole word."""
    x, y = block
    for i in rounds(4):
        t = join([S_BOX[byte] for byte in split(y ^ key[i % 2], 8)])
        x, y = y, x ^ t ^ t.rol(2) ^ t.rol(10) ^ t.rol(18)
    return [x, y]


def other_field(block, key):
    """A matrix of three rows, which is not circulant, modulo x^8 + x^7 + x^6 + x + 1."""

    def twice(byte):
        return byte << 1 ^ -(byte >> 7) & 0xC3

    for i in rounds(3):
        a, b, c = (S_BOX[byte] for byte in block)
        block = [twice(a) ^ b ^ key[0], a ^ twice(twice(b)) ^ c, twice(b ^ c) ^ a ^ key[1] ^ i]
    return block


CIPHERS = {
    "aes": lambda: find_subject("aes-128").traced,
    "simpira": lambda: find_subject("simpira-256").traced,
    "words": lambda: block_cipher(word_feistel),
    "other field": lambda: block_cipher(other_field, bits=8, words=3),
}


def shaped(cipher, style):
    kernel, schedule = hoisted(cipher)
    return shape_linear_layers(kernel, schedule, STYLES[style]), schedule


def tables(kernel):
    return {node.table for node in nodes(kernel.body) if node.op is Op.LOOKUP}


@pytest.mark.parametrize(("name", "style"), list(itertools.product(CIPHERS, STYLES)))
def test_agrees_with_the_interpreter(name, style):
    cipher = CIPHERS[name]()
    assert_computes(cipher, *shaped(cipher, style))


def test_the_last_mixing_cancels_and_a_column_takes_three_doublings():
    kernel, _ = shaped(find_subject("simpira-128").traced, "doubling")
    assert count(kernel, Op.GF_DOUBLE) == 11 * 4 * 3


def test_a_free_rotation_lets_one_fused_table_serve_for_four():
    aes = CIPHERS["aes"]()
    sizes = [sorted(t.size for t in tables(shaped(aes, s)[0])) for s in STYLES if "fused" in s]
    assert sizes == [[256, 1024, 1024, 1024, 1024], [256, 1024]]


def test_a_layer_on_whole_words_is_fused_too():
    kernel, _ = shaped(CIPHERS["words"](), "fused")
    assert ({table.bits for table in tables(kernel)}, count(kernel, Op.ROR)) == ({32}, 0)


def test_a_field_is_recognized_only_if_there_is_one():
    times_three = tuple(gf_multiply(1 << bit, 3, 0x1B) for bit in range(8))
    assert field_of([times_three]) == 0x1B
    assert field_of([times_three, (2, 1, 4, 8, 16, 32, 64, 128)]) is None


def test_a_circuit_is_as_short_as_the_best_known_and_a_large_matrix_is_left_alone():
    rows = tuple(tuple((2, 3, 1, 1)[column - row] for column in range(4)) for row in range(4))
    assert len(field_circuit(rows).gates) <= 15
    assert field_circuit(tuple(tuple(range(row, row + 16)) for row in range(16))) is None


def test_any_linear_function_of_a_byte_becomes_one_table():
    def encrypt(block, key):
        x, y = block
        for i in rounds(4):
            x, y = y, x + (y >> 1 ^ y << 3 & 0xA8 ^ y.rol(2) ^ i ^ key[0])
        return [x, y]

    cipher = block_cipher(encrypt, bits=8)
    kernel, schedule = hoisted(cipher)
    tabulated = tabulate_linear_bytes(kernel, schedule)
    assert (len(tables(tabulated)), count(tabulated, Op.SHR, Op.SHL, Op.ROR)) == (1, 0)
    assert_computes(cipher, tabulated, schedule)
