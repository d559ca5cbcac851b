"""A secret counter is matched however its carries are made, and only if all of them are."""

import random

import pytest

from roundsmith.gen.check.prove.algebra import Algebra
from roundsmith.gen.check.prove.diagrams import Diagrams
from roundsmith.gen.symbolic import terms as t

BITS, BLOCKS = 64, 9


def one_by_one(counter, count):
    for _ in range(count):
        counter = t.add(counter, 1, BITS)
    return counter


def by_comparison(counter, count):
    low, high = t.split(counter, 32, 2)
    low = t.add(low, count, 32)
    return t.join(32, low, t.add(high, t.is_less(low, count, 32), 32))


def without_a_carry(counter, count):
    low, high = t.split(counter, 32, 2)
    return t.join(32, t.add(low, count, 32), high)


def one_carry_early(counter, count):
    return t.join(32, t.add(counter, count, 32), t.field(t.add(counter, count + 1, BITS), 32, 32))


def secret_counter():
    return t.add(*(t.unknown("word", at, BITS, t.InputKind.SECRET) for at in range(2)), BITS)


@pytest.mark.parametrize("code", [one_by_one, by_comparison])
def test_a_counter_gets_the_very_forms_of_the_description(code):
    counter, algebra = secret_counter(), Algebra(b"seed", lambda: None)
    wanted = [t.add(counter, at, BITS) for at in range(BLOCKS)]
    algebra.describe(wanted)
    for at, term in enumerate(wanted):
        assert algebra.blaster.bits(code(counter, at), BITS) == algebra.blaster.bits(term, BITS)


@pytest.mark.parametrize("code", [without_a_carry, one_carry_early])
def test_a_carry_that_is_wrong_once_in_four_billion_is_not_overlooked(code):
    counter, algebra = secret_counter(), Algebra(b"seed", lambda: None)
    algebra.describe([wanted := t.add(counter, 2, BITS)])
    assert algebra.mismatch([code(counter, 2)], [wanted], BITS)


def test_diagrams_are_equal_just_when_their_truth_tables_are():
    generator, diagrams, rows = random.Random(0), Diagrams(), range(16)
    tables = {0: (0,) * 16, 1: (1,) * 16}
    tables |= {diagrams.new_variable(): tuple(row >> at & 1 for row in rows) for at in range(4)}
    for _ in range(500):
        operands, gate = generator.choices(list(tables), k=3), generator.getrandbits(8)
        picks = (sum(tables[each][row] << at for at, each in enumerate(operands)) for row in rows)
        table = tuple(gate >> pick & 1 for pick in picks)
        assert tables.setdefault(diagrams.gate(gate, operands), table) == table
    assert len(set(tables.values())) == len(tables) > 100
