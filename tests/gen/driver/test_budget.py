"""A budget is kept, a larger one is never slower, and a refusal names one that works."""

import random
import re
from dataclasses import replace
from functools import cache

import pytest

import roundsmith
from roundsmith import InputError, Options
from roundsmith.gen.cli.main import main
from roundsmith.gen.driver import budget
from roundsmith.gen.driver.budget import Candidate, frontier, quickest_within
from roundsmith.gen.driver.budget_plan import choices_to_try
from roundsmith.gen.driver.jobs import plan
from support.building import DESCRIPTIONS

SPECK = DESCRIPTIONS / "speck_32_64.py"
COMMAND = ["emit", str(SPECK), "--target", "cortex-m3", "--only", "encrypt,ctr"]


def job_with(**budgets):
    return plan(SPECK, "cortex-m3", "fast", Options(only=("ctr", "encrypt"), **budgets))[0]


@cache
def searched(search=budget.search):
    steps = []
    return search(job_with(), progress=lambda *step: steps.append(step)), steps


@pytest.fixture
def one_search(monkeypatch):
    """The candidates do not depend on the budget, so the tests share them."""
    monkeypatch.setattr(budget, "search", lambda *_: searched()[0])


def chosen(candidates, **budgets):
    try:
        return quickest_within(replace(JOB, options=Options(**budgets)), candidates)
    except InputError:
        return None


JOB = job_with()


def test_the_trials_do_not_depend_on_the_budget():
    assert choices_to_try(job_with(flash=200, ram=50)) == choices_to_try(job_with(flash=1 << 20))


def test_circuits_get_fewer_trials_and_keep_the_extremes():
    tables, circuits = (
        choices_to_try(plan("aes-128", "cortex-m4", variant, None)[0])
        for variant in ("fast", "constant-time")
    )
    assert len(circuits) <= len(tables) // 2
    assert {(each.prefer, each.keys) for each in circuits} >= {
        (None, None),
        ("size", None),
        ("size", "on-the-fly"),
    }


def test_progress_counts_every_trial():
    total = len(choices_to_try(JOB))
    assert searched()[1] == [(done, total) for done in range(total + 1)]


@pytest.mark.parametrize("memory", ["flash", "ram"])
def test_a_larger_budget_is_never_slower(memory):
    candidates = searched()[0]
    sizes = range(1, max(getattr(each, memory) for each in candidates) + 2)
    picks = [(size, pick) for size in sizes if (pick := chosen(candidates, **{memory: size}))]
    assert all(getattr(pick, memory) <= size for size, pick in picks)
    costs = [pick.cost for _, pick in picks]
    assert costs == sorted(costs, reverse=True)
    assert len(set(costs)) >= 3


def test_that_holds_for_any_candidates_and_both_budgets():
    draw = random.Random(1).randrange
    for _ in range(200):
        candidates = frontier(
            [
                Candidate(Options(), draw(1, 9), draw(1, 9), {"a": draw(9), "b": draw(9)})
                for _ in range(8)
            ]
        )
        flash, ram = draw(1, 9), draw(1, 9)
        if tight := chosen(candidates, flash=flash, ram=ram):
            assert chosen(candidates, flash=flash + draw(4), ram=ram + draw(4)).cost <= tight.cost


def test_between_the_extremes_a_larger_budget_slows_no_function():
    draw = random.Random(2).randrange
    ends = [Candidate(Options(), size, size, {"a": 9 - size, "b": 9 - size}) for size in (1, 9)]
    for _ in range(300):
        between = [
            Candidate(Options(), draw(2, 9), draw(2, 9), {"a": draw(1, 8), "b": draw(1, 8)})
            for _ in range(8)
        ]
        candidates, flash, ram = frontier(ends + between), draw(1, 9), draw(1, 9)
        roomy = chosen(candidates, flash=flash + draw(4), ram=ram + draw(4))
        assert roomy.is_nowhere_slower(chosen(candidates, flash=flash, ram=ram))


def test_a_step_that_slows_one_function_is_not_taken():
    costs = [(9, 9), (4, 8), (5, 5), (1, 1)]
    ladder = [Candidate(Options(), at, 1, {"a": a, "b": b}) for at, (a, b) in enumerate(costs, 1)]
    assert [each.flash for each in frontier(ladder)] == [4, 2, 1]


