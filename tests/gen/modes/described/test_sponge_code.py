"""The code of modes over permutations: what their rounds share, and what they convert."""

import re

import pytest

from roundsmith import Aead, Bytes, Options, Permutation, rounds
from roundsmith.gen.check.verify import verify_module
from roundsmith.gen.describe.trace import trace
from roundsmith.gen.driver.jobs import plan
from roundsmith.gen.ir.affixes import head_before, tail_after
from roundsmith.gen.ir.interpreter import Interpreter

CONSTANTS = (0x3B, 0x91, 0x07, 0xE4, 0x5A, 0xC2, 0x68, 0x1D, 0xAF)
wide = pytest.mark.exhaustive


def one_round(state, constant):
    a, b, c = state[0] ^ constant, *state[1:]
    a, b, c = a ^ b & c, b ^ (c | a), c ^ ~a & b
    return [b ^ b.ror(7) ^ b.ror(22), c ^ c.ror(3) ^ c.ror(29), a ^ a.ror(13) ^ a.ror(18)]


def through(numbers):
    def permute(state, count=9):
        for at in rounds(count):
            state = one_round(state, numbers(count)[at])
        return state

    return permute


def turning(state, count=9):
    """Its rounds themselves depend on their number, so that no loop can serve two numbers."""
    for at in rounds(count):
        state = one_round([state[0].ror(1 + count // 9), *state[1:]], CONSTANTS[at])
    return state


FAMILIES = {
    "turning": turning,
    "last": through(lambda count: CONSTANTS[-count:]),
    "first": through(lambda count: CONSTANTS[:count]),
    "counted": through(lambda count: range(1, count + 1)),
    "unrelated": through(lambda count: [each ^ count for each in CONSTANTS]),
}


def duplex(permute, packet, decrypts):
    """It has three numbers of rounds, a rate of one word, and output that ends inside that."""
    state = permute((packet.key + packet.nonce).resize(24))
    for block in (packet.ad + b"\x01").blocks(8):
        state = permute(state ^ block.resize(24), 4)
    whole, last = packet.input.whole_blocks(8)
    for block in whole.blocks(8):
        mixed = state ^ block.resize(24)
        packet.write(mixed[:8])
        state = permute(block + state[8:] if decrypts else mixed, 6)
    output = last ^ state[:8]
    state ^= ((output if decrypts else last) + b"\x01").resize(24)
    packet.write(output if decrypts else state[: last.length])
    return permute(state ^ (Bytes(8) + packet.key))[8:]


def sponge(family, word_bits=64, order="little"):
    state = {"word_bits": word_bits, "state_words": 3, "byte_order": order}
    return Aead(
        lambda permute, packet: duplex(permute, packet, False),
        lambda permute, packet: duplex(permute, packet, True),
        over=Permutation(FAMILIES[family], **state, forward_only=True),
        key_bytes=16,
        nonce_bytes=8,
    )


def traced(family, count):
    def permute(state):
        return FAMILIES[family](state, count)

    cipher = Permutation(permute, word_bits=64, state_words=3, forward_only=True)
    return trace(cipher, "sample").forward


def test_a_longer_permutation_is_cut_where_the_shorter_begins_or_ends():
    run, state = Interpreter().call, [3**40, 5**27, 7**22]
    whole, tail = traced("last", 9), traced("last", 6)
    assert run(tail, run(head_before(whole, tail), state)) == run(whole, state)
    whole, head = traced("first", 9), traced("first", 6)
    assert run(tail_after(whole, head), run(head, state)) == run(whole, state)


@pytest.mark.parametrize(
    ("find", "family"),
    [
        (head_before, "first"),
        (tail_after, "last"),
        (head_before, "unrelated"),
        (tail_after, "unrelated"),
    ],
)
def test_other_constants_are_no_common_rounds(find, family):
    assert find(traced(family, 9), traced(family, 6)) is None


def test_no_cut_is_made_where_an_earlier_value_is_still_needed():
    def fed_forward(state):
        return [a ^ b for a, b in zip(FAMILIES["first"](state, 9), state, strict=True)]

    cipher = Permutation(fed_forward, word_bits=64, state_words=3, forward_only=True)
    assert tail_after(trace(cipher, "sample").forward, traced("first", 6)) is None


@pytest.mark.parametrize(
    ("family", "target", "variant", "routines"),
    [
        ("last", "cortex-m4", "fast", 1),
        ("unrelated", "cortex-m4", "small", 1),
        ("turning", "rv32i", "small", 2),
        pytest.param("first", "rv32i", "fast", 1, marks=wide),
        pytest.param("unrelated", "cortex-m4", "fast", 2, marks=wide),
        *(
            pytest.param(family, target, variant, 1, marks=wide)
            for family in ("last", "first", "counted")
            for target in ("cortex-m3", "cortex-m0plus", "avr", "aarch64", "c")
            for variant in ("fast", "small")
        ),
    ],
)
def test_one_routine_has_every_number_of_rounds(family, target, variant, routines):
    mode = sponge(family, order="big" if family == "first" else "little")
    module = plan(mode, target, variant, Options(only=("seal", "open")))[0].compile("p")
    verify_module(module, quick=True)
    assert len(set(re.findall(r"\bp_(permute\d*)[:(]", module.source))) == routines
