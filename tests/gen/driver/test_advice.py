"""A warning about an option must be true."""

import warnings
from dataclasses import fields

import pytest

import roundsmith
from roundsmith import IdleOptionWarning, Options
from roundsmith.gen.cli.main import main
from roundsmith.gen.driver import jobs
from roundsmith.gen.options import BUDGETS
from support.building import DESCRIPTIONS

SPECK = DESCRIPTIONS / "speck_32_64.py"
M4 = {"target": "cortex-m4", "variant": "small"}


def test_only_variants_that_suit_the_cipher_are_offered():
    with pytest.raises(roundsmith.InputError, match="use one of") as error:
        jobs.plan("aes-128", "cortex-m4", "zzz", None)
    offered = "fast, small, t-table, constant-time, fault-hardened, bitsliced"
    offered += ", masked, masked-hardened"
    assert str(error.value).endswith(f"use one of {offered}")


def test_a_variant_for_other_ciphers_is_not_said_to_be_for_other_targets():
    with pytest.raises(roundsmith.InputError, match="only for other ciphers on cortex-m0plus"):
        jobs.plan("speck-64-128", None, "t-table", None)


OPTIONS = [
    ("c", "--mode cbc", {"mode": "cbc"}, False),
    ("c", "--only ctr", {"only": ("ctr",)}, False),
    ("cortex-m4", "--lanes 1", {"lanes": 1}, True),
    ("cortex-m4", "--lanes 2", {"lanes": 2}, False),
    ("c", "--pack 1", {"pack": 1}, True),
    ("cortex-m4", "--unroll 0", {"unroll": 0}, False),
    ("cortex-m4", "--precompute", {"precompute": True}, True),
    ("cortex-m4", "--tables fused", {"tables": "fused"}, True),
    ("cortex-m4", "--table-memory ram", {"table_memory": "ram"}, True),
    ("cortex-m4", "--keys stored", {"keys": "stored"}, True),
    ("cortex-m4", "--keys on-the-fly", {"keys": "on-the-fly"}, False),
    ("cortex-m4", "--protection none", {"protection": "none"}, True),
    ("cortex-m4", "--prefer size", {"prefer": "size"}, True),
    ("cortex-m4", "--prefer speed", {"prefer": "speed"}, False),
    ("cortex-m4", "--share-rounds", {"share_rounds": True}, True),
    ("cortex-m4", "--no-share-rounds", {"share_rounds": False}, False),
    ("cortex-m4", "--short-products", {"short_products": True}, True),
    ("cortex-m4", "--clear-stack", {"clear_stack": True}, False),
    ("cortex-m4", "--reserve r4", {"reserve": ("r4",)}, False),
    ("cortex-m4", "--strict-alignment", {"strict_alignment": True}, False),
    ("cortex-m4", "--no-strict-alignment", {"strict_alignment": False}, True),
    ("rv32i", "--strict-alignment", {"strict_alignment": True}, True),
    ("avr", "--strict-alignment", {"strict_alignment": True}, True),
    ("c", "--strict-alignment", {"strict_alignment": True}, True),
]


def emit(folder, target="cortex-m4", cipher=SPECK, **options):
    return roundsmith.emit(
        cipher,
        target=target,
        variant="small",
        options=Options(**options),
        directory=folder,
        verify=False,
    )


def warned_of(emitted):
    return [warning.partition(" changes nothing")[0] for warning in emitted.warnings]


def test_every_option_is_tried_here():
    with_a_key = "key", "nonce_bytes", "tag_bytes"  # a mode refuses those that it cannot use
    tried = {name for row in OPTIONS for name in row[2]}
    assert tried | {*BUDGETS, *with_a_key} == {each.name for each in fields(Options)}


@pytest.mark.parametrize(("target", "flag", "option", "is_idle"), OPTIONS)
def test_an_option_is_warned_of_only_if_idle(tmp_path, target, flag, option, is_idle):
    assert warned_of(emit(tmp_path, target, **option)) == ([flag] if is_idle else [])


def test_of_two_options_only_the_idle_one_is_named(tmp_path):
    assert warned_of(emit(tmp_path, unroll=0, table_memory="ram")) == ["--table-memory ram"]
    assert warned_of(emit(tmp_path, "avr", "hight", tables="linear", table_memory="ram")) == []


@pytest.mark.parametrize("interface", [{}, {"mode": "cbc", "only": ("decrypt",)}])
def test_without_options_the_module_is_compiled_once(interface, tmp_path, monkeypatch):
    compile_module, calls = jobs.compile_module, []
    monkeypatch.setattr(jobs, "compile_module", lambda *a: calls.append(a) or compile_module(*a))
    assert emit(tmp_path, **interface).warnings == ()
    assert len(calls) == 1


@pytest.mark.parametrize(
    ("command", "arguments"),
    [
        (roundsmith.verify, {}),
        (roundsmith.bench, {"length": 4}),
        (roundsmith.bench_lengths, {"lengths": [4]}),
        (roundsmith.faults, {"functions": ["encrypt"], "models": ["skip"], "skip_keys": 1}),
        (roundsmith.leakage, {"function": "encrypt", "traces": 256, "models": ["values"]}),
    ],
)
def test_the_other_commands_warn_once(command, arguments):
    with pytest.warns(IdleOptionWarning, match="--table-memory ram changes nothing") as caught:
        command(SPECK, **M4, options=Options(table_memory="ram"), **arguments)
    assert [each.filename for each in caught] == [__file__]


def test_an_option_that_changes_one_of_several_modules_is_not_warned_of():
    with warnings.catch_warnings(action="error"):
        roundsmith.verify(SPECK, target="c", options=Options(unroll=0))


def test_the_command_line_warns_and_goes_on(capsys):
    assert main(["verify", str(SPECK), "--target=c", "--variant=small", "--table-memory=ram"]) == 0
    assert capsys.readouterr().err.startswith("roundsmith: warning: --table-memory ram changes")
