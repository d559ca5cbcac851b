"""States wider than the register file: by columns in `fast`, and in memory in `small`."""

import random
import re

import pytest

from roundsmith import BlockCipher, Options, Permutation, rounds
from roundsmith.gen.check.measure import measure_module
from roundsmith.gen.describe.trace import trace
from roundsmith.gen.ir.builder import Builder
from roundsmith.gen.ir.nodes import U32, Op, nodes
from roundsmith.gen.options import FAST, SMALL
from roundsmith.gen.passes.bytes.layers import bitwise_layers
from roundsmith.isa import ALL_TARGETS
from support.building import DESCRIPTIONS, module
from support.kernels import described, loops
from support.matrix import repeat
from support.stages import History

PERMUTE = Options(only=("permute",))


def layered(seed):
    """Rounds of random bitwise layers and rotations, whose words then trade places."""
    draw = random.Random(seed)
    bits, words = draw.choice([(64, 5), (64, 7), (32, 9), (16, 8), (16, 18)])
    gates = [(draw.randrange(5), *draw.sample(range(words), 3)) for _ in range(4 * words)]
    turns = [draw.sample(range(1, bits), draw.randrange(3)) for _ in range(words)]
    places = [draw.randrange(words) for _ in range(words)]
    places = places if seed % 4 == 3 else draw.sample(range(words), words)
    uneven, keyed = draw.randrange(3 * len(gates)), seed % 2

    def function(x, key=None):
        x = list(x)
        for number in rounds(4):
            x[1] ^= key[0].rol(number) if keyed else 3 * number + 1
            for at, (kind, a, b, c) in enumerate(gates):
                mask = 0x1234 if at == uneven else (2**bits - 1) // 5
                x[a] ^= (x[b] & x[c], ~x[b] & x[c], x[b] | x[c], x[b], x[b] & mask)[kind]
            for at, amounts in enumerate(turns):
                for turned in [x[at].ror(amount) for amount in amounts]:
                    x[at] ^= turned
            x = [x[at] for at in places]
        return x

    shape = {"word_bits": bits, "byte_order": draw.choice(("little", "big")), "forward_only": True}
    if keyed:
        return trace(BlockCipher(function, block_words=words, key_words=1, **shape), "sample")
    return trace(Permutation(lambda x: function(x), state_words=words, **shape), "sample")


@pytest.mark.parametrize("seed", [0, 1, 2, 3, 4, 9, *map(repeat, (5, 6, 7, 8, 10, 11))])
def test_random_layers_are_right_after_each_pass_and_on_the_chip(seed):
    only = Options(only=("encrypt" if seed % 2 else "permute",))
    target = ALL_TARGETS["attiny1634" if seed == 4 else "avr"]
    history = History(layered(seed), target, (SMALL if seed < 9 else FAST).overridden(only))
    history.check()
    assert measure_module(history.module)


def test_a_layer_becomes_a_loop_within_the_rounds_and_needs_no_buffer():
    made = module("ascon-p12", "avr", "small", options=PERMUTE)
    assert len(re.findall(r"_loop\d+:", made.source)) == 2
    assert "Y+" not in made.source


def test_a_state_that_needs_more_room_is_copied_by_loops():
    history = History(
        described("keccak_by_planes.py"), ALL_TARGETS["avr"], SMALL.overridden(PERMUTE)
    )
    *_, function = (stage.code for stage in history.stages if stage.after == "copies")
    assert [loop.trips for loop in loops(function) if loop in function.body] == [200, 24, 200]
    assert not any(node in function.body for node in nodes(function.body) if node.op is Op.STORE)


def test_a_layer_starts_where_its_inputs_are_fewest():
    builder = Builder()
    a, b, c, d, e = (builder.param(U32) for _ in range(5))
    x, y = builder.xor_all([a, b, c]), builder.binary(Op.XOR, d, e)
    mixed = builder.binary(Op.XOR, x, y)
    gates = [builder.binary(Op.AND, mixed, x), builder.binary(Op.OR, mixed, y)]
    body = list(nodes(builder.finish(gates).body))
    assert bitwise_layers(body, lambda node: True) == [[mixed, *gates]]


@pytest.mark.parametrize(
    ("name", "variant", "cycles", "code"),
    [
        ("ascon_in_place.py", "small", 9000, 850),
        ("ascon_polynomials.py", "small", 9200, 900),
        ("xoodoo.py", "fast", 7900, 13_200),
        ("xoodoo.py", "small", 10_400, 1450),
        ("gimli.py", "fast", 11_000, 19_500),
        ("keccak_by_planes.py", "fast", 115_000, 6400),
    ],
)
def test_wide_permutations_stay_quick_and_short(name, variant, cycles, code):
    cost = measure_module(module(DESCRIPTIONS / name, "avr", variant, options=PERMUTE))["permute"]
    assert cost.cycles <= cycles
    assert cost.code_bytes <= code
