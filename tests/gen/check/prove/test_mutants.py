"""No mutant that misbehaves in the emulator is proved, on any instruction set."""

from collections import Counter

import pytest

from roundsmith.gen.symbolic import terms
from roundsmith.isa import ALL_TARGETS, PORTABLE
from support.mutants import judged

TARGETS = [name for name in ALL_TARGETS if name != PORTABLE.name]
SAMPLE, MUTANTS = 10, -(-500 // len(TARGETS))  # for each target


@pytest.mark.parametrize("target", TARGETS)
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
