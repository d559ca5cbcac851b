"""Modes are proved as they are compiled, and not with a fault planted in them."""

import re
from dataclasses import replace
from functools import cache

import pytest

from roundsmith import Aead, BlockCipher, Bytes, Options
from roundsmith.gen.check.program import build_program
from roundsmith.gen.check.prove.budget import ProofBudget
from roundsmith.gen.check.prove.claims import claims_about
from roundsmith.gen.check.prove.prover import Prover
from roundsmith.gen.driver.jobs import plan
from support.modes import block_modes, sponges

wide = pytest.mark.exhaustive


def mix(x, k):
    for at in range(4):
        x[at % 2] = (x[at % 2] ^ k[at % 2]).rol(3) ^ (x[1 - at % 2] & x[1 - at % 2].rol(5))
    return x


TOY = BlockCipher(mix, word_bits=32, block_words=2, key_words=2, forward_only=True)


def counting_from_the_nonce(mask):
    def crypt(cipher, packet):
        packet.write(packet.input ^ cipher.keystream(packet.nonce.resize(8) ^ mask))

    def tag(cipher, packet, text):
        y = cipher(packet.nonce.resize(8))
        for block in (Bytes.of(text.length, 8) + packet.ad + text).blocks(8):
            y = cipher(y ^ block)
        return y

    def seal(cipher, packet):
        crypt(cipher, packet)
        return tag(cipher, packet, packet.written)

    def unseal(cipher, packet):
        right = tag(cipher, packet, packet.input)
        crypt(cipher, packet)
        return right

    return Aead(seal, unseal, nonce_bytes=(7, 8), tag_bytes=(4, 8), longest=100)


COUNTING = counting_from_the_nonce(b"\x01\x02\x03\x04\x05\x06\x07\xff")


@cache
def compiled(mode, cipher=TOY, target="rv32i", variant="small", **options):
    return plan(cipher, target, variant, Options(mode=mode, **options))[0].compile("p")


def unproved(module, functions=None, step=1):
    program = build_program(module, module.platform())
    prover, claims = Prover(program, ProofBudget()), claims_about(program)
    assert [claim.function for claim in claims] == list(module.signatures)
    assert all(claim.covers and claim.cases for claim in claims)
    chosen = (claim for claim in claims if claim.function in (functions or module.signatures))
    results = {claim.function: prover.prove(claim.cases[::step]) for claim in chosen}
    return {name: result for name, result in results.items() if result}


def edited(module, routine, pattern, replacement):
    head, label, rest = module.source.partition(f"\np_{routine}:")
    rest, count = re.subn(pattern, replacement, rest, count=1)
    assert count
    return replace(module, source=head + label + rest)


@pytest.mark.parametrize(("mode", "step"), [("cmac", 3), ("eax", 19), (COUNTING, 13)])
def test_a_mode_is_proved(mode, step):
    assert not unproved(compiled(mode), step=step)


def test_a_refused_key_is_refused_where_the_limit_depends_on_the_nonce():
    mode = replace(COUNTING, longest=lambda nonce: 10 * nonce)
    assert not unproved(compiled(mode), ["set_key"])


@wide
@pytest.mark.parametrize(
    ("mode", "build"),
    [
        ("eax", {"variant": "fast"}),
        ("eax", {"target": "cortex-m4", "variant": "fault-hardened"}),
        ("eax", {"target": "atmega328p", "key": bytes(8), "nonce_bytes": 9, "tag_bytes": 6}),
        ("cmac", {"target": "cortex-m0plus", "only": ("update",)}),
        ("ccm", {"cipher": "aes-128"}),
        (COUNTING, {"variant": "fast"}),
        (block_modes.siv, {}),
        (block_modes.key_wrap, {"target": "cortex-m4"}),
        (block_modes.lightmac, {"target": "cortex-m0plus"}),
        (None, {"cipher": sponges.digest}),
    ],
)
def test_every_case_of_a_mode_is_proved(mode, build):
    assert not unproved(compiled(mode, **build))


@pytest.mark.parametrize(
    ("mode", "function", "routine", "pattern", "replacement"),
    [
        # The last byte's lowest bit is left out of the comparison.
        (
            *("cmac", "verify", "compare_bytes", r"xor (\w+), .*"),
            r"\g<0>\n    sltiu t6, a2, 2\n    not t6, t6\n    and \1, \1, t6",
        ),
        (COUNTING, "open", "zero_bytes", r"sb .*", "nop"),
        (COUNTING, "seal", "seal", r"(li \w+), 10[01]\b", r"\1, 102"),
    ],
    ids=["a bit of the tag", "the plaintext of a forgery", "the limit"],
)
def test_a_planted_fault_is_refuted(mode, function, routine, pattern, replacement):
    module = edited(compiled(mode), routine, pattern, replacement)
    assert unproved(module, [function], step=-1)[function].refutation
