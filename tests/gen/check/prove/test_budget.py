"""A proof's budget counts processor time, and the memory that the proof itself holds."""

import time

import pytest

from roundsmith.gen.check.prove.budget import Overspent, ProofBudget, Spending
from roundsmith.gen.simulation.image import Image, Symbol
from roundsmith.gen.symbolic.constants import ImageConstants
from roundsmith.gen.symbolic.terms import InputKind, unknown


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


def test_trying_every_address_of_a_look_up_counts_too():
    image = Image({}, {"table": Symbol(0, 1 << 16, ".rodata", False)})
    constants = ImageConstants(image, ["table"], Spending(ProofBudget(seconds=-1)).tick)
    with pytest.raises(Overspent):
        constants.indexed(unknown("key", 0, 16, InputKind.SECRET), 1, 1, 0)
