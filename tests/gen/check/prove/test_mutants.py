"""No mutant that misbehaves in the emulator is proved, on any instruction set."""

from collections import Counter

import pytest

import roundsmith
from roundsmith.gen.symbolic import terms
from roundsmith.isa import ALL_TARGETS, PORTABLE
from support.matrix import repeat
from support.mutants import judged

TARGETS = [name for name in ALL_TARGETS if name != PORTABLE.name]
SAMPLE, MUTANTS = 10, -(-500 // len(TARGETS))  # for each target
# The chips share one instruction set. These have no MUL, no JMP, and a wider program counter.
USUAL = {*roundsmith.catalog().targets, "attiny85", "atmega8", "atmega2560"}


@pytest.mark.parametrize("target", [each if each in USUAL else repeat(each) for each in TARGETS])
@pytest.mark.parametrize(
    "seeds", [range(SAMPLE), pytest.param(range(SAMPLE, MUTANTS), marks=pytest.mark.exhaustive)]
)
def test_no_mutant_that_misbehaves_is_proved(target, seeds):
    mutants = [judged(target, seed) for seed in seeds]
    terms.forget()
    assert not [each.change for each in mutants if each.misbehaves and each.verdict == "proved"]
    verdicts = Counter(each.verdict for each in mutants if each.misbehaves)
    assert verdicts["refuted"] > len(seeds) // 2
    assert verdicts["undecided"] <= len(seeds) // 10
