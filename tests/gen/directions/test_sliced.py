"""What the masked variants withstand, and controls that must leak."""

import pytest

from roundsmith import CheckError, InputError
from roundsmith.gen.check.verify import verify_module
from roundsmith.gen.compiler import compile_module
from roundsmith.gen.jobs import plan
from roundsmith.gen.leakage.assess import assess_module
from roundsmith.gen.leakage.results import MODELS
from roundsmith.gen.options import FAST, Options
from roundsmith.gen.slices import masks
from roundsmith.isa import TARGETS
from roundsmith.isa.thumb import clearing
from support.building import module
from support.kernels import random_cipher

TRACES = 3000


def leaking(cipher, variant, target="cortex-m3", **how):
    return assess_module(module(cipher, target, variant), traces=TRACES, **how).leaking_models


@pytest.mark.parametrize("cipher", ["chacha20", "crax-s-10", "lea-128", "simon-64-128"])
def test_masked_code_is_safe_by_value_and_hardened_code_in_every_model(cipher):
    assert leaking(cipher, "masked", models=["values"]) == ()
    assert leaking(cipher, "masked-hardened") == ()


@pytest.mark.parametrize(
    "function", ["set_encrypt_key", "set_decrypt_key_shares", "decrypt", "ctr"]
)
def test_the_key_schedule_and_the_other_modes_are_masked_too(function):
    assert leaking("speck-64-128", "masked-hardened", "cortex-m4", function=function) == ()


def test_unmasked_code_leaks():
    assert "values" in leaking("crax-s-10", "bitsliced")


def test_a_generator_of_zeros_leaks():
    assert "values" in leaking("crax-s-10", "masked-hardened", control="zero-random")


def test_masked_code_leaks_through_transitions():
    assert {"overwrites", "operands", "bus"} <= set(leaking("crax-s-10", "masked")) < set(MODELS)


def test_random_against_random_passes():
    assert leaking("crax-s-10", "bitsliced", control="random-random") == ()


def test_the_final_addition_leaks_without_its_refresh(monkeypatch):
    monkeypatch.setattr(masks._Checker, "weak_operand", lambda *_: None)
    weakened = plan("chacha20", "cortex-m3", "masked", None)[0].compile()
    assert assess_module(weakened, traces=TRACES, models=["values"]).leaking_models == ("values",)


def test_shares_left_on_the_stack_are_noticed(monkeypatch):
    monkeypatch.setattr(clearing, "clear_secrets", lambda code, secrets: code)
    with pytest.raises(CheckError, match="on the stack"):
        verify_module(plan("chacha20", "cortex-m3", "masked", None)[0].compile(), quick=True)


@pytest.mark.parametrize("variant", ["bitsliced", "masked"])
def test_a_table_is_refused_by_name_and_line(variant):
    with pytest.raises(InputError, match=rf"\.py:\d+: a table look-up cannot be {variant}"):
        module("aes-128", "cortex-m3", variant)


@pytest.mark.parametrize("seed", range(6))
def test_random_descriptions_are_sliced_rightly_and_do_not_leak(seed):
    cipher = random_cipher(seed, words=4, tables=False)
    target, protection = ("rv32i", "bitsliced") if seed % 2 else ("cortex-m4", "masked-hardened")
    variant = FAST.overridden(Options(protection=protection))
    made = compile_module(cipher, TARGETS[target], variant, "sample", "")
    assert verify_module(made, quick=True) > 0
    assert seed % 2 or assess_module(made, traces=1000).leaking_models == ()
