import hashlib
import json
import re
from dataclasses import replace

import pytest

from roundsmith.gen.check.faults.campaign import Settings, replay, run_campaign
from roundsmith.gen.check.faults.models import MODELS
from roundsmith.gen.check.faults.results import FaultCounts
from roundsmith.gen.cli import fault_formats as formats
from roundsmith.gen.cli.main import main
from roundsmith.gen.driver.jobs import Job
from support import guarded

SPECK = ["speck-64-128", "--target", "cortex-m3"]
QUICK = ["--function", "encrypt", "--model", "skip,stuck", "--skip-keys", "1"]


@pytest.fixture(autouse=True)
def one_core(monkeypatch):
    monkeypatch.setattr("roundsmith.gen.cli.flags.cores", lambda: 1)


def widest(text):
    return max(map(len, text.split("\n")))


def test_an_escape_fails_the_command_and_replays(capsys):
    assert main(["faults", *SPECK, *QUICK]) == 1
    printed = capsys.readouterr()
    assert "silently wrong results" in printed.err
    assert widest(printed.out) <= 80
    place, fault = re.search(r"(speck_64_128\.S:\d+) .*--replay (\S+)", printed.out).groups()
    assert main(["faults", *SPECK, "--replay", fault]) == 1
    assert re.search(rf"at +{place} .*\noutcome +silently wrong", capsys.readouterr().out)
    assert main(["faults", *SPECK, "--replay", fault, "--json"]) == 1
    run = json.loads(capsys.readouterr().out)
    assert run["output"] != run["expected"]


def test_json_names_the_emitted_file_and_its_lines(capsys, tmp_path):
    main(["faults", *SPECK, *QUICK, "--json"])
    report = json.loads(capsys.readouterr().out)
    assert main(["emit", *SPECK, "--no-verify", "-o", str(tmp_path)]) == 0
    source = (tmp_path / report["file"]).read_bytes()
    assert (report["version"], report["sha256"]) == (1, hashlib.sha256(source).hexdigest())
    assert list(report["counts"]["encrypt"]) == ["skip", "stuck"]
    lines = source.decode().split("\n")
    assert all(lines[f["line"] - 1].strip() == f["text"] for f in report["findings"])
    escapes = [f["count"] for f in report["findings"] if f["kind"] == "escaped"]
    assert sum(escapes) == report["escaped"] > 0


def test_large_counts_and_long_buffers_fit_80_columns():
    module = guarded.module()
    report = run_campaign(module, Settings(functions=["encrypt"], models=["skip"], skip_keys=1))
    many = FaultCounts(correct=10**7, detected=10**7, crashed=10**6, silent=2_345_678)
    counts = {"set_encrypt_key_shares": dict.fromkeys(MODELS, many)}
    text = formats.report_text(replace(report, counts=counts, seed=2**64 - 1, register_keys=20))
    assert (widest(text) <= 80, text.count("2,345,678")) == (True, 2 * len(MODELS))
    run = replay(module, "encrypt:0:0:3:skip1")
    for size in (64, 200):
        buffers = dict.fromkeys(("key", "input", "output", "expected"), bytes(size))
        text = formats.replay_text(replace(run, key_structure_intact=False, **buffers))
        assert widest(text) <= 80


def test_a_streaming_function_is_chosen_by_name_and_replays(capsys):
    assert main(["faults", *SPECK, "--function", "ctr_init", *QUICK[2:]]) == 1
    fault = re.search(r"--replay (ctr_init\S+)", capsys.readouterr().out)[1]
    assert main(["faults", *SPECK, "--replay", fault]) == 1
    assert re.search("afterwards +A later update is wrong", capsys.readouterr().out)


def test_guarded_code_passes_and_is_drawn(capsys, monkeypatch, tmp_path):
    monkeypatch.setattr(Job, "compile_and_warn", lambda *_: guarded.module())
    plot = tmp_path / "outcomes.svg"
    assert main(["faults", *SPECK, "--function", "encrypt", "--plot", str(plot)]) == 0
    assert re.search(r"The window.*\n  toy\.S:\d+  push", capsys.readouterr().out)
    assert "silently wrong" in plot.read_text()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--target", "c"], "use one of cortex-m0plus, cortex-m3, cortex-m4, rv32i, rv32e"),
        (["--model", "laser"], "unknown model"),
        (["--function", "permute"], "unknown function"),
        (["--skip-keys", "0"], "skip keys is 0"),
        (["--seed", "-1"], "seed is -1"),
        (["--plot", "outcomes.txt"], ".png"),
        (["--plot", "missing/outcomes.png"], "folder that exists"),
        (["--replay", "encrypt:0:0:1:skip1", "--model", "bit"], "leave out"),
    ],
)
def test_bad_input_is_refused(capsys, arguments, message):
    assert main(["faults", *SPECK, *arguments]) == 2
    assert message in capsys.readouterr().err
