"""Carries that are found by comparing give the terms of a carry flag, and the right values."""

import itertools
import random

import pytest

from roundsmith.gen.symbolic import terms as t
from roundsmith.gen.symbolic.flagless import add_limbs, is_limb_less, or_limbs, subtract_limbs

BITS = 2
TOP = t.mask(BITS)
MEANINGS = {
    add_limbs: lambda a, b: a + b & TOP,
    subtract_limbs: lambda a, b: a - b & TOP,
    or_limbs: lambda a, b: a | b,
    is_limb_less: lambda a, b: int(a < b),
}


def limbs(name, count, bits):
    return [t.unknown(name, at, bits, t.InputKind.SECRET) for at in range(count)]


def pairs_of_limbs():
    return zip(limbs("x", 4, 32), limbs("y", 4, 32), strict=True)


@pytest.mark.parametrize("merge", [add_limbs, or_limbs])
@pytest.mark.parametrize("compared", range(2))
def test_a_long_sum_has_one_whole_sum_for_each_limb(merge, compared):
    (x, y), *higher = pairs_of_limbs()
    carry = is_limb_less(add_limbs(x, y, 32), y, 32)
    assert carry is t.field(t.total(x, y, 0), 32, 1)
    for x, y in higher:
        partial = add_limbs(x, y, 32)
        result = add_limbs(partial, carry, 32)
        first = is_limb_less(partial, (x, y)[compared], 32)
        second = is_limb_less(result, (partial, carry)[compared], 32)
        whole, carry = t.total(x, y, carry), merge(first, second, 32)
        assert (result, carry) == (t.field(whole, 0, 32), t.field(whole, 32, 1))


@pytest.mark.parametrize("merge", [add_limbs, or_limbs])
def test_so_has_a_long_difference(merge):
    lowest, *higher = pairs_of_limbs()
    borrow = is_limb_less(*lowest, 32)
    for x, y in higher:
        partial, whole = subtract_limbs(x, y, 32), t.total(x, t.not_(y, 32), t.xor(borrow, 1))
        assert subtract_limbs(partial, borrow, 32) is t.field(whole, 0, 32)
        second = is_limb_less(partial, borrow, 32)
        borrow = merge(second, is_limb_less(x, y, 32), 32)
        assert borrow is t.xor(t.field(whole, 32, 1), 1)


def wrong_terms(seed, meanings):
    """Among steps of long sums, in which an operation or an operand is often the wrong one."""
    generator, inputs = random.Random(seed), limbs("x", 3, BITS)
    rows = list(itertools.product(range(TOP + 1), repeat=len(inputs)))
    known = dict(zip(inputs, zip(*rows, strict=True), strict=True))
    known |= {number: (number,) * len(rows) for number in range(TOP + 1)}
    made = []

    def step(operation, *operands):
        operation = operation if generator.randrange(12) else generator.choice([*meanings])
        a, b = (x if generator.randrange(8) else generator.choice([*known]) for x in operands)
        term, values = operation(a, b, BITS), tuple(map(meanings[operation], known[a], known[b]))
        made.append((term, values))
        known.setdefault(term, values)
        return term

    for _ in range(12):
        x, y = generator.choices([*known][:12], k=2)
        carry = step(is_limb_less, *generator.sample(inputs, 2))
        operation = generator.choice((add_limbs, subtract_limbs))
        result = step(operation, partial := step(operation, x, y), carry)
        compared = ((partial, y), (result, generator.choice((partial, carry))))
        if operation is subtract_limbs:
            compared = ((x, y), (partial, carry))
        carries = [step(is_limb_less, *each) for each in compared]
        step(generator.choice((add_limbs, or_limbs)), *generator.sample(carries, 2))
    terms = [term for term, _ in made]
    by_row = (t.substitute(terms, dict(zip(inputs, row, strict=True))) for row in rows)
    found = zip(*by_row, strict=True)
    return [term for (term, values), got in zip(made, found, strict=True) if got != values]


@pytest.mark.parametrize("count", [25, pytest.param(500, marks=pytest.mark.exhaustive)])
def test_near_misses_keep_their_values_for_all_inputs(count):
    assert not any(wrong_terms(seed, MEANINGS) for seed in range(count))


def test_a_wrong_meaning_is_caught():
    assert wrong_terms(0, MEANINGS | {is_limb_less: lambda a, b: int(a <= b)})
