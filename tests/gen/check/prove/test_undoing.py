"""Decryption gets back the operands of sums and of rotations by a secret, with no window."""

import itertools
import random

import pytest

from roundsmith import Options
from roundsmith.gen.check.prove import regrouping
from roundsmith.gen.check.prove.algebra import Algebra, Diverged
from roundsmith.gen.check.prove.bits.forms import ONE, upright
from roundsmith.gen.check.prove.regrouping import RegroupedSums
from roundsmith.gen.check.prove.windows import Window
from roundsmith.gen.symbolic import terms as t
from support import building
from support.proving import unproved_among

BITS = 32


def words(count, bits=BITS):
    return [t.unknown("word", at, bits, t.InputKind.SECRET) for at in range(count)]


def plus(a, b):
    return t.add(a, b, BITS)


def minus(a, b):
    return t.subtract(a, b, BITS)


def rotated(a, amount, sign):
    return t.moved_by(a, amount, lambda a, by: t.rotate_right(a, sign * by, BITS))


def in_another_order(x, a, b, spoil):
    y = plus(x, minus(a, b))
    return y, plus(spoil(minus(y, a)), b)


def past_many_words_with_like_samples(x, a, b, spoil):
    """Small addends seldom reach the upper bits."""
    y, steps = x, [t.field(a, at, 2) for at in range(8)]
    for step in steps:
        y = plus(y, minus(step, 1))
    back = spoil(y)
    for step in reversed(steps):
        back = minus(plus(back, 1), step)
    return y, back


def with_a_rotation_as_two_addends(x, a, b, spoil):
    y = t.rotate_right(minus(a, t.rotate_right(x, 7, BITS)), 5, BITS)
    low, high = t.field(y, BITS - 5, 5), t.field(t.shift_left(y, 5), 0, BITS)
    return y, t.rotate_right(minus(spoil(minus(a, low)), high), -7, BITS)


def with_a_limb_skipped(x, a, b, spoil):
    y = plus(x, plus(t.field(t.shift_left(a, 16), 0, BITS), b))
    low, high = t.split(spoil(minus(y, b)), 16, 2)
    return y, t.join(16, low, t.subtract(high, t.field(a, 0, 16), 16))


def with_zeros_above_a_limb(x, a, b, spoil):
    y = plus(x, minus(a, b))
    (low, high), (b_low, b_high) = t.split(spoil(minus(y, a)), 16, 2), t.split(b, 16, 2)
    padded = t.join(15, t.field(b_low, 0, 15), t.field(t.rotate_right(b, 1, BITS), 14, 1))
    first = t.total(low, padded)
    second = t.total(high, b_high, t.field(first, 16, 1))
    return y, t.join(16, t.field(first, 0, 16), t.field(second, 0, 16))


def by_the_opposite_rotation(x, a, b, spoil):
    y = rotated(x, a, -1)
    return y, rotated(spoil(y), a, 1)


def by_the_opposite_amount(x, a, b, spoil):
    y = rotated(rotated(x, a, 1), b, 1)
    return y, rotated(spoil(rotated(y, minus(0, b), 1)), minus(0, a), 1)


@pytest.mark.parametrize("is_right", [True, False])
@pytest.mark.parametrize(
    "undo",
    [
        in_another_order,
        past_many_words_with_like_samples,
        with_a_rotation_as_two_addends,
        with_a_limb_skipped,
        with_zeros_above_a_limb,
        by_the_opposite_rotation,
        by_the_opposite_amount,
    ],
)
def test_a_step_is_undone_unless_that_fails_for_one_word(undo, is_right, monkeypatch):
    def spoil(word):
        return word if is_right else t.xor(word, t.shift_left(t.is_zero(t.xor(word, 12345)), 20))

    monkeypatch.setattr(Window, "shows_equal", lambda *_: False)
    (x, a, b), algebra = words(3), Algebra(b"seed", lambda: None)
    result, back = undo(x, a, b, spoil)
    algebra.describe([x, result])
    try:
        assert (algebra.mismatch([back], [x], BITS) is None) == is_right
    except Diverged:
        assert not is_right


@pytest.mark.parametrize("seed", range(4))
def test_pieces_of_sums_are_matched_only_if_they_have_one_truth_table(seed, monkeypatch):
    """The samples are kept out of it, so that only the addends tell bits apart."""
    generator, algebra = random.Random(seed), Algebra(b"seed", lambda: None)
    rows = list(itertools.product(range(16), repeat=2))
    known = dict(zip(words(2, 4), zip(*rows, strict=True), strict=True))
    known[5] = (5,) * len(rows)

    def operand():
        (word, values), by = generator.choice(list(known.items())[:8]), generator.randrange(4)
        return generator.choice(
            [
                *[(word, values), (t.not_(word, 4), [15 - each for each in values])] * 3,
                (t.field(word, by, 4), [each >> by for each in values]),
                (t.field(t.shift_left(word, by), 0, 4), [each << by & 15 for each in values]),
            ]
        )

    def summed(first, second, is_less=False):
        (a, xs), (b, ys) = first, second
        is_slip = not generator.randrange(8)  # a wrong carry, which makes a near miss
        flip, carry, low = 15 * is_less, int(is_less != is_slip), int(not generator.randrange(12))
        term = t.field(t.total(a, t.xor(b, flip), carry), low, 4)
        known[term] = [(x + (y ^ flip) + carry) >> low & 15 for x, y in zip(xs, ys, strict=True)]
        return term, known[term]

    for _ in range(6):
        a, b, c = operand(), operand(), operand()
        summed(summed(summed(a, summed(b, c)), c, True), b, True)
        summed(summed(a, b), c)
    algebra.describe(known)
    sums = RegroupedSums(algebra.blaster.bits)
    for term in t.in_order(known):
        if term.op is t.TermOp.SUM:
            sums.note(term, algebra.blaster.done[term])
    tables = {0: [0] * len(rows)} | {
        upright(form): [(value >> at ^ form) & 1 for value in values]
        for term, values in known.items()
        for at, form in enumerate(algebra.blaster.bits(term, 4))
    }
    samples = {form & ONE for form in tables}
    undone = [(form, sums.undone(form, samples)) for form in tables]
    pairs = [(a, b) for a, b in undone if b in tables]
    monkeypatch.setattr(regrouping, "_look_alike", lambda a, b: True)
    pairs += [(a, b) for a, b in itertools.combinations(tables, 2) if sums.compare(a, b)]
    assert pairs
    assert all(tables[a] == tables[b] for a, b in pairs)


SMALL = """\
from roundsmith import BlockCipher, rounds


def encrypt(block, key):
    (a, b), (k, l) = block, key
    for i in rounds(2):
        a = (a ^ k).rol((b * (2 * b + 1)).rol(5)) + l
        b = b.ror(1) + (i + 3 - a.rol(1))
    return [a, b]


cipher = BlockCipher(encrypt, word_bits=32, block_words=2, key_words=2)
"""


@pytest.mark.parametrize("target", ["cortex-m4", "avr"])
def test_a_cipher_with_such_steps_is_proved_both_ways(target, tmp_path):
    (path := tmp_path / "small.py").write_text(SMALL)
    options = Options(only=("encrypt", "decrypt"))
    assert unproved_among(building.module(str(path), target, options=options), 1) == {}
