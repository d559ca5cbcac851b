"""Every cipher, target and variant that exists, and samples that cover them.

All comes from the catalog, so a new cipher, target or variant joins the tests by itself.
"""

import csv
from collections import Counter
from functools import cache
from pathlib import Path
from typing import NamedTuple

import pytest

import roundsmith
from roundsmith.gen.driver.jobs import plan
from roundsmith.gen.modes.catalog import MODES
from roundsmith.gen.options import CONSTANT_TIME, Trait
from roundsmith.isa import TARGETS
from roundsmith.kernels import BLOCK_MODES, CIPHERS, CONSTRUCTIONS


class Cell(NamedTuple):
    cipher: str
    target: str
    variant: str

    def __str__(self):
        return " ".join(self)

    @property
    def instruction_set(self):
        """The name of the target's subpackage of `isa`."""
        return type(TARGETS[self.target]).__module__.split(".")[2]

    @property
    def protection(self):
        return job_of(self).variant.options.protection or "none"

    @property
    def is_protected(self):
        return self.protection != "none"


_LINES = (Path(__file__).parents[1] / "limits.tsv").read_text().splitlines()
LIMITS = list(csv.DictReader((line for line in _LINES if line[:1] not in "#"), delimiter="\t"))


def cell_of(limit):
    return Cell(*(limit[name] for name in Cell._fields))


_HAVE_LIMITS = set(map(cell_of, LIMITS))


@cache
def job_of(cell):
    return plan(*cell, None)[0]


@cache
def compiled(cell):
    return job_of(cell).compile()


def _repeats_fast(cipher, variant):
    return variant == CONSTANT_TIME.name and Trait.TABLES not in CIPHERS[cipher].traits


@cache
def cells():
    return tuple(
        Cell(cipher.name, target, variant)
        for cipher in roundsmith.catalog().ciphers
        for target, variants in cipher.variants.items()
        for variant in variants
        if not _repeats_fast(cipher.name, variant)
    )


@cache
def mode_cells():
    """The same for each mode that is not described, over every cipher that it suits."""
    return _cells_in(MODES)


@cache
def construction_cells():
    """The same for each described mode, and for each construction with a primitive of its own."""
    jobs = (job for name in CONSTRUCTIONS for job in plan(name, None, None, None))
    return *_cells_in(BLOCK_MODES), *(Cell(j.name, j.target, j.variant.name) for j in jobs)


def _cells_in(modes):
    return tuple(
        Cell(job.name, job.target, job.variant.name)
        for mode in modes
        for job in plan(None, None, None, roundsmith.Options(mode=mode))
        if not _repeats_fast(job.subject.name, job.variant.name)
    )


# With eight registers, large ciphers are slow to compile. These few stand for the rest.
_ON_16_BIT_THUMB = ("speck-64-128", "lea-128", "chacha20", "hight", "aes-128")
# These only repeat a shorter member of their family, and are quickest as small scalar code.
LONG_CIPHERS = ("aes-192", "aes-256", "lea-192", "lea-256", "cham-128", "cham-64-128-2017")
LONG_CIPHERS += ("simpira-256", "simpira-384", "simpira-512")


def _may_be_sampled(cell):
    if cell in _HAVE_LIMITS:  # it is compiled anyway
        return True
    if cell.cipher.startswith(LONG_CIPHERS):
        is_scalar = cell.target not in ("cortex-m0plus", "armv7-neon", "aarch64")
        return is_scalar and cell.variant == "small"
    if cell.cipher == "aes-128" and cell.variant == CONSTANT_TIME.name:
        return False  # Simpira has the same S-box, and far less code
    if cell.target == "cortex-m0plus":
        return cell.cipher.startswith(_ON_16_BIT_THUMB)
    return (cell.cipher, cell.variant) != ("aes-128", "t-table")  # likewise


def covering(candidates, duties):
    """Few cells that between them have every duty that `duties(cell)` gives to any.

    A tie goes to a cell that has limits, since that is compiled anyway.
    """
    own = {cell: set(duties(cell)) for cell in filter(_may_be_sampled, candidates)}
    left, used, sample = set().union(*own.values()), Counter(), []

    def merit(cell):
        return len(own[cell] & left), cell in _HAVE_LIMITS, -sum(used[name] for name in cell)

    while left:
        best = max(own, key=merit)
        left -= own[best]
        used.update(best)
        sample.append(best)
    return sample


def each_variant(cell):
    """Duties: each variant on each instruction set; but a protected one, which is slow, once."""
    return [cell.variant if cell.is_protected else (cell.instruction_set, cell.variant)]


def beside(cell):
    """A mark that sends all tests of the cell's cipher to one worker, which compiles it once."""
    return pytest.mark.xdist_group(cell.cipher)


def sampled(candidates, sample):
    """Test parameters: `sample` by default, and all of `candidates` with --exhaustive."""
    return [
        pytest.param(
            cell,
            id="-".join(cell),
            marks=[beside(cell), *([] if cell in sample else [pytest.mark.exhaustive])],
        )
        for cell in candidates
    ]


def repeat(*values):
    """A test's parameters that only --exhaustive runs, since the others cover what they name."""
    return pytest.param(*values, marks=pytest.mark.exhaustive)
