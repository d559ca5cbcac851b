"""Choosing registers again for short encodings, on code for no particular target."""

import pytest

from roundsmith.gen.backend.allocate import allocate
from roundsmith.gen.backend.check_allocation import check_allocation
from roundsmith.gen.backend.machine import Copy, Placed, steps
from roundsmith.gen.backend.short_encodings import ShortEncoding, choose_short_encodings
from support.machine_code import OPERATION, Draft, register_file
from support.random_routines import PLAIN, random_routine

UPPER = range(3, 6)


def written(allocated):
    places = (s.defs if isinstance(s, Placed) else [s.to] for s in steps(allocated.code))
    return {place for some in places for place in some if isinstance(place, int)}


def short_ones(allocated):
    plain = (s for s in steps(allocated.code) if isinstance(s, Placed) and s.instr.form is PLAIN)
    return sum(s.defs[0] in s.uses and {*s.defs, *s.uses} <= {*UPPER} for s in plain)


def moves(allocated):
    copies = (step for step in steps(allocated.code) if isinstance(step, Copy))
    return sum(isinstance(each.to, int) and isinstance(each.source, int) for each in copies)


@pytest.mark.parametrize("count", [6, 12])
def test_random_code_stays_right_and_gains(count):
    registers, short, fewer_moves = register_file(count), 0, 0
    encodings = {PLAIN: ShortEncoding(UPPER, overwrites=2)}
    for seed in range(150):
        allocated = allocate(random_routine(seed), registers)
        before = written(allocated), short_ones(allocated), moves(allocated)
        choose_short_encodings(allocated, lambda placed: encodings.get(placed.instr.form))
        check_allocation(allocated, registers)
        assert written(allocated) <= before[0]
        short += short_ones(allocated) - before[1]
        fewer_moves += before[2] - moves(allocated)
    assert short > 100
    assert fewer_moves > 100


def test_busy_values_take_the_registers_that_idle_ones_had():
    draft = Draft()
    *idle, x, y = draft.load(5)
    for _ in range(4):
        x, y = y, draft.emit(x, y)
    draft.store([*idle, x, y])
    allocated = allocate(draft.routine, register_file(6))
    encodings = {OPERATION: ShortEncoding({1, 2}, overwrites=1)}
    choose_short_encodings(allocated, lambda placed: encodings.get(placed.instr.form))
    check_allocation(allocated, register_file(6))
    operations = [step for step in allocated.code if step.instr.form is OPERATION]
    assert [(*step.defs, *step.uses) for step in operations] == [(1, 1, 2), (2, 2, 1)] * 2
