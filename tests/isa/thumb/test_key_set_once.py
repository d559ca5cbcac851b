"""Hardened code keeps a key's shares apart from the nonces and counters that vary between calls."""

import pytest

from roundsmith import StreamCipher, split
from roundsmith.gen.backend.secrecy import may_follow
from roundsmith.gen.check.leakage.assess import assess_module
from roundsmith.gen.driver.jobs import plan
from roundsmith.gen.ir.nodes import Op
from roundsmith.gen.ir.taint import UNKNOWN, VARYING, Wire
from roundsmith.gen.options import Options
from roundsmith.gen.protect.masking.words.wires import Cover, WordWire


def mixed(key, nonce, counter):
    return [split(counter, 16, "little")[0] ^ key[0], (nonce[0] ^ key[1]) + key[0]]


STREAM = StreamCipher(mixed, word_bits=16, block_words=2, key_words=2)


def leaking_secrets(cipher, function, **options):
    job = plan(cipher, "cortex-m3", "masked-hardened", Options(only=(function,), **options))[0]
    result = assess_module(job.compile(), function=function, traces=400, fixed=["zeros"])
    return {test.secret for test in result.tests if test.leaks}


@pytest.mark.parametrize(
    ("cipher", "function", "lanes"),
    [(STREAM, "xor", None), (STREAM, "xor", 1), ("speck-64-128", "ctr", 1)],
)
def test_no_share_meets_a_counter(cipher, function, lanes):
    assert not leaking_secrets(cipher, function, lanes=lanes)


def test_code_that_takes_every_word_for_fresh_leaks(monkeypatch):
    for kind in (Wire, WordWire):
        monkeypatch.setattr(kind, "is_fresh", True)
    assert leaking_secrets(STREAM, "xor") == {"same-key"}


@pytest.mark.parametrize(
    ("wire", "is_safe"),
    [
        (None, True),
        (VARYING, True),
        (UNKNOWN, False),
        *((WordWire(Op.XOR, cover), cover is Cover.PALETTE) for cover in Cover),
    ],
)
def test_only_a_fresh_word_may_meet_one_that_varies(wire, is_safe):
    assert may_follow(wire, VARYING) == may_follow(VARYING, wire) == is_safe
