"""Sums are matched by their addends, with no window, and only if they are equal."""

import itertools
import random

import pytest

from roundsmith.gen.check.prove.algebra import Algebra
from roundsmith.gen.check.prove.bits.forms import upright
from roundsmith.gen.check.prove.regrouping import RegroupedSums
from roundsmith.gen.check.prove.windows import Window
from roundsmith.gen.symbolic import terms as t


def words(count, bits):
    return [t.unknown("word", at, bits, t.InputKind.SECRET) for at in range(count)]


def by_limbs(a, b, carry, limb, bits):
    results = []
    for x, y in zip(t.split(a, limb, bits // limb), t.split(b, limb, bits // limb), strict=True):
        low, carry = t.split(t.total(x, y, carry), limb, 2)
        results.append(low)
    return t.join(limb, *results)


@pytest.mark.parametrize("limb", [8, 32, 64])
@pytest.mark.parametrize("carry", [0, 1])
def test_limbs_are_joined_and_a_lost_carry_is_not_overlooked(limb, carry, monkeypatch):
    monkeypatch.setattr(Window, "shows_equal", lambda *_: False)
    (a, b, c), algebra = words(3, 64), Algebra(b"seed", lambda: None)
    algebra.describe([wanted := t.add(t.subtract(a, b, 64), c, 64)])
    found = by_limbs(by_limbs(a, c, 0, limb, 64), t.not_(b, 64), carry, limb, 64)
    assert (algebra.mismatch([found], [wanted], 64) is None) == bool(carry)


@pytest.mark.parametrize("seed", range(6))
def test_bits_whose_addends_cancel_have_one_truth_table(seed):
    generator, algebra = random.Random(seed), Algebra(b"seed", lambda: None)
    rows, sums = list(itertools.product(range(16), repeat=2)), RegroupedSums(algebra.blaster.bits)
    known = dict(zip(words(2, 4), zip(*rows, strict=True), strict=True))
    known |= {number: (number,) * len(rows) for number in (1, 6)}
    for _ in range(40):
        (a, xs), (b, ys) = generator.choices(list(known.items())[:12], k=2)
        flip, carry, limb = (generator.choice(each) for each in ((0, 15), (0, 1), (1, 2, 4)))
        values = tuple((x + (y ^ flip) + carry) % 16 for x, y in zip(xs, ys, strict=True))
        known[by_limbs(a, t.xor(b, flip), carry, limb, 4)] = values
    a, b = words(2, 4)
    for term in (t.add(t.add(a, 3, 4), b, 4), t.add(t.add(b, 3, 4), a, 4)):  # one sure match
        known[term] = tuple((x + y + 3) % 16 for x, y in rows)
    algebra.describe(known)
    for term in t.in_order(known):
        if term.op is t.TermOp.SUM:
            sums.note(term, algebra.blaster.done[term])
    tables = {
        upright(form): [(value >> at ^ form) & 1 for value in values]
        for term, values in known.items()
        for at, form in enumerate(algebra.blaster.bits(term, 4))
    }
    matched = [(a, b) for a, b in itertools.combinations(tables, 2) if sums.compare(a, b)]
    assert matched
    assert all(tables[a] == tables[b] for a, b in matched)


def test_a_top_bit_that_is_also_the_carry_out_keeps_its_place(monkeypatch):
    monkeypatch.setattr(Window, "shows_equal", lambda *_: False)
    (a, b), algebra = words(2, 32), Algebra(b"seed", lambda: None)
    short = t.field(b, 0, 31)
    algebra.describe([wanted := t.subtract(a, t.subtract(9, short, 32), 32)])
    assert algebra.mismatch([t.subtract(t.add(a, short, 32), 9, 32)], [wanted], 32) is None


def test_code_may_skip_a_sum_and_its_undoing(monkeypatch):
    monkeypatch.setattr(Window, "shows_equal", lambda *_: False)
    (a, b, data), algebra = words(3, 64), Algebra(b"seed", lambda: None)
    algebra.describe([wanted := t.xor(data, t.subtract(t.add(a, b, 64), b, 64))])
    assert algebra.mismatch([t.xor(data, a)], [wanted], 64) is None
    rare = t.shift_left(t.is_zero(t.field(b, 0, 32)), 63)
    algebra.describe([close := t.xor(data, t.subtract(t.add(a, b, 64), t.xor(b, rare), 64))])
    assert algebra.mismatch([t.xor(data, a)], [close], 64)


def test_high_bits_that_a_short_addend_seldom_reaches_get_one_window(monkeypatch):
    windows = []
    monkeypatch.setattr(Window, "shows_equal", lambda *given: windows.append(given))
    (a, b, c), algebra = words(3, 32), Algebra(b"seed", lambda: None)
    mixed, short = t.xor(a, b), t.field(c, 0, 2)
    algebra.describe([wanted := t.add(t.add(short, b, 32), mixed, 32)])
    assert algebra.mismatch([t.add(t.add(short, mixed, 32), b, 32)], [wanted], 32) is None
    assert len(windows) <= 1
    assert not algebra.misses
