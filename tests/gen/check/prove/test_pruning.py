"""Pruning keeps every value, and leaves out the lanes that no result needs."""

import random

import pytest

from roundsmith.gen.check.prove.algebra import Algebra
from roundsmith.gen.check.prove.pruning import Pruner, Pruning
from roundsmith.gen.symbolic import terms as t
from support.random_terms import BITS, MASK, ROWS, random_terms, unknowns


def exchanged(a, b, distance, places, bits=BITS):
    """The `places` of b change with the bits of a that lie `distance` higher."""
    change = t.and_(t.xor(b, t.field(a, distance, bits)), places)
    return t.xor(a, t.field(t.shift_left(change, distance), 0, bits)), t.xor(b, change)


@pytest.mark.parametrize("seed", range(20))
def test_pruned_terms_keep_their_values(seed):
    generator = random.Random(seed)
    pool = list(random_terms(generator, 6))
    for _ in range(12):
        a, b = generator.choices(pool, k=2)
        pool += exchanged(a, b, generator.randrange(BITS), generator.randrange(MASK))
        mixed = generator.choice([t.and_(a, b), t.or_(a, b), t.add(a, b, BITS)])
        pool.append(t.rotate_right(mixed, seed, BITS))
    pruner = Pruner(
        set(generator.sample(pool, 3)), Pruning.SUMS_AND_LANES if seed % 3 else Pruning.SUMS
    )
    roots = [t.and_(each, generator.randrange(MASK)) for each in generator.choices(pool, k=20)]
    pruned = [pruner.pruned([root])[0] for root in roots]  # so that needs grow
    for row in generator.sample(ROWS, 20):
        values = dict(zip(unknowns(), row, strict=True))
        assert t.substitute(pruned, values) == t.substitute(roots, values)


def test_the_junk_above_a_sum_of_bytes_makes_no_gate():
    a, b, junk = (t.unknown("byte", at, 8, t.InputKind.SECRET) for at in range(3))
    wanted = t.xor(t.add(a, b, 8), b)
    found = t.field(t.xor(t.add(t.join(8, a, junk, junk), b, 32), b), 0, 8)
    algebra = Algebra(b"seed", lambda: None, Pruning.SUMS)
    algebra.describe([wanted])
    assert algebra.mismatch([found], [wanted], 8) is None
    assert not algebra.forms.strays


@pytest.mark.parametrize(("pruning", "gates"), [(Pruning.NOTHING, 16), (Pruning.SUMS_AND_LANES, 4)])
def test_one_lane_of_a_transposed_batch_needs_only_its_own_gates(pruning, gates):
    x = [t.unknown("slice", at, 4, t.InputKind.SECRET) for at in range(8)]
    words = [t.and_(x[at], x[at + 4]) for at in range(4)]
    for a, b, places in (0, 1, 5), (2, 3, 5), (0, 2, 3), (1, 3, 3):
        words[a], words[b] = exchanged(words[a], words[b], b - a, places)
    lane = t.join(1, *(t.and_(t.field(x[n], 2, 1), t.field(x[n + 4], 2, 1)) for n in range(4)))
    algebra = Algebra(b"seed", lambda: None, pruning)
    algebra.describe([lane])
    assert algebra.mismatch([words[2]], [lane], 4) is None
    assert algebra.forms.atoms == 8 * 4 + gates
    assert algebra.mismatch([words[1]], [lane], 4)


def halves_and_junk(mix):
    """Of two 16-bit words: what `mix` gives, and the same in a register with junk above it."""
    a, b, junk = (t.unknown("half", at, 16, t.InputKind.SECRET) for at in range(3))
    return mix(a, b, 16), mix(t.join(16, a, junk), t.join(16, b, a), 32), a


MIXES = {
    "sum": t.add,
    "product": t.product,
    "selection": lambda a, b, bits: t.select(t.field(a, 3, 1), t.add(a, b, bits), b),
}


@pytest.mark.parametrize("name", MIXES)
def test_junk_that_packing_cancels_makes_no_gate(name):
    narrow, wide, other = halves_and_junk(MIXES[name])
    wanted = t.join(16, other, narrow)
    turned = t.rotate_right(wide, 16, 32)
    algebra = Algebra(b"seed", lambda: None, Pruning.SUMS)
    algebra.describe([wanted])
    packed, with_junk = (t.xor(turned, t.field(t.xor(turned, other), 0, n)) for n in (16, 15))
    assert algebra.mismatch([packed], [wanted], 32) is None
    assert not algebra.forms.strays
    assert algebra.mismatch([with_junk], [wanted], 32)


def test_what_is_wanted_may_have_junk_too():
    """A setter is compared with itself, on a key at another address."""
    narrow, wide, other = halves_and_junk(t.add)
    algebra = Algebra(b"seed", lambda: None, Pruning.SUMS)
    algebra.describe([narrow])
    found = t.xor(wide, t.shift_left(other, 16))
    assert algebra.mismatch([t.field(found, 0, 16)], [t.field(wide, 0, 16)], 16) is None
    assert not algebra.forms.strays