def test_a_small_gain_does_not_shut_out_a_large_one():
    costs = [(9, 90), (6, 85), (7, 20), (1, 1)]
    ladder = [Candidate(Options(), at, 1, {"a": a, "b": b}) for at, (a, b) in enumerate(costs, 1)]
    assert [each.flash for each in frontier(ladder)] == [4, 3, 1]


def test_an_ample_budget_is_as_quick_as_the_default():
    rows = roundsmith.bench(SPECK, target="cortex-m3", variant="fast", options=JOB.options)
    default = sum(row.cycles_per_byte for row in rows if not row.function.startswith("set_"))
    assert searched()[0][0].cost <= default


@pytest.mark.parametrize("flags", ["--flash 10", "--ram 10", "--flash 10 --ram 10"])
def test_a_refusal_names_the_least_that_fits(flags, one_search, tmp_path, capsys):
    command = [*COMMAND, "-o", str(tmp_path)]
    assert main([*command, *flags.split()]) == 2
    assert not list(tmp_path.iterdir())
    flag, least, *others = re.search("would is (.*)", capsys.readouterr().err)[1].split()
    assert main([*command, flag, str(int(least) - 1), *others]) == 2
    assert main([*command, flag, least, *others]) == 0
    assert f" {least} " in capsys.readouterr().out


def test_the_chosen_flags_make_the_same_code(one_search, tmp_path, capsys):
    def code(*flags):
        assert main([*COMMAND, *flags, "--no-verify", "-o", str(tmp_path)]) == 0
        return (tmp_path / "speck_32_64.S").read_text().partition("*/")[2]

    within = code("--flash", "512")
    flags = re.search("chose (.*)", capsys.readouterr().out)[1]
    assert f"Chosen to fit the budget: {flags}" in (tmp_path / "speck_32_64.h").read_text()
    assert code(*flags.split()) == within


def test_bench_measures_what_the_budget_chose(one_search):
    options = job_with(flash=512).options
    rows = roundsmith.bench(SPECK, target="cortex-m3", variant="fast", options=options)
    pick = chosen(searched()[0], flash=512)
    assert {(row.file_flash_bytes, row.file_ram_bytes) for row in rows} == {(pick.flash, pick.ram)}
    assert {row.function: row.cycles_per_byte for row in rows}.items() > pick.costs.items()


@pytest.mark.parametrize(
    ("cipher", "target", "variant", "options", "kept"),
    [
        ("aes-128", "cortex-m4", "constant-time", {}, {"tables": "circuits"}),
        ("hight", "cortex-m4", "fast", {}, {"tables": None}),
        ("hight", "cortex-m4", "data-parallel", {}, {"lanes": 4, "pack": 1}),
        ("hight", "avr", "fast", {"keys": "stored", "unroll": 2}, {"keys": "stored", "unroll": 2}),
    ],
)
def test_the_search_keeps_what_was_asked_for(cipher, target, variant, options, kept):
    job = plan(cipher, target, variant, Options(**options))[0]
    for choices in choices_to_try(job):
        assert vars(replace(job, chosen=choices).settled_variant.options).items() >= kept.items()


@pytest.mark.parametrize(
    ("target", "variant"), [("cortex-m4", "data-parallel"), ("avr", "ram-tables")]
)
def test_the_search_tries_the_smallest_loop_in_a_variant_that_unrolls(target, variant):
    tried = choices_to_try(plan("hight", target, variant, None)[0])
    assert ("size", 1) in {(each.prefer, each.unroll) for each in tried}


@pytest.mark.parametrize(
    ("typed", "size"),
    [("1K", 1024), ("2 KiB", 2048), ("2kb", 2048), ("1M", 1 << 20), ("0x1b", 27), ("9B", 9)],
)
def test_a_budget_may_be_typed_as_a_data_sheet_has_it(typed, size, monkeypatch, capsys):
    monkeypatch.setattr(budget, "search", lambda *_: [Candidate(Options(), 1 << 30, 1, {})])
    assert main([*COMMAND, "--flash", typed]) == 2
    assert f"fits {size} bytes of flash" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--flash 0", "from 1 up"),
        ("--ram=-4", "whole number of bytes"),
        ("--flash 1.5K", "whole number of bytes"),
        ("--flash 1e3", "whole number of bytes"),
        ("--flash 900 --target c", "use --variant small"),
        ("--flash 900 --only zzz", "unknown function"),
    ],
)
def test_a_bad_budget_is_refused(flags, cause, capsys):
    assert main([*COMMAND, *flags.split()]) == 2
    assert cause in capsys.readouterr().err
