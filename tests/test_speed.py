"""Speed and size: the limits in limits.tsv, and the race with compiled C."""

import csv
from dataclasses import replace
from functools import cache
from pathlib import Path

import pytest

import roundsmith
from support.matrix import Cell, cells, sampled

_LINES = Path(__file__).with_name("limits.tsv").read_text().splitlines()
LIMITS = list(csv.DictReader((line for line in _LINES if line[:1] not in "#"), delimiter="\t"))
FAST = [cell for cell in cells() if cell.variant == "fast" and cell.target != "c"]


@cache
def measured(cell):
    rows = roundsmith.bench(cell.cipher, target=cell.target, variant=cell.variant)
    return {row.function: row for row in rows}


def measurement(limit):
    return measured(Cell(*(limit[name] for name in Cell._fields)))[limit["function"]]


def excesses(row, limit):
    figures = {
        "cycles": {"byte": row.cycles_per_byte, "call": row.cycles}[limit["per"]],
        "code": row.code_bytes,
        "stack": row.stack_bytes,
        "key": row.key_bytes,
    }
    return {
        name: f"{figure:g} > {limit[name]}"
        for name, figure in figures.items()
        if limit[name] != "-" and figure > float(limit[name])
    }


@pytest.mark.parametrize("limit", LIMITS, ids=lambda limit: "-".join(list(limit.values())[:4]))
def test_is_within_its_limits(limit):
    assert excesses(measurement(limit), limit) == {}


def test_each_kind_of_excess_is_noticed():
    row = replace(measurement(LIMITS[0]), cycles=9, code_bytes=9, stack_bytes=9, key_bytes=9)
    names = ("cycles", "code", "stack", "key")
    assert tuple(excesses(row, {"per": "call", **dict.fromkeys(names, "8")})) == names
    assert not excesses(row, {"per": "call", **dict.fromkeys(names, "9")})


@pytest.mark.parametrize("cell", sampled(FAST, [c for c in FAST if c.target == "cortex-m4"]))
def test_fast_is_no_slower_than_compiled_c(cell):
    rows = measured(cell).values()
    assert {r.function: (r.cycles, r.c_cycles) for r in rows if r.cycles > r.c_cycles} == {}
