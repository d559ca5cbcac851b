"""The analysis of masks, against brute force on narrow words."""

import random
from collections import Counter
from itertools import product

import pytest

from roundsmith.gen.ir.nodes import Op
from roundsmith.gen.protect.masking.words.linear import (
    NO_ROWS,
    LinearMap,
    MaskedSum,
    is_uniform,
    mapped,
    variables,
)

RANDOM_BITS, SECRET_BITS = 4, 2
MAPS = [
    *(LinearMap(op, amount) for op in (Op.ROR, Op.SHL, Op.SHR, Op.SPREAD) for amount in (1, 31)),
    *(LinearMap(Op.DOUBLE, amount) for amount in (8, 16)),
    LinearMap(Op.REVERSE, None),
    LinearMap(Op.AND, 0xF0F0_1234),
]


def word_of(rows, values):
    return sum((row & values).bit_count() % 2 << at for at, row in enumerate(rows))


def distribution(sum, secrets):
    offset = 0
    for rows, secret in zip(sum.secrets.values(), secrets, strict=True):
        offset ^= word_of(rows, secret)
    return Counter(word_of(sum.mask, coins) ^ offset for coins in range(2**RANDOM_BITS))


def test_a_word_is_safe_just_if_every_secret_gives_it_one_distribution():
    generator, verdicts = random.Random(0), Counter()

    def rows(bits):
        return (*(generator.getrandbits(bits) for _ in range(4)), *NO_ROWS[4:])

    for _ in range(150):
        sum = MaskedSum(rows(RANDOM_BITS), {name: rows(SECRET_BITS) for name in "ab"})
        first, *others = (distribution(sum, s) for s in product(range(2**SECRET_BITS), repeat=2))
        assert sum.is_safe == all(each == first for each in others)
        verdicts[sum.is_safe] += 1
    assert min(verdicts[True], verdicts[False]) > 20


@pytest.mark.parametrize("operation", MAPS, ids=str)
def test_rows_follow_an_operation_and_a_safe_word_stays_safe(operation):
    for value in (1, 0x8000_0000, 0x1234_5678, 0xFEDC_BA97):
        assert word_of(mapped(operation, variables()), value) == operation(value)
    assert MaskedSum.of_new_secret(variables()).mapped(operation).is_safe


def test_bits_that_are_each_masked_may_be_unsafe_together():
    a, b = (MaskedSum.of_new_secret(variables()) for _ in range(2))
    both = a ^ b.mapped(LinearMap(Op.ROR, 1))
    assert all(both.mask)
    assert not both.is_safe  # its parity has no mask


def test_masks_may_cancel_where_the_secrets_do():
    a = MaskedSum.of_new_secret(variables())
    both = a ^ a.mapped(LinearMap(Op.ROR, 16))
    assert not is_uniform(both.mask)
    assert both.is_safe
    assert both.shortened() == both


def test_a_shortened_sum_is_related_to_no_other():
    a, b = (MaskedSum.of_new_secret(variables(word)) for word in range(2))
    assert ((a ^ b) ^ a ^ b).is_safe
    assert not ((a ^ b).shortened() ^ a ^ b).is_safe
