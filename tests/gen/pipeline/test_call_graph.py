"""A module holds what its entry points reach, and shares the rounds where that is cheaper."""

from dataclasses import replace

import pytest

from roundsmith.gen.check.verify import verify_module
from roundsmith.gen.driver.jobs import plan
from roundsmith.gen.driver.subjects import find_subject
from roundsmith.gen.options import FAST, SMALL, Cost, Options
from roundsmith.gen.pipeline.compiler import lower_module
from roundsmith.isa import TARGETS

SPECK = find_subject("speck-64-128").traced


def calls(target, variant, cipher=SPECK, **options):
    """Each function's callees. A local routine's name is in brackets."""
    graph = lower_module(cipher, TARGETS[target], variant.overridden(Options(**options)))
    return {
        name if each.signature.is_public else f"({name})": each.callees
        for name, each in graph.functions.items()
    }


@pytest.mark.parametrize("target", TARGETS)
def test_a_function_that_is_only_called_becomes_local(target):
    found = calls(target, SMALL, only=("ctr_update",), lanes=1)
    assert found == {"set_encrypt_key": [], "(ctr)": [], "ctr_init": [], "ctr_update": ["ctr"]}


@pytest.mark.parametrize("target", TARGETS)
def test_small_code_shares_the_rounds_and_quick_code_copies_them(target):
    both = {"only": ("ctr", "encrypt_blocks"), "lanes": 1}
    shared = {"(encrypt)": [], "encrypt_blocks": ["encrypt"], "ctr": ["encrypt"]}
    assert calls(target, SMALL, **both) == {"set_encrypt_key": [], **shared}
    assert calls(target, FAST, **both) == {"set_encrypt_key": [], "encrypt_blocks": [], "ctr": []}


@pytest.mark.parametrize("cipher", ["lea-256", "cham-128-256"])
def test_quick_code_on_bytes_keeps_its_own_rounds_for_counter_mode(cipher):
    """A call would lose the precomputation, and these are the longest rounds that are built in."""
    traced = find_subject(cipher).traced
    assert calls("avr", FAST, traced, only=("encrypt", "ctr"))["ctr"] == []


def test_the_only_caller_holds_the_rounds_itself():
    assert calls("avr", SMALL, only=("ctr",)) == {"set_encrypt_key": [], "ctr": []}


@pytest.mark.parametrize(
    ("weights", "shares"),
    [
        (Cost(cycles=1, flash=1, ram=0), True),
        (Cost(cycles=100, flash=1, ram=0), False),
        (Cost(cycles=1, flash=1, ram=100), False),
    ],
)
def test_cycles_flash_and_ram_each_count(weights, shares):
    found = calls("cortex-m3", replace(FAST, weights=weights), lanes=1)
    assert (found["ctr"] == ["encrypt"]) is shares


def test_hardened_code_calls_nothing_even_for_size():
    found = calls("cortex-m3", SMALL, protection="fault-hardened")
    assert [name for name, callees in found.items() if callees] == ["selftest"]


def test_an_engine_makes_only_the_routines_that_are_reached():
    found = calls("rv32i", FAST, protection="bitsliced", only=("decrypt",))
    assert {"(gather)", "(decrypt_slices)"} <= found.keys()
    assert not {"(number)", "(scatter_xored)", "(encrypt_slices)"} & found.keys()


def test_a_key_structure_holds_only_what_is_read():
    def size(**options):
        variant = FAST.overridden(Options(**options))
        return lower_module(SPECK, TARGETS["aarch64"], variant).layouts["key"].size

    assert size(only=("encrypt",)) <= size()
    assert size(only=("encrypt",)) == 27 * 4


@pytest.mark.parametrize(
    ("target", "lanes", "options"),
    [
        ("cortex-m3", 4, {"only": ("encrypt_blocks",)}),
        ("cortex-m3", 3, {"only": ("ctr",)}),
        ("rv32i", 2, {"only": ("decrypt",), "mode": "cbc"}),
        ("c", 8, {"only": ("decrypt_blocks",)}),
    ],
)
def test_a_tail_runs_in_the_wide_kernel(target, lanes, options):
    assert not any(calls(target, SMALL, lanes=lanes, **options).values())
    job = plan("speck-64-128", target, "small", Options(lanes=lanes, **options))[0]
    assert verify_module(job.compile()) > 0


def test_a_tail_calls_the_function_for_one_block_if_the_file_has_it_anyway():
    found = calls("cortex-m3", SMALL, lanes=2, only=("encrypt", "encrypt_blocks"))
    assert found["encrypt_blocks"] == ["encrypt"]


@pytest.mark.parametrize(
    ("cipher", "target", "variant", "is_shared"),
    [
        ("speck-64-128", "cortex-m3", FAST, True),
        ("speck-64-128", "rv32i", SMALL, True),
        ("cham-128-128", "avr", SMALL, True),  # its loop wraps around the round keys
        ("lea-128", "rv32e", SMALL, True),  # whose decryption could XOR two round keys early
        ("speck-64-128", "avr", FAST, False),  # which reads them quickest in rising order
        ("aes-128", "cortex-m3", FAST, False),  # whose decryption has keys of its own
    ],
)
def test_one_setter_serves_both_directions_where_it_can(cipher, target, variant, is_shared):
    options = Options(only=("encrypt", "decrypt"))
    module = plan(cipher, target, variant.name, options)[0].compile("p")
    setter = module.source.partition("p_set_decrypt_key:")[2].partition(".size")[0]
    assert ("p_set_encrypt_key" in setter) is is_shared
    assert verify_module(module, quick=True) > 0
