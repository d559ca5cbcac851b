"""Faults planted in the self-test, the wipes and the streaming functions are caught."""

import re
from dataclasses import replace

import pytest

from roundsmith import CheckError
from roundsmith.gen.check.driver import Driver
from roundsmith.gen.check.program import build_program
from roundsmith.gen.check.verify import verify_module
from roundsmith.gen.simulation.machine import Violation
from support.building import module
from support.platforms import PLATFORMS


def edited(made, function, pattern, replacement):
    before, label, rest = made.source.partition(f"\np_{function}:")
    rest, count = re.subn(pattern, replacement, rest, count=1)
    assert count
    return replace(made, source=before + label + rest)


@pytest.mark.parametrize(
    ("cipher", "function", "pattern", "replacement", "complaint"),
    [
        ("speck-64-128", "wipe_key", "#108", "#107", "not zero"),
        ("speck-64-128", "ctr_update", "eors?", "orr", "in pieces"),
        (
            "chacha20",
            "xor_update",
            r"ldrb (\w+), \[\w+, #2\]",
            r"movs \1, #0",
            "outside its buffers",
        ),
    ],
)
def test_a_planted_fault_is_caught(cipher, function, pattern, replacement, complaint):
    with pytest.raises(CheckError, match=complaint):
        verify_module(edited(module(cipher, "cortex-m3"), function, pattern, replacement))


@pytest.mark.parametrize("function", ["set_encrypt_key", "encrypt", "set_decrypt_key", "decrypt"])
def test_the_self_test_fails_on_a_damaged_function(function):
    damaged = edited(module("speck-64-128", "cortex-m3"), function, r"eors?\b", "orr")
    driver = Driver(build_program(damaged, PLATFORMS["cortex-m3"]))
    with pytest.raises(Violation, match="returns 0x0, not OK"):
        driver.invoke("selftest", {}, readable=[], writable=[], length=64)
