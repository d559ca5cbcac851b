"""The derived inverse undoes each kind of round, and keeps the rounds whole."""

import random
from itertools import groupby

import pytest

from roundsmith import BlockCipher, Table, join, rounds, split
from roundsmith.gen.describe.linear_solve import LinearSystem
from roundsmith.gen.describe.trace import trace
from roundsmith.gen.errors import InputError
from roundsmith.gen.ir.nodes import Op

BYTE_BOX = Table(random.Random(1).sample(range(256), 256))
NIBBLE_BOX = Table(random.Random(2).sample(range(16), 16))
TIMES_TWO = Table([x << 1 ^ (x >> 7) * 0x11B for x in range(256)])
BIT_ORDER = random.Random(3).sample(range(16), 16)


def nibbles(x):
    return NIBBLE_BOX[x & 15] | NIBBLE_BOX[x >> 4] << 4


def mix_column(double):
    def layer(*column):
        total = column[0] ^ column[1] ^ column[2] ^ column[3]
        return [x ^ total ^ double(x ^ column[(at + 1) % 4]) for at, x in enumerate(column)]

    return layer


def lai_massey(a, b, c, d):
    t = (a ^ b) + (a ^ b).rol(3)
    return b ^ t, c, d, a ^ t


def shuffle_bits(x):
    return sum((x >> source & 1) << target for target, source in enumerate(BIT_ORDER))


def through_bytes(x, first, second):
    return join([BYTE_BOX[byte] for byte in split(x, 8, first)], second)


# For each, the word's width and one round on four words.
LAYERS = {
    "feistel": (32, lambda a, b, c, d: (b, c, d, a ^ (b & c) ^ (d >> 3))),
    "lai-massey": (16, lai_massey),
    "arx": (16, lambda a, b, c, d: (a + b, (a + b).rol(5) ^ c, d - a, 7 - b)),
    "arx on 64 bits": (64, lambda a, b, c, d: (b, c.ror(41) + d, ~d, -a ^ b.rol(32))),
    "byte boxes": (8, lambda *state: [BYTE_BOX[x] for x in state]),
    "nibble boxes": (8, lambda *state: [nibbles(x) for x in state]),
    "nibble box on one word": (8, lambda a, b, c, d: (nibbles(a), b + c, c.rol(1), d ^ c)),
    "box on a masked word": (16, lambda a, *rest: (*rest, a & 0xFF00 | BYTE_BOX[a & 255])),
    "little-endian bytes": (32, lambda a, *rest: (*rest, through_bytes(a, "little", "little"))),
    "big-endian bytes": (64, lambda a, *rest: (*rest, through_bytes(a, "big", "big"))),
    "reversed bytes": (32, lambda a, *rest: (*rest, through_bytes(a, "big", "little"))),
    "joined words": (16, lambda *state: split(join(state, "big").rol(5) + 1, 16)),
    "widened word": (8, lambda a, *rest: (*rest, (a.resize(32) << 4 >> 4).resize(8))),
    "rotations": (32, lambda a, *rest: (*rest, a ^ a.rol(2) ^ a.rol(10))),
    "rotations of 64 bits": (64, lambda a, *rest: (*rest, a ^ a.ror(19) ^ a.ror(28))),
    "xorshift": (32, lambda a, *rest: (*rest, a ^ a >> 7)),
    "bit permutation": (16, lambda a, *rest: (*rest, shuffle_bits(a))),
    "mix by a mask": (8, mix_column(lambda x: x << 1 ^ -(x >> 7) & 0x1B)),
    "mix by a product": (8, mix_column(lambda x: x << 1 ^ (x >> 7) * 0x1B)),
    "mix by a table": (8, mix_column(lambda x: TIMES_TWO[x])),
}


def derive(bits, layers, loop=rounds):
    def encrypt(state, key):
        for i in loop(len(layers)):
            state = layers[i](state[0] + key[0], state[1] ^ key[1], *state[2:])
        return state

    return trace(BlockCipher(encrypt, word_bits=bits, block_words=4, key_words=2), "toy")


def round_trips(cipher):
    generator = random.Random(0)
    for _ in range(6):
        key, block = generator.randbytes(cipher.key_bytes), generator.randbytes(cipher.block_bytes)
        encrypted = cipher.interpret(cipher.forward, key, block)
        if cipher.interpret(cipher.backward, key, encrypted) != block:
            return False
    return True


@pytest.mark.parametrize("loop", [rounds, range])
@pytest.mark.parametrize("name", LAYERS)
def test_the_inverse_undoes_the_cipher(name, loop):
    bits, layer = LAYERS[name]
    assert round_trips(derive(bits, [layer] * 5, loop))


@pytest.mark.parametrize("name", LAYERS)
def test_inverse_rounds_are_whole_alike_and_in_reverse_order(name):
    bits, layer = LAYERS[name]
    body = derive(bits, [layer] * 5).backward.body
    runs = [(label, [n.op for n in run]) for label, run in groupby(body, lambda n: n.origin.label)]
    assert [label for label, _ in runs] == [f"round {i}" for i in (4, 3, 2, 1, 0)]
    assert all(operations == runs[0][1] for _, operations in runs)


@pytest.mark.parametrize("loop", [rounds, range])
@pytest.mark.parametrize("seed", range(12))
def test_random_sequences_of_layers(seed, loop):
    bits = (8, 16, 32, 64)[seed % 4]
    choices = [layer for width, layer in LAYERS.values() if width == bits]
    assert round_trips(derive(bits, random.Random(seed).choices(choices, k=8), loop))


def test_a_sum_of_rotations_is_undone_by_rotations_alone():
    bits, layer = LAYERS["rotations"]
    assert {node.op for node in derive(bits, [layer]).backward.body} == {Op.ROR, Op.XOR, Op.SUB}


def test_elimination_work_grows_linearly_with_the_rounds(monkeypatch):
    sizes, solve = [], LinearSystem.solve

    def counted(layer, *args, **kwargs):
        solved = solve(layer, *args, **kwargs)
        sizes.append(len(layer.rows))
        return solved

    def work(count):
        sizes.clear()
        derive(16, [lai_massey] * count)
        return sum(sizes)

    monkeypatch.setattr(LinearSystem, "solve", counted)
    assert 0 < work(80) <= 4.5 * work(20)


@pytest.mark.parametrize(
    "layer",
    [
        lambda a, b, c, d: (a | b, b, c, d),
        lambda a, b, c, d: (a ^ b, b ^ c, c ^ a, d),
        lambda a, b, c, d: (a << 1, b, c, d),
        lambda a, b, c, d: (NIBBLE_BOX[a & 15], b, c, d),
        lambda a, b, c, d: (a, a, c, d),
        lambda a, b, c, d: (a + a, b, c, d),
    ],
)
def test_a_round_that_loses_bits_is_refused(layer):
    with pytest.raises(InputError, match=r"test_invert\.py:\d+: cannot invert.*forward_only=True"):
        derive(8, [layer] * 3)


def test_a_supplied_inverse_serves_where_none_can_be_derived():
    def encrypt(block, key):
        return [block[0] * 5 ^ key[0]]

    def decrypt(block, key):
        return [(block[0] ^ key[0]) * 205]

    sizes = {"word_bits": 8, "block_words": 1, "key_words": 1}
    with pytest.raises(InputError, match="cannot invert this `add`"):
        trace(BlockCipher(encrypt, **sizes), "times five")
    assert round_trips(trace(BlockCipher(encrypt, decrypt=decrypt, **sizes), "times five"))
    assert trace(BlockCipher(encrypt, forward_only=True, **sizes), "times five").backward is None
