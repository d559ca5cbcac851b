"""Loops within a round on AVR: over its like parts, and over the bytes that it stores."""

import random
from dataclasses import replace

import pytest

from roundsmith import BlockCipher, Options, Table, rounds
from roundsmith.gen.check.measure import measure_module
from roundsmith.gen.check.verify import verify_module
from roundsmith.gen.describe.trace import trace
from roundsmith.gen.ir.builder import Builder
from roundsmith.gen.ir.nodes import BYTE, Access, Buffer, Op, regions
from roundsmith.gen.options import SMALL
from roundsmith.gen.passes.loops.store_loops import loop_over_stores
from roundsmith.gen.pipeline.compiler import compile_module
from roundsmith.isa import ALL_TARGETS
from support.building import module
from support.random_trials import edge_answers
from support.stages import History

AVR = ALL_TARGETS["avr"]
ENCRYPT = SMALL.overridden(Options(only=("encrypt",)))
# Bits of a word, words of a part, and parts. The first four fit the registers.
SHAPES = [
    (8, 4, 4),
    (16, 2, 4),
    (8, 3, 5),
    (32, 1, 4),
    (32, 4, 4),
    (16, 3, 6),
    (8, 5, 5),
    (64, 2, 3),
]
SEEDS = [
    pytest.param(seed, marks=[] if seed in (0, 12) else pytest.mark.exhaustive)
    for seed in range(48)
]


def in_parts(seed):
    """Rounds that treat each group of words alike but for its key and constant, then regroup."""
    draw = random.Random(seed)
    bits, width, count = SHAPES[seed % len(SHAPES)]
    words, feeds_forward = width * count, seed // len(SHAPES) % 2
    places, box = draw.sample(range(words), words), Table(draw.sample(range(256), 256))
    turns = [draw.randrange(1, bits) for _ in range(4 * width)]

    def part(x, key, constant):
        x[0] = (x[0] ^ key) + constant
        for at, turn in enumerate(turns):
            x[at % width] += x[(at - 1) % width].rol(turn) ^ key
        return x

    def encrypt(block, key):
        x = list(block)
        for number in rounds(5):
            keys = [key[at % 2] ^ (number * count + at + 1) for at in range(count)]
            groups = (x[at * width : (at + 1) * width] for at in range(count))
            made = [w for at, each in enumerate(groups) for w in part(each, keys[at], at * at + 3)]
            x = [made[at] for at in places]
        if feeds_forward:
            return [word + start for word, start in zip(x, block, strict=True)]
        return [box[word] ^ key[0].rol(at) for at, word in enumerate(x)] if bits == 8 else x

    sizes = {"word_bits": bits, "block_words": words, "key_words": 2}
    order = draw.choice(("little", "big"))
    return trace(BlockCipher(encrypt, **sizes, byte_order=order, forward_only=True), "sample")


def trips_after(name, history):
    *_, function = (s.code for s in history.stages if (s.after, s.name) == (name, "encrypt"))
    return [region.trips for region in regions(function.body)]


def is_right_on_the_chip(made):
    return verify_module(made, quick=True, answers=list(edge_answers(made.cipher, 0))) > 0


@pytest.mark.parametrize("seed", SEEDS)
def test_like_parts_share_one_loop_and_stay_right(seed):
    cipher = in_parts(seed)
    history = History(cipher, ALL_TARGETS["attiny1634" if seed % 3 else "avr"], ENCRYPT)
    history.check()
    assert is_right_on_the_chip(replace(history.module, cipher=cipher))
    assert max(filter(None, trips_after("part-loops", history))) > 5  # the number of rounds


@pytest.mark.parametrize("seed", SEEDS[:8])
@pytest.mark.parametrize("keys", ["on-the-fly", "built-in"])
def test_parts_take_their_keys_from_anywhere(seed, keys):
    cipher = in_parts(seed)
    key = random.Random(seed).randbytes(cipher.key_bytes)
    options = Options(key=key) if keys == "built-in" else Options(keys=keys)
    made = compile_module(cipher, AVR, ENCRYPT.overridden(options), "sample", "")
    assert verify_module(made, quick=True) > 0


def copying(lead=0, spies=False):
    """Copies 16 bytes to a buffer: from another, or `lead` places on. It may read on the way."""
    builder = Builder(schedule=Builder())
    out = builder.param(AVR.address)
    buffer, other = (builder.leaf(Op.BUFFER, AVR.address, Buffer(name, 32)) for name in "ab")

    def load(base, at):
        return builder.load(BYTE, base, builder.const(AVR.size, at), Access(1))

    def store(base, at, byte):
        builder.store(base, builder.const(AVR.size, at), byte, Access(1))

    data, seen = [load(buffer if lead else other, at) for at in range(16)], None
    for at, byte in enumerate(data):
        seen = load(buffer, 9) if spies and at == 8 else seen
        store(buffer, at + lead, byte)
    store(out, 0, seen or load(buffer, 3))
    return builder.finish()


@pytest.mark.parametrize(
    ("hazard", "loops"), [({}, 1), ({"lead": 1}, 0), ({"spies": True}, 0)], ids=str
)
def test_no_load_changes_places_with_a_store_that_it_could_notice(hazard, loops):
    looped = loop_over_stores(copying(**hazard), Builder(schedule=Builder()))
    assert len(list(regions(looped.body))) == loops


@pytest.mark.parametrize(("cipher", "function"), [("aes-128", "decrypt"), ("chacha20", "xor")])
def test_the_whole_file_suits_a_bootloader(cipher, function):
    made = module(cipher, "avr", "small", options=Options(only=(function,)))
    assert made.static_footprint.flash <= 1500


def test_unroll_keeps_each_round_whole():
    made = module("aes-128", "avr", "small", options=Options(only=("decrypt",), unroll=1))
    assert measure_module(made)["decrypt"].cycles <= 2400
