"""`bench --by-flash` lists and draws just what the budgets give."""

import csv
import io
import json
import random
from dataclasses import asdict, replace
from functools import cache

import pytest

import roundsmith
from roundsmith import InputError, Options
from roundsmith.gen.cli.main import main
from roundsmith.gen.driver import budget, flash_curve
from roundsmith.gen.driver.budget import Candidate, frontier, quickest_within
from roundsmith.gen.driver.jobs import plan
from support.building import DESCRIPTIONS

SPECK = DESCRIPTIONS / "speck_32_64.py"
OPTIONS = Options(only=("encrypt", "encrypt_blocks"), keys="stored")
JOB = plan(SPECK, "avr", "fast", OPTIONS)[0]
COMMAND = ["bench", str(SPECK), "--target", "avr", "--by-flash"]
COMMAND += ["--only", "encrypt,encrypt_blocks", "--keys", "stored"]


@cache
def searched(search=budget.search):
    return search(JOB)


@pytest.fixture(autouse=True)
def one_search(monkeypatch):
    monkeypatch.setattr(budget, "search", lambda *_: searched())


def points(measured=None, **budgets):
    options = replace(OPTIONS, **budgets)
    return roundsmith.bench_flash(SPECK, target="avr", options=options, **measured or {})


def test_the_points_are_just_what_some_budget_chooses(monkeypatch):
    draw = random.Random(1).randrange
    for _ in range(10):
        candidates = frontier(
            [Candidate(Options(), draw(2, 12), draw(1, 9), {"a": draw(30)}) for _ in range(12)]
        )
        monkeypatch.setattr(budget, "search", lambda *_, found=candidates: found)
        ram, picks = candidates[len(candidates) // 2].ram, {}
        for flash in range(1, 12):
            if any(each.fits(flash, ram) for each in candidates):
                job = replace(JOB, options=Options(flash=flash, ram=ram))
                picks[quickest_within(job, candidates)] = None
        found = [(p.flash_bytes, p.ram_bytes, p.cycles_per_byte) for p in points(ram=ram)]
        assert found == [(each.flash, each.ram, each.costs) for each in picks]


@pytest.mark.parametrize("measured", [{}, {"length": 8, "key_setup": True}])
def test_a_point_is_what_bench_gives_under_its_budget(measured):
    options = replace(OPTIONS, flash=points()[1].flash_bytes)
    smallest, point = points(measured, flash=options.flash)
    rows = roundsmith.bench(SPECK, target="avr", variant="fast", options=options, **measured)
    assert smallest.flash_bytes < point.flash_bytes
    assert {(row.file_flash_bytes, row.file_ram_bytes, row.chosen, row.basis) for row in rows} == {
        (point.flash_bytes, point.ram_bytes, point.chosen, point.basis)
    }
    assert point.cycles_per_byte == {
        row.function: row.cycles_per_byte for row in rows if row.function in OPTIONS.only
    }


def test_json_and_csv_hold_every_point(capsys):
    assert main([*COMMAND, "--format", "json"]) == 0
    assert json.loads(capsys.readouterr().out)["points"] == [asdict(each) for each in points()]
    assert main([*COMMAND, "--format", "csv"]) == 0
    rows = csv.DictReader(io.StringIO(capsys.readouterr().out))
    assert [(int(row["flash_bytes"]), float(row["encrypt"])) for row in rows] == [
        (each.flash_bytes, each.cycles_per_byte["encrypt"]) for each in points()
    ]


@pytest.mark.parametrize("form", ["table", "markdown", "latex"])
def test_a_table_gives_each_budget_and_the_basis(form, capsys):
    assert main([*COMMAND, "--format", form]) == 0
    printed = capsys.readouterr().out
    assert "exact cycles a byte" in printed
    for point in points():
        assert f"{point.cycles_per_byte['encrypt']:.1f}" in printed
        assert f"--flash {point.flash_bytes} chooses {point.chosen}" in printed


def test_the_plot_marks_every_point(monkeypatch, tmp_path):
    pytest.importorskip("matplotlib.figure")
    drawn, save = [], flash_curve.save_plot
    monkeypatch.setattr(flash_curve, "save_plot", lambda *given: drawn.append(given))
    assert main([*COMMAND, "--plot", str(tmp_path / "flash.svg")]) == 0
    for line, function in zip(drawn[0][0].axes[0].lines, OPTIONS.only, strict=True):
        assert line.get_xydata()[line.get_markevery()].tolist() == [
            [each.flash_bytes, each.cycles_per_byte[function]] for each in points()
        ]
    save(*drawn[0])
    assert "cycles a byte (exact)" in (tmp_path / "flash.svg").read_text()


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        (["bench", "hight", "--by-flash"], "name both"),
        ([*COMMAND, "--target", "c"], "choose another target"),
        ([*COMMAND, "--flash", "10"], "the least that would"),
        ([*COMMAND, "--plot", "flash.gif"], ".png, .svg or .pdf"),
    ],
)
def test_bad_input_is_refused(command, cause, capsys):
    assert main(command) == 2
    assert cause in capsys.readouterr().err


def test_a_plot_of_no_points_is_refused(tmp_path):
    pytest.importorskip("matplotlib.figure")
    with pytest.raises(InputError, match="nothing to draw"):
        roundsmith.plot_flash([], tmp_path / "flash.svg")


def test_a_plot_is_against_length_without_the_flag(tmp_path):
    pytest.importorskip("matplotlib.figure")
    flags = ["--target", "avr", "--variant", "small", "--only", "ctr"]
    assert main(["bench", str(SPECK), *flags, "--plot", str(tmp_path / "length.svg")]) == 0
    assert "message, bytes" in (tmp_path / "length.svg").read_text()
