import json
import re

import numpy as np
import pytest

import roundsmith
from roundsmith import InputError, Permutation
from roundsmith.gen.check.driver import Case, Driver
from roundsmith.gen.check.leakage import assess, population, recorder, request
from roundsmith.gen.check.leakage.assess import assess_module
from roundsmith.gen.check.leakage.capture import Provenance, capture
from roundsmith.gen.check.leakage.replay import Replay
from roundsmith.gen.check.leakage.statistics import threshold
from roundsmith.gen.check.leakage.tape import ZERO
from roundsmith.gen.check.program import build_program
from roundsmith.gen.cli.leakage import report
from roundsmith.gen.cli.main import main
from roundsmith.gen.describe import trace as tracing
from roundsmith.gen.options import FAST, Options
from roundsmith.gen.pipeline.compiler import compile_module
from roundsmith.isa import TARGETS
from support import toy
from support.building import DESCRIPTIONS, module
from support.platforms import PLATFORMS

LEAKY = ["leakage", "speck-64-128", "--target", "cortex-m3", "--traces", "400"]


@pytest.mark.parametrize(
    ("cipher", "variant"),
    [
        ("hight", "fast"),
        ("aes-128", "t-table"),
        ("cham-64-128", "small"),
        ("crax-s-10", "masked-hardened"),
        pytest.param(DESCRIPTIONS / "long_products.py", "fast", id="long-products"),
        pytest.param(DESCRIPTIONS / "summed_products.py", "fast", id="summed-products"),
    ],
)
def test_the_interpreter_computes_what_unicorn_does(cipher, variant):
    made = module(cipher, "cortex-m4", variant)
    program = build_program(made, PLATFORMS["cortex-m4"], with_lines=True)
    length, traces = made.cipher.block_bytes * made.batch_blocks, 4
    observed = request.chosen_call(made, "encrypt_blocks", length)
    call, drawn = capture(made, program.image, observed), {}
    generator, tape = np.random.default_rng(0), call.recorder.tape

    def supply(source, row):
        row[:] = drawn[source] = generator.integers(1 << 32, size=traces, dtype=np.uint32)

    nodes = np.array([tape.node(word) for word in call.output])
    replay = Replay(tape, nodes, np.full_like(nodes, tape.node(ZERO)))
    outputs = np.vstack([*replay.run(replay.supplied(supply, traces))])[replay.rows]

    def given(origin, size, trace):
        return np.array([drawn[origin, at][trace] for at in range(size // 4)], "<u4").tobytes()

    driver = Driver(program)
    for trace in range(traces):
        key, text = (
            given(Provenance.KEY, made.cipher.key_bytes, trace),
            given(Provenance.INPUT, length, trace),
        )
        theirs = driver.run(Case(driver.module.signatures["encrypt_blocks"], key, text)).output
        assert outputs[:, trace].astype("<u4").tobytes() == theirs


def test_a_leak_exits_1_and_names_its_line(capsys):
    assert main([*LEAKY, "--json"]) == 1
    facts = json.loads(capsys.readouterr().out)
    leak = facts["tests"][0]["leaks"][0]
    source = module("speck-64-128", "cortex-m3", "fast", "speck_64_128").source
    assert source.split("\n")[leak["line"] - 1].strip() == leak["text"]


def test_the_report_fits_80_columns(capsys):
    assert main(LEAKY) == 1
    assert max(map(len, capsys.readouterr().out.splitlines())) <= 80


def test_each_secret_and_model_has_one_test_with_every_score(capsys):
    main([*LEAKY, "--json", "--model", "values,bus"])
    facts = json.loads(capsys.readouterr().out)
    assert (facts["version"], facts["leaking_models"]) == (1, ["values", "bus"])
    assert [(test["secret"], test["model"]) for test in facts["tests"]] == [
        (secret, model) for secret in ("key", "input") for model in ("values", "bus")
    ]
    for test in facts["tests"]:
        assert {(s["statistic"], s["fixed"]): s["threshold"] for s in test["scores"]} == {
            (statistic, fixed): round(threshold(test["samples"] * 3 * each), 2)
            for statistic, each in (("mean", 1), ("variance", 1), ("bit", 32))
            for fixed in ("repeated", "random", "zeros")
        }


def test_the_peak_is_that_of_the_means_of_the_exported_traces(tmp_path):
    result = assess_module(module("speck-64-128", "cortex-m3"), traces=400, export=tmp_path)
    models = np.load(tmp_path / "samples.npy")["model"]
    for test in result.tests:
        traces, groups = (
            np.load(tmp_path / f"{test.secret}-{n}.npy") for n in ("traces", "groups")
        )
        fixed, drawn = (traces[groups == group][:, models == test.model] for group in (0, 1))
        variance = np.maximum(fixed.var(axis=0, ddof=1) + drawn.var(axis=0, ddof=1), 1 / 200)
        t = (fixed.mean(axis=0) - drawn.mean(axis=0)) / np.sqrt(variance / 200)
        assert test.peak == pytest.approx(np.abs(t).max(), abs=0.01)


@pytest.mark.parametrize(("fixed", "blocks"), [("repeated", 1), ("random", 4), ("zeros", 1)])
def test_a_fixed_value_has_the_blocks_that_its_name_says(tmp_path, fixed, blocks):
    main([*LEAKY, "--fixed", fixed, "--length", "32", "--export", str(tmp_path)])
    inputs = np.load(tmp_path / "input-inputs.npy")[np.load(tmp_path / "input-groups.npy") == 0]
    assert len(np.unique(inputs.reshape(-1, 8), axis=0)) == blocks
    assert inputs.any() == (fixed != "zeros")


def test_neither_workers_nor_the_size_of_a_chunk_change_the_result(monkeypatch):
    made, counts = module("aes-128", "cortex-m3", "t-table"), []
    how = {"traces": 200, "models": ["bus"], "fixed": ["random"]}
    alone = assess_module(made, **how, progress=lambda *count: counts.append(count))
    assert counts[-1] == (800, 800)  # two secrets, and a confirmation of each
    monkeypatch.setattr(assess, "_WORTH_A_PROCESS", 0)
    assert assess_module(made, **how, workers=2) == alone
    monkeypatch.setattr(population, "_WIDEST_CHUNK", 68)
    assert assess_module(made, **how) == alone


def small_permutation():
    described = Permutation(lambda x: [x[0] + x[1], x[1].ror(3)], word_bits=32, state_words=2)
    return tracing.trace(described, "sample")


@pytest.mark.parametrize("cipher", [toy.block_cipher, toy.stream_cipher, small_permutation])
def test_every_function_of_a_masked_file_is_tested_or_refused_with_a_reason(cipher):
    variant = FAST.overridden(Options(protection="masked"))
    made = compile_module(cipher(), TARGETS["cortex-m3"], variant, "p", "")
    updates = [each for each in made.companions if each.endswith("_update")]
    tested = [*made.functions, *updates, *(each.name for each in made.refreshers)]
    for function in tested:
        lengths = {"ctr": 1, "xor": 3, "decrypt_blocks": made.cipher.block_bytes}
        length = lengths.get(function.removesuffix("_update"))
        how = {"function": function, "length": length, "traces": 100, "models": ["values"]}
        result = assess_module(made, **how, fixed=["repeated"], control="zero-random")
        assert (result.function, result.leaking_models) == (function, ("values",))
        assert max(map(len, report(result))) <= 80
    for function in (each for each in made.companions if each not in tested):
        with pytest.raises(InputError, match=f"^{function} .*nothing from a secret.*; use "):
            assess_module(made, function=function)


@pytest.mark.parametrize("function", ["encrypt_blocks", "ctr", "ctr_update"])
def test_a_call_too_long_to_record_is_refused_with_a_length_that_fits(monkeypatch, function):
    made, limit = module("speck-64-128", "cortex-m3"), 25_000
    monkeypatch.setattr(recorder, "MAX_INSTRUCTIONS", limit)
    monkeypatch.setattr(request, "MAX_INSTRUCTIONS", limit)
    how = {"function": function, "traces": 100, "models": ["cells"], "fixed": ["zeros"]}
    with pytest.raises(InputError, match="use a length of") as refusal:
        assess_module(made, **how, length=1 << 16)
    length = int(re.search(r"length of (\d+)", str(refusal.value))[1])
    assert 0.9 * limit < assess_module(made, **how, length=length).instructions <= limit
    monkeypatch.setattr(recorder, "MAX_INSTRUCTIONS", 100)
    with pytest.raises(InputError, match="use a shorter length"):
        assess_module(made, **how)


def test_traces_are_exported_and_plotted(tmp_path):
    assert (
        main([*LEAKY, "--export", str(tmp_path / "traces"), "--plot", str(tmp_path / "t.svg")]) == 1
    )
    arrays = [np.load(path) for path in (tmp_path / "traces").rglob("*.npy")]
    assert any(array.ndim == 2 and 400 in array.shape for array in arrays)
    assert "<svg" in (tmp_path / "t.svg").read_text()


def test_only_marked_instructions_are_excluded_and_they_are_listed():
    made = module("crax-s-10", "cortex-m3", "masked", "crax_s_10")
    result = roundsmith.leakage(
        "crax-s-10", target="cortex-m3", variant="masked", traces=200, models=["values"]
    )
    assert [each.mark for each in result.exclusions] == ["masking", "revealed"]
    assert sum(each.instructions for each in result.exclusions) < result.instructions // 10
    for each in result.exclusions:
        lines = [made.source.split("\n")[at - 1] for ends in each.lines for at in ends]
        assert all(line.endswith(f"/* @{each.mark} */") for line in lines)


@pytest.mark.parametrize(
    "how",
    [
        {"target": "avr"},
        {"traces": 3},
        {"length": 5},
        {"ad_length": 0},
        {"tag": "right"},
        {"models": ["power"]},
        {"fixed": "ones"},
        {"fixed": []},
    ],
)
def test_bad_input_is_refused(how):
    with pytest.raises(InputError):
        roundsmith.leakage("speck-64-128", **{"target": "cortex-m3", **how})
