"""The algebra finds the equalities that compilers make, and never one that is false."""

import itertools
import random

import pytest

from roundsmith.gen.check.prove import deciding
from roundsmith.gen.check.prove.algebra import Algebra
from roundsmith.gen.check.prove.forms import ONE, upright
from roundsmith.gen.check.prove.windows import Window
from roundsmith.gen.symbolic import terms as t
from support.random_terms import BITS, random_terms


def new_algebra():
    return Algebra(b"seed", lambda: None)


def words(count, bits=32):
    return [t.unknown("word", at, bits, t.Secrecy.SECRET) for at in range(count)]


def is_proved(found, wanted, bits=32):
    algebra = new_algebra()
    algebra.describe([wanted])
    return algebra.mismatch([found], [wanted], bits) is None


@pytest.mark.parametrize("seed", range(12))
def test_two_bits_are_shown_equal_just_when_their_truth_tables_are(seed, monkeypatch):
    """The samples are kept out of it, and every other seed asks the solver."""
    monkeypatch.setattr(deciding, "_MOST_TABULATED", 14 * (seed % 2))
    monkeypatch.setattr(deciding, "_TRIALS", 1)
    generator, algebra = random.Random(seed), new_algebra()
    described = random_terms(generator, 8)
    algebra.describe(described)
    tables = {}
    for term, values in random_terms(generator, 12, described).items():
        for at, form in enumerate(algebra.blaster.bits(term, BITS)):
            table = bytes((value >> at ^ form) & 1 for value in values)
            assert tables.setdefault(upright(form), table) == table
    algebra.derivations.catch_up()
    pairs = list(itertools.combinations(tables, 2))
    pairs.sort(key=lambda pair: ((pair[0] ^ pair[1]) & ONE).bit_count())
    for a, b in pairs[:12]:
        assert Window(algebra.derivations).shows_equal(a, b) == (tables[a] == tables[b])


@pytest.mark.parametrize("bits", [8, 32])
def test_sums_may_be_regrouped(bits):
    a, b, c = words(3, bits)
    wanted = t.add(t.subtract(a, b, bits), c, bits)
    assert is_proved(t.add(a, t.subtract(c, b, bits), bits), wanted, bits)
    assert not is_proved(t.add(a, t.subtract(b, c, bits), bits), wanted, bits)


def test_a_difference_for_one_value_in_four_billion_is_not_overlooked():
    a, b = words(2)
    wanted = t.add(a, b, 32)
    assert not is_proved(t.xor(wanted, t.is_zero(t.xor(wanted, 0xDEADBEEF))), wanted)


def test_a_circuit_for_a_table_needs_no_stray():
    [index], algebra = words(1, 3), new_algebra()
    a, b, c = t.split(index, 1, 3)
    circuit = t.join(1, t.and_(t.or_(a, b), t.xor(c, t.and_(a, b))), t.xor(a, t.and_(b, c)))
    values = tuple(t.substitute([circuit], {index: at})[0] for at in range(8))
    wanted = t.lookup(t.entries(values), index)
    algebra.describe([wanted])
    assert algebra.mismatch([circuit], [wanted], 2) is None
    assert algebra.forms.strays == 0


def test_a_constant_is_found_only_if_it_is_one():
    a, b = words(2)
    algebra = new_algebra()
    algebra.describe([])
    assert algebra.constant(t.subtract(t.add(t.add(a, 5, 32), b, 32), t.add(b, a, 32), 32)) == 5
    assert algebra.constant(t.is_zero(t.xor(a, b))) is None


def test_a_bit_that_comes_with_leading_zeros_is_spread_as_one():
    [a] = words(1)
    bit = t.field(t.and_(a, 0x100100), 8, 8)
    assert is_proved(t.spread(bit, 32), t.subtract(0, bit, 32))
    assert not is_proved(t.spread(bit, 32), t.join(8, *[bit] * 4))


def test_a_circuit_finds_its_cell_behind_one_that_is_crowded():
    """A counter's known byte sends one byte of the key through a table in many ways."""
    table = t.entries(tuple(random.Random(1).sample(range(256), 256)))
    gate = t.entries(tuple(at & at >> 1 & at >> 2 & 1 for at in range(256)))
    key, other = words(2, 8)
    algebra = new_algebra()
    for count in range(24):
        index = t.xor(t.lookup(table, t.xor(key, count)), other)
        wanted = t.lookup(gate, index)
        algebra.describe([wanted, t.lookup(table, index)])
        low, middle, high = t.split(index, 1, 3)
        found = t.and_(t.and_(t.xor(t.xor(low, middle), 1), low), high)
        assert algebra.mismatch([found], [wanted], 1) is None
    assert not algebra.forms.strays
