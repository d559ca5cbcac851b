"""The prover keeps up with the compiler: on the files in out/, and on the protected variants."""

from itertools import cycle
from pathlib import Path

import pytest

import roundsmith
from roundsmith.gen.check.program import build_program
from roundsmith.gen.check.prove.budget import ProofBudget
from roundsmith.gen.check.prove.claims import claims_about
from roundsmith.gen.check.prove.prover import Prover
from roundsmith.gen.driver.received import jobs_for
from roundsmith.isa import PORTABLE
from support.building import module
from support.matrix import Cell, cells, compiled, covering, sampled
from support.proving import unproved_among, verdicts_of

OUT = Path(__file__).parents[1] / "out"
FILES = sorted(OUT.glob("*/*/*.S"))
VARIANTS = ("constant-time", "bitsliced", "fault-hardened")
USUAL_CELLS = [Cell("hight", "cortex-m4", "fault-hardened")]
# Each function of these takes seconds, so by default a few stand for the rest.
SLOW_CELLS = {
    Cell("aes-128", "cortex-m4", "constant-time"): ("encrypt",),
    Cell("speck-64-128", "cortex-m3", "bitsliced"): ("decrypt_blocks", "ctr"),
}


def file_id(path):
    return "-".join(path.relative_to(OUT).with_suffix("").parts)


def covering_files():
    """Each target and each name at least once, with the variants in turn."""
    targets = sorted({path.parts[-3] for path in FILES})
    names = sorted({path.name for path in FILES})
    turns = range(max(len(targets), len(names)))
    for turn, target, name in zip(turns, cycle(targets), cycle(names)):
        variants = sorted(OUT.glob(f"{target}/*/{name}"))
        yield variants[turn % len(variants)]


def protected_cells():
    """Each variant on each instruction set and for each cipher, in some cell."""
    candidates = [c for c in cells() if c.variant in VARIANTS and c.target != PORTABLE.name]
    wider = covering(candidates, lambda c: [(c.variant, c.instruction_set), (c.variant, c.cipher)])
    return sampled(dict.fromkeys([*USUAL_CELLS, *SLOW_CELLS, *wider]), USUAL_CELLS)


@pytest.mark.parametrize("path", list(covering_files()), ids=file_id)
def test_some_cases_of_each_function_in_a_file_are_proved(path):
    [job] = jobs_for(path, None, None, None, None)
    assert unproved_among(job.compile(), 2) == {}


@pytest.mark.exhaustive
@pytest.mark.parametrize("path", FILES, ids=file_id)
def test_a_whole_file_is_proved(path):
    assert set(verdicts_of(roundsmith.prove(source=path)).values()) == {"proved"}


@pytest.mark.parametrize("cell", protected_cells())
def test_some_cases_of_each_protected_function_are_proved(cell):
    assert unproved_among(compiled(cell), 2) == {}


@pytest.mark.parametrize("cell", SLOW_CELLS, ids="-".join)
def test_some_cases_of_a_few_slow_functions_are_proved(cell):
    assert unproved_among(module(*cell, options=roundsmith.Options(only=SLOW_CELLS[cell])), 2) == {}


def test_the_hash_of_one_byte_is_proved_though_many_of_its_bits_agree_by_coincidence():
    [job] = jobs_for(OUT / "cortex-m3" / "small" / "ascon_hash256.S", None, None, None, None)
    program = build_program(job.compile(), job.platform)
    case = next(c for c in claims_about(program)[0].cases if c.text.startswith("1 bytes"))
    assert Prover(program, ProofBudget()).prove([case]) is None
