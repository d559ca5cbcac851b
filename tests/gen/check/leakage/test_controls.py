"""Planted code that leaks in one statistic alone, and code that must raise no alarm."""

from dataclasses import replace

import numpy as np
import pytest

from roundsmith import Options, StreamCipher
from roundsmith.gen.abi.module import STATUS_OK
from roundsmith.gen.check.leakage import assess
from roundsmith.gen.check.leakage.assess import assess_module
from roundsmith.gen.check.leakage.results import MODELS
from roundsmith.gen.cli.leakage import report
from support.building import module

SETTER = "set_encrypt_key_shares"
# Leaves a word of the plain key in r0, and four independent masks in r1 to r4.
OPENING = ["push {r4, lr}", "ldr r0, [r1]", "ldm r2, {r1, r2, r3, r4}", "eors r0, r1"]
# For each statistic, unobserved steps and then the instruction that leaks.
PLANTS = {
    # One bit in eight is the key's and the rest are random: too little bias to see in one bit.
    "mean": (["ands r2, r3", "ands r2, r4", "eors r0, r1", "ands r0, r2"], "eors r0, r1"),
    # Every bit has the same mask.
    "variance": ([], "eor r0, r0, r1, asr #31"),
    # Bit 5 is a bit of the key and bit 4 its complement, so together they always weigh one.
    "bit": (["and r0, r0, #16", "add r0, r0, #16", "bic r1, r1, #48"], "orrs r0, r1"),
}
RETURN_OK = [f"movw r0, #{STATUS_OK & 0xFFFF}", f"movt r0, #{STATUS_OK >> 16}"]
toy_stream_cipher = StreamCipher(
    lambda key, nonce, counter: [key[0] ^ counter, key[1] ^ nonce[0]],
    word_bits=32,
    block_words=2,
    key_words=2,
)


def planted(steps, *observed):
    return in_place_of(SETTER, OPENING + steps, observed)


def in_place_of(function, steps, observed, cipher="speck-64-128"):
    made = module(cipher, "cortex-m3", "masked", options=Options(lanes=1))
    lines = [*(f"{step} /* @masking */" for step in steps), *observed, "pop {r4, pc}"]
    label = f"\np_{function}:\n"
    assert label in made.source
    source = made.source.replace(label, label + "".join(f"    {line}\n" for line in lines))
    return replace(made, source=source)


def assessed(made, **how):
    return assess_module(made, **{"function": SETTER, "traces": 1000, "models": ["values"], **how})


def alarms(result):
    return {score.statistic for test in result.tests for score in test.scores if score.confirmed}


@pytest.mark.parametrize("statistic", PLANTS)
def test_a_plant_is_caught_by_its_own_statistic_and_missed_by_the_others(statistic):
    made = planted(*PLANTS[statistic])
    result = assessed(made)
    assert alarms(result) == {statistic}
    assert result.leaking_models == ("values",)
    (leak,) = result.tests[0].leaks
    assert (leak.statistic, leak.text) == (statistic, PLANTS[statistic][1])
    assert made.source.split("\n")[leak.line - 1].strip() == leak.text
    assert leak.bit in ((4, 5) if statistic == "bit" else (None,))
    assert f"\n  line {leak.line}  {leak.text}\n    {statistic} " in "\n".join(report(result))


@pytest.mark.parametrize("statistic", PLANTS)
def test_a_plant_passes_when_both_groups_are_random(statistic):
    assert assessed(planted(*PLANTS[statistic]), control="random-random").leaking_models == ()


def test_a_transition_between_words_with_one_mask_leaks_in_variance():
    steps = ["eors r0, r2", "eor r2, r2, r1, asr #31", "movs r3, r0"]
    result = assessed(planted(steps, "movs r3, r2"), models=["values", "overwrites"])
    assert (result.leaking_models, alarms(result)) == (("overwrites",), {"variance"})


def test_a_leak_that_only_one_fixed_value_shows_is_found():
    """The word is 1 if the key's word is zero, which no other value comes near."""
    made = planted(["subs r1, r0, #1", "bics r1, r0"], "lsrs r1, r1, #31")
    assert [leak.fixed for leak in assessed(made).tests[0].leaks] == ["zeros"]
    assert assessed(made, fixed=["repeated", "random"]).leaking_models == ()


