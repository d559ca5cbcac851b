"""--clear-stack: nothing that a call leaves behind depends on a secret, and the check sees it."""

import re
from dataclasses import replace

import pytest

from roundsmith import CheckError, InputError, Options
from roundsmith.gen.check.verify import verify_module
from support.building import module

CLEARING = Options(clear_stack=True)


@pytest.mark.parametrize(
    ("cipher", "target", "variant"),
    [
        ("speck-64-128-eax", "cortex-m0plus", "small"),
        ("speck-64-128-cmac", "atmega328p", "small"),
        ("speck-64-128-cmac", "rv32e", "small"),
        ("speck-64-128", "cortex-m3", "fault-hardened"),
        ("speck-64-128", "armv7-neon", "small"),
        ("speck-64-128", "aarch64", "small"),
        pytest.param("hight", "cortex-m4", "fast", marks=pytest.mark.exhaustive),
        pytest.param("crax-s-10", "cortex-m4", "masked", marks=pytest.mark.exhaustive),
        pytest.param("chacha20-poly1305", "avr", "fast", marks=pytest.mark.exhaustive),
        pytest.param("aes-128-gcm", "aarch64", "fast", marks=pytest.mark.exhaustive),
        pytest.param("ascon-hash256", "rv32i", "fast", marks=pytest.mark.exhaustive),
    ],
)
def test_a_call_leaves_no_secret(cipher, target, variant):
    made = module(cipher, target, variant, options=CLEARING)
    assert verify_module(made, quick=True)
    assert "Clearing:" in made.header


@pytest.mark.parametrize(
    ("cipher", "target", "old", "new", "complaint"),
    [
        ("speck-64-128", "cortex-m4", r"movs r[23], #0|mov r12, r1", "", "in scratch register"),
        ("speck-64-128", "aarch64", r"movi v\d+\.2d, #0", "", "a secret in q"),
        ("speck-64-128", "atmega328p", r"clr r27", "", "a secret in r27"),
    ],
)
def test_a_secret_that_is_left_is_noticed(cipher, target, old, new, complaint):
    made = module(cipher, target, options=CLEARING)
    start = re.search(r"uint32_t p_clear_\d+", made.source).start()
    source = made.source[:start] + re.sub(old, new, made.source[start:])
    with pytest.raises(CheckError, match=complaint):
        verify_module(replace(made, source=source), quick=True)


def test_a_stack_that_is_not_cleared_is_noticed():
    made = module("speck-64-128-cmac", "cortex-m4", options=CLEARING)
    source = re.sub(r"(?s)(p_clear_\d+:.*?)\bstr [^\n]*", r"\1", made.source)
    with pytest.raises(CheckError, match="on the stack"):
        verify_module(replace(made, source=source), quick=True)


def test_portable_c_refuses():
    with pytest.raises(InputError, match="drop --clear-stack"):
        module("speck-64-128", "c", options=CLEARING)
