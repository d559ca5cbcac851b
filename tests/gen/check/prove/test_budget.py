"""A proof's budget counts processor time, and the memory that the proof itself holds."""

import time

import pytest

from roundsmith.gen.check.prove.budget import Overspent, ProofBudget, Spending


def test_time_counts_only_while_the_process_runs():
    spending = Spending(ProofBudget(seconds=0.1))
    time.sleep(0.2)
    spending.tick()
    with pytest.raises(Overspent, match=r"0\.1 seconds"):
        while True:
            spending.tick()


def test_memory_counts_until_it_is_freed():
    spending = Spending(ProofBudget(megabytes=5))
    forms = [1 << 512 | at for at in range(100_000)]  # of about 100 bytes each
    spending.look()
    with pytest.raises(Overspent, match="5 MB"):
        spending.tick()
    forms.clear()
    spending.look()
    spending.tick()
