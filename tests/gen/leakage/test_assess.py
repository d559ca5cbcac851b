import json

import numpy as np
import pytest

import roundsmith
from roundsmith import InputError
from roundsmith.gen.check.driver import Case, Driver
from roundsmith.gen.check.program import build_program
from roundsmith.gen.cli.main import main
from roundsmith.gen.leakage.capture import Origin, capture
from roundsmith.gen.leakage.replay import Replay
from roundsmith.gen.leakage.statistics import threshold
from roundsmith.gen.leakage.tape import ZERO
from roundsmith.isa.platforms import PLATFORMS
from support.building import module

LEAKY = ["leakage", "speck-64-128", "--target", "cortex-m3", "--traces", "400"]


@pytest.mark.parametrize(
    ("cipher", "variant"),
    [
        ("hight", "fast"),
        ("aes-128", "t-table"),
        ("cham-64-128", "small"),
        ("crax-s-10", "masked-hardened"),
    ],
)
def test_the_interpreter_computes_what_unicorn_does(cipher, variant):
    made = module(cipher, "cortex-m4", variant)
    program = build_program(made, PLATFORMS["cortex-m4"], with_lines=True)
    length, traces = made.cipher.block_bytes * made.batch_blocks, 4
    call, drawn = capture(made, program.image, "encrypt_blocks", length), {}
    generator, tape = np.random.default_rng(0), call.recorder.tape

    def supply(source, row):
        row[:] = drawn[source] = generator.integers(1 << 32, size=traces, dtype=np.uint32)

    nodes = np.array([tape.node(word) for word in call.output])
    replay = Replay(tape, nodes, np.full_like(nodes, tape.node(ZERO)))
    outputs = np.vstack([block.copy() for _, block in replay.run(supply, traces)])[replay.rows]

    def given(origin, size, trace):
        return np.array([drawn[origin, at][trace] for at in range(size // 4)], "<u4").tobytes()

    driver = Driver(program)
    for trace in range(traces):
        key, text = (
            given(Origin.KEY, made.cipher.key_bytes, trace),
            given(Origin.INPUT, length, trace),
        )
        theirs = driver.run(Case("encrypt_blocks", key, text)).output
        assert outputs[:, trace].astype("<u4").tobytes() == theirs


def test_the_threshold_rises_with_the_samples():
    assert [round(threshold(count), 1) for count in (100_000, 1_000_000)] == [6.5, 6.8]


def test_a_leak_exits_1_and_names_its_line(capsys):
    assert main([*LEAKY, "--json"]) == 1
    report = json.loads(capsys.readouterr().out)
    leak = report["tests"][0]["leaks"][0]
    source = module("speck-64-128", "cortex-m3", "fast", "speck_64_128").source
    assert source.split("\n")[leak["line"] - 1].strip() == leak["text"]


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
    "how", [{"target": "avr"}, {"traces": 3}, {"length": 5}, {"models": ["power"]}]
)
def test_bad_input_is_refused(how):
    with pytest.raises(InputError):
        roundsmith.leakage("speck-64-128", **{"target": "cortex-m3", **how})
