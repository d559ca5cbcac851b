"""A nonce may index a table that the header does not declare, and a key may not."""

from dataclasses import replace

import pytest

from roundsmith import Options
from roundsmith.gen.options import FAST
from roundsmith.gen.pipeline.compiler import compile_module
from roundsmith.isa import TARGETS
from support.planting import unproved
from support.random_descriptions import trace_source

SOURCE = """
from roundsmith import *

BYTES = Table([pow(3, n, 257) % 256 for n in range(256)])

def block(k, nonce, counter):
    return [BYTES[INDEX] + k[0], counter.resize(8) ^ k[0]]

cipher = StreamCipher(block, word_bits=8, byte_order="little", block_words=2, key_words=1)
"""


def module_with(index, target):
    cipher = trace_source(SOURCE.replace("INDEX", index))
    variant = FAST.overridden(Options(only=("xor",)))
    return compile_module(cipher, TARGETS[target], variant, "p", "")


def a_longer_case(cases):
    return [cases[len(cases) // 2]]


@pytest.mark.parametrize("target", ["cortex-m4", "avr"])
def test_a_nonce_may_index_any_table(target):
    module = module_with("nonce[0] + nonce[5]", target)
    assert not module.secret_tables
    assert unproved(module, "xor", a_longer_case) is None


def test_an_index_with_one_secret_bit_needs_a_declared_table():
    module = module_with("nonce[0] ^ k[0] & 1", "cortex-m4")
    assert unproved(module, "xor", a_longer_case) is None
    found = unproved(replace(module, secret_tables=()), "xor", a_longer_case)
    assert "outside a declared table" in found.reason
    assert found.refutation