def leaking_secrets(result):
    return [test.secret for test in result.tests if test.leaks]


def test_a_key_share_that_masks_the_input_leaks_only_if_the_key_is_set_once():
    steps = ["push {r4, lr}", "ldr r3, [r2]"]
    made = in_place_of("encrypt", steps, ["ldr r4, [r0]", "eors r4, r3"])
    result = assessed(made, function="encrypt")
    assert [test.secret for test in result.tests] == ["key", "input", "same-key"]
    assert leaking_secrets(result) == ["same-key"]
    assert not leaking_secrets(assessed(made, function="encrypt", control="random-random"))


@pytest.mark.parametrize(("other", "leaking"), [("r3", []), ("r4", ["same-key"])])
def test_a_nonce_is_no_leak_until_it_meets_a_share_of_a_key_that_is_set_once(other, leaking):
    nonce = "ldr r1, [sp, #8]"  # the fifth argument
    observed = [nonce, "ldr r1, [r1]", "ldr r4, [r0]", f"eors r1, {other}"]
    made = in_place_of("xor", ["push {r4, lr}"], [*observed, *RETURN_OK], toy_stream_cipher)
    assert leaking_secrets(assessed(made, function="xor")) == leaking


@pytest.mark.parametrize(
    ("function", "cipher", "loads"),
    [
        ("ctr", "speck-64-128", ["ldr r1, [sp, #8]", "ldr r1, [r1]"]),
        ("xor", toy_stream_cipher, ["ldr r1, [sp, #12]"]),
    ],
)
def test_counters_vary_when_the_key_is_set_once(function, cipher, loads):
    observed = [*loads, "ldr r4, [r0]", "eors r1, r4", *RETURN_OK]
    made = in_place_of(function, ["push {r4, lr}"], observed, cipher)
    assert leaking_secrets(assessed(made, function=function)) == ["same-key"]


@pytest.mark.parametrize(
    ("meeting", "leaking"),
    [
        (["eors r1, r4"], []),
        (["eors r1, r4", "and r2, r2, #1", "eor r1, r1, r2, lsl #31"], ["same-key"]),
        (["ands r1, r2", "eors r1, r4"], ["same-key"]),
    ],
)
def test_a_nonce_that_shows_beside_masked_lanes_is_no_leak_unless_a_share_shows_too(
    meeting, leaking
):
    """r1 is a word of the nonce, r2 a share of the key, and r4 half of that share, masked."""
    fresh = ["mov r0, sp", "movs r1, #4", "bl p_random", "ldr r4, [sp]"]
    steps = [
        "push {r0, r1, r4, lr}",
        "ldr r1, [r0]",
        "str r1, [sp, #4]",
        *fresh,
        "ldr r2, [sp, #4]",
    ]
    steps += ["eors r4, r2", "uxth r4, r4", "ldr r1, [sp, #16]", "ldr r1, [r1]", "add sp, #8"]
    made = in_place_of("xor", [*steps, *meeting[:-1]], [meeting[-1], *RETURN_OK], toy_stream_cipher)
    assert leaking_secrets(assessed(made, function="xor", fixed=["repeated"])) == leaking


def test_masks_with_two_values_raise_no_alarm():
    made = planted([], "asrs r1, r1, #31", "lsrs r2, r2, #31", "mvns r2, r2", "ands r1, r3")
    (test,) = assessed(made, traces=100).tests
    assert test.samples == 4
    assert all(score.peak < score.threshold for score in test.scores)


def test_a_hit_that_new_traces_do_not_bear_out_is_no_leak(monkeypatch):
    monkeypatch.setattr(assess, "thresholds", lambda *_: np.zeros((3, len(MODELS))))
    result = assessed(planted([], "eors r0, r2"))
    assert result.leaking_models == ()
    assert [score.unconfirmed for score in result.tests[0].scores] == [1] * 9
    assert "key, values: 9 unconfirmed by new traces" in report(result)
