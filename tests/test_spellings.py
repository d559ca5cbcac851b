"""Two spellings of one cipher cost within a tenth of each other.

To add one, write it in `support/spellings.py` or `support/descriptions/`, and add a line here.
"""

from dataclasses import replace
from functools import cache
from typing import NamedTuple

import pytest

from roundsmith import Options
from roundsmith.gen.check.description import check_description
from roundsmith.gen.check.measure import measure_lengths
from roundsmith.gen.driver.jobs import plan
from roundsmith.gen.driver.subjects import find_subject
from support import spellings as s
from support.building import DESCRIPTIONS

TOLERANCE = 1.1
MESSAGE_BYTES = 256


class Build(NamedTuple):
    target: str
    variant: str
    function: str = "encrypt"
    options: Options = Options()


THUMB, SMALL_THUMB = Build("cortex-m4", "fast"), Build("cortex-m3", "small", "decrypt")
RISCV, AVR, NEON = Build("rv32i", "fast"), Build("avr", "small"), Build("aarch64", "fast", "ctr")
ON_THE_FLY = Build("avr", "small", "decrypt", Options(keys="on-the-fly"))
BYTE_TABLES = Build("rv32i", "small", options=Options(tables="linear"))
REDUNDANT = Build("cortex-m4", "fast", options=Options(protection="fault-2way"))
SLICED = Build("rv32i", "bitsliced", "ctr")
EVERYWHERE = (THUMB, SMALL_THUMB, RISCV, AVR, NEON)


def written(name):
    return str(DESCRIPTIONS / f"{name}.py")


# A cipher, its other spelling, and the builds on which they are always compared.
# With --exhaustive, each pair also meets EVERYWHERE.
PAIRS = {
    "hight by shifts": ("hight", s.HIGHT_BY_SHIFTS, [THUMB, AVR]),
    "hight by tables": ("hight", s.HIGHT_BY_TABLES, [THUMB, AVR]),
    "hight with the key first": ("hight", s.HIGHT_KEY_FIRST, [BYTE_TABLES, AVR]),
    "hight in place": ("hight", s.HIGHT_IN_PLACE, [THUMB, REDUNDANT, ON_THE_FLY]),
    "speck as in c": ("speck-64-128", s.SPECK_AS_IN_C, [THUMB, ON_THE_FLY]),
    "speck by negation": ("speck-64-128", s.SPECK_BY_NEGATION, [SMALL_THUMB, RISCV]),
    "speck on bytes": ("speck-64-128", s.SPECK_ON_BYTES, [RISCV, NEON]),
    "lea on bytes": ("lea-128", s.LEA_ON_BYTES, [SMALL_THUMB]),
    "lea in place": ("lea-128", s.LEA_IN_PLACE, [SMALL_THUMB, AVR]),
    "cham by fours": ("cham-64-128", s.CHAM_BY_FOURS, [SMALL_THUMB, AVR]),
    "simon by logic": ("simon-64-128", s.SIMON_BY_LOGIC, [THUMB, AVR]),
    "simon by pairs": ("simon-64-128", s.SIMON_BY_PAIRS, [THUMB, SLICED]),
    "chacha20 by rows": ("chacha20", s.CHACHA_BY_ROWS, [AVR]),
    "chacha20 as in c": ("chacha20", s.CHACHA_AS_IN_C, [SMALL_THUMB]),
    "chacha20 on bytes": ("chacha20", s.CHACHA_ON_BYTES, [SMALL_THUMB]),
    "aes by columns": ("aes-128", written("aes_128"), [THUMB]),
    "aes by big-endian columns": ("aes-128", written("aes_128_big_endian"), [SMALL_THUMB]),
    "aes by t-tables": ("aes-128", written("aes_128_t_tables"), [AVR]),
    "aes by products": ("aes-128", written("aes_128_products"), [RISCV]),
    "camellia on words": (written("camellia_128"), written("camellia_128_words"), [RISCV]),
    "ascon in place": ("ascon-p12", written("ascon_in_place"), [AVR]),
    "ascon by polynomials": ("ascon-p12", written("ascon_polynomials"), [SMALL_THUMB]),
    "keccak by planes": (written("keccak_by_steps"), written("keccak_by_planes"), [THUMB]),
    "ascon by a table": ("ascon-p12", written("ascon_by_table"), [THUMB]),
    "gift by cells": (written("gift") + ":64", written("gift_64_by_cells"), [THUMB]),
}
# Under `small` these pairs are known to differ by more, for these reasons.
LARGER = {
    "ascon by a table": "the S-box's NOT joins the round constants, which then need a wide table",
    "gift by cells": "one keeps the round constants in flash, and the other in the key structure",
}


def comparisons():
    for name, (first, second, usual) in PAIRS.items():
        for build in dict.fromkeys([*usual, *EVERYWHERE]):
            marks = [] if build in usual else [pytest.mark.exhaustive]
            if name in LARGER and build.variant == "small":
                marks.append(pytest.mark.xfail(reason=LARGER[name], strict=True))
            label = "-".join([name.replace(" ", "-"), *build[:3]])
            yield pytest.param(first, second, build, id=label, marks=marks)


@cache
def cost(cipher, build):
    kind = find_subject(cipher).traced.kind
    function = {"stream": "xor", "permutation": "permute"}.get(kind, build.function)
    job = plan(cipher, build.target, build.variant, Options(only=(function,)))[0]
    module = replace(job, variant=job.variant.overridden(build.options)).compile("p")
    return measure_lengths(module, function, [MESSAGE_BYTES])[0]


def gaps(first, second, build):
    """The figures that differ too much: the time, and where size is the aim, the flash."""
    pair = cost(first, build), cost(second, build)
    figures = {"cycles": [each.cycles for each in pair]}
    if build.variant == "small":
        figures["flash"] = [each.code_bytes + each.table_bytes for each in pair]
    return {name: both for name, both in figures.items() if max(both) > TOLERANCE * min(both)}


@pytest.mark.parametrize("name", PAIRS)
def test_the_spelling_gives_the_known_answers(name):
    check_description(find_subject(PAIRS[name][1]).traced, samples=1)


@pytest.mark.parametrize(("first", "second", "build"), list(comparisons()))
def test_two_spellings_cost_the_same(first, second, build):
    assert gaps(first, second, build) == {}


def test_a_gap_is_noticed(monkeypatch):
    monkeypatch.setattr("roundsmith.gen.pipeline.passes.find_rotations", lambda code, _: code)
    assert gaps("speck-64-128", replace(s.SPECK_AS_IN_C), SMALL_THUMB._replace(function="encrypt"))
