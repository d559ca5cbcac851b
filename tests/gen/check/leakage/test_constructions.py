"""Leakage tests of described modes: what is called, and what a comparison of tags gives away."""

import json

import numpy as np
import pytest

import roundsmith
from roundsmith import InputError, Options
from roundsmith.gen.check.leakage.assess import assess_module
from roundsmith.gen.cli.leakage import report
from roundsmith.gen.cli.main import main
from roundsmith.gen.driver.jobs import plan
from roundsmith.gen.program import byte_routines
from support.building import module

TARGET = "cortex-m3"
QUICK = {"traces": 200, "models": ["values"], "fixed": ["repeated"]}
ALL_THREE = ["key", "input", "same-key"]


def masked(mode, **options):
    return module("simon-64-128", TARGET, "masked", options=Options(mode=mode, lanes=1, **options))


@pytest.mark.parametrize(
    ("mode", "function", "tag", "secrets"),
    [
        ("eax", "set_key_shares", None, ["key"]),
        ("eax", "seal", None, ALL_THREE),
        ("eax", "open", "right", ALL_THREE),
        ("cmac", "verify", "wrong", ALL_THREE),
        ("cmac", "update", None, ALL_THREE),
        ("cmac", "final_verify", "right", ALL_THREE),
    ],
)
def test_a_masked_function_passes_and_leaks_without_randomness(mode, function, tag, secrets):
    how = {"function": function, "tag": tag, **QUICK}
    result = assess_module(masked(mode), **how)
    assert ([test.secret for test in result.tests], result.leaking_models) == (secrets, ())
    assert max(map(len, report(result))) <= 80
    assert all(
        test.leaks for test in assess_module(masked(mode), **how, control="zero-random").tests
    )


def test_a_comparison_that_shows_how_a_tag_is_wrong_leaks(monkeypatch):
    monkeypatch.setattr(byte_routines, "_folded", lambda routine, difference: difference)
    made = plan("simon-64-128", TARGET, "masked", Options(mode="cmac"))[0].compile()
    wrong, right = (assess_module(made, function="verify", tag=t, **QUICK) for t in (None, "right"))
    assert (wrong.tag, wrong.leaking_models, right.leaking_models) == ("wrong", ("values",), ())


def test_a_hash_has_only_its_input_to_hide():
    result = roundsmith.leakage("ascon-hash256", target=TARGET, variant="masked", **QUICK)
    assert (result.function, [test.secret for test in result.tests]) == ("hash", ["input"])
    assert result.leaking_models == ()


def test_the_command_takes_the_lengths_and_the_tag_and_exports_a_modes_own_key(capsys, tmp_path):
    flags = "--function open --tag right --length 3 --ad-length 0 --traces 100 --model values"
    line = ["leakage", "ascon-aead128", "--target", TARGET, *flags.split(), "--json"]
    assert main([*line, "--export", str(tmp_path)]) == 1
    facts = json.loads(capsys.readouterr().out)
    assert (facts["input_bytes"], facts["ad_bytes"], facts["tag"]) == (3, 0, "right")
    assert np.load(tmp_path / "key-keys.npy").shape == (100, 16)


def test_the_default_lengths_reach_two_blocks_and_the_tails():
    result = assess_module(masked("eax"), **QUICK)
    assert (result.function, result.input_bytes, result.ad_bytes) == ("seal", 2 * 8 + 7, 8 + 7)


@pytest.mark.parametrize(
    ("how", "message"),
    [
        ({"tag": "right"}, "comes from seal; add that to --only"),
        ({"tag": "forged"}, "wrong"),
        ({"ad_length": -1}, "use 0 to"),
        ({"length": -1}, "use 0 to"),
    ],
)
def test_bad_input_is_refused(how, message):
    with pytest.raises(InputError, match=message):
        assess_module(
            module("speck-64-128", TARGET, options=Options(mode="eax", only=("open",))), **how
        )
