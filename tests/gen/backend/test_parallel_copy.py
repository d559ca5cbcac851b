import itertools
import random

import pytest

from roundsmith.gen.backend.machine import Slot
from roundsmith.gen.backend.parallel_copy import parallel_copy


def assert_copies(wanted, registers, slots):
    state = {place: place for place in (*registers, *slots)}
    copies = parallel_copy(wanted, registers, Slot)
    for copy in copies:
        assert copy.to in registers or copy.source in registers
        state[copy.to] = state[copy.source]
    assert {to: state[to] for to in wanted} == wanted
    assert all(state[slot] is slot for slot in slots if slot not in wanted)
    return copies


@pytest.mark.parametrize(("registers", "slots"), [(4, 0), (3, 1), (2, 2), (1, 3)])
def test_every_arrangement_of_four_places(registers, slots):
    registers, slots = range(registers), [Slot() for _ in range(slots)]
    places = [*registers, *slots]
    for sources in itertools.product([*places, None], repeat=4):
        wanted = {to: at for to, at in zip(places, sources, strict=True) if at is not None}
        assert_copies(wanted, registers, slots)


def test_permutations_that_leave_no_register_free():
    generator, registers, slots = random.Random(0), range(6), [Slot() for _ in range(6)]
    places = [*registers, *slots]
    for _ in range(300):
        wanted = dict(zip(places, generator.sample(places, len(places)), strict=True))
        assert_copies(wanted, registers, slots)


@pytest.mark.parametrize(
    ("wanted", "count"), [({0: 0}, 0), ({0: 1, 1: 2, 2: 3}, 3), ({0: 1, 1: 2, 2: 0}, 4)]
)
def test_only_a_cycle_costs_an_extra_move(wanted, count):
    assert len(assert_copies(wanted, range(4), [])) == count
