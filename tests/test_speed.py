"""Speed and size: the limits in limits.tsv, and the race with compiled C."""

from dataclasses import replace
from functools import cache

import pytest

from roundsmith.gen.check.measure import measure_module
from roundsmith.gen.driver.tasks import rival_in_c
from support.matrix import LIMITS, Cell, beside, cell_of, cells, compiled, covering, job_of, sampled
from support.tools import require

FAST = [cell for cell in cells() if cell.variant == "fast" and cell.target != "c"]
RACES = covering(FAST, lambda cell: [cell.target, cell.cipher[:3]])


@cache
def measured(cell, length=None):
    return measure_module(compiled(cell), length=length)


def measurement(limit):
    length = None if limit["length"] == "-" else int(limit["length"])
    return measured(cell_of(limit), length)[limit["function"]]


def cycles(cost, per):
    if per in ("call", "byte"):
        return cost.cycles if per == "call" else cost.cycles_per_byte
    require("llvm-mca-19")
    return cost.estimates()[per] / cost.input_bytes


def excesses(cost, limit):
    figures = {
        "cycles": cycles(cost, limit["per"]),
        "code": cost.code_bytes,
        "stack": cost.stack_bytes,
        "key": cost.key_bytes,
    }
    return {
        name: f"{figure:g} > {limit[name]}"
        for name, figure in figures.items()
        if limit[name] != "-" and figure > float(limit[name])
    }


def limit_parameter(limit):
    name = "-".join([*cell_of(limit), limit["function"], limit["per"]])
    return pytest.param(limit, id=name, marks=beside(cell_of(limit)))


@pytest.mark.parametrize("limit", list(map(limit_parameter, LIMITS)))
def test_is_within_its_limits(limit):
    assert excesses(measurement(limit), limit) == {}


def test_each_kind_of_excess_is_noticed():
    cost = replace(measurement(LIMITS[-1]), cycles=9, code_bytes=9, stack_bytes=9, key_bytes=9)
    names = ("cycles", "code", "stack", "key")
    assert tuple(excesses(cost, {"per": "call", **dict.fromkeys(names, "8")})) == names
    assert not excesses(cost, {"per": "call", **dict.fromkeys(names, "9")})


@cache
def in_c(cipher, options):
    """Several targets race against the same C."""
    return replace(job_of(Cell(cipher, "c", "fast")), options=options).compile()


@pytest.mark.parametrize("cell", sampled(FAST, RACES))
def test_fast_is_no_slower_than_compiled_c(cell):
    """Key setters are left out, as docs/targets.md says."""
    job, module = job_of(cell), compiled(cell)
    rival = measure_module(in_c(cell.cipher, rival_in_c(job, module).options), job.platform)
    losses = {
        name: (cost.cycles, rival[name].cycles)
        for name, cost in measured(cell).items()
        if cost.cycles > rival[name].cycles and not module.signatures[name].sets_key
    }
    assert losses == {}
