"""The statistics against their definitions, and on samples that could raise false alarms."""

import numpy as np
import pytest

from roundsmith.gen.check.leakage.replay import BLOCK_ROWS
from roundsmith.gen.check.leakage.statistics import FIRST_BIT, MEAN, VARIANCE, t_values, threshold
from roundsmith.gen.check.leakage.sums import BitCounter, PowerAdder, Sums

ONES = 0xFFFF_FFFF


def bits_of(words):
    return words[..., None] >> np.arange(32, dtype=np.uint32) & 1


def t_of(words):
    """The axes are the word, the group and the trace."""
    words = np.asarray(words, np.uint32)
    count = words.shape[2]
    rows, counter = words.reshape(-1, count), BitCounter(count)
    blocks = np.split(rows, range(2 * BLOCK_ROWS, len(rows), 2 * BLOCK_ROWS))
    ones = np.vstack([counter.count(block) for block in blocks])
    powers = PowerAdder(count).add(rows)
    return t_values(Sums(ones.reshape(-1, 2, 32), powers.reshape(-1, 2, 3), count))


def welch(values):
    means, variances = values.mean(axis=2), values.var(axis=2, ddof=1)
    return (means[:, 0] - means[:, 1]) / np.sqrt(variances.sum(axis=1) / values.shape[2])


@pytest.mark.parametrize("width", [1, 15, 16, 17, 32, 50, 64, 96, 1500, 4080, 4096])
def test_bits_are_counted_exactly_however_often_a_counter_is_used(width):
    counter, generator = BitCounter(width), np.random.default_rng(width)
    for rows in (2 * BLOCK_ROWS, 3, 6):
        words = generator.integers(1 << 32, size=(rows, width), dtype=np.uint32)
        words[0], words[1] = ONES, 0
        assert np.array_equal(counter.count(words), bits_of(words).sum(axis=1))


def test_each_t_is_welchs_on_the_weights_their_centred_squares_and_the_bits():
    words = np.random.default_rng(0).integers(1 << 32, size=(40, 2, 1000), dtype=np.uint32)
    words[:20, 0] &= words[20:, 1] | np.uint32(0xFFFF)
    weights, t = np.bitwise_count(words).astype(float), t_of(words)
    squares = (weights - weights.mean(axis=2, keepdims=True)) ** 2
    assert t[:, MEAN] == pytest.approx(welch(weights), abs=1e-4)
    assert t[:, VARIANCE] == pytest.approx(welch(squares), rel=2e-3)
    assert t[:, FIRST_BIT:] == pytest.approx(welch(bits_of(words)), abs=1e-4)


@pytest.mark.parametrize("count", [50, 2000])
@pytest.mark.parametrize(
    ("values", "chances"),
    [
        ([0, ONES], [1 / 2, 1 / 2]),
        ([0, 1], [1 / 2, 1 / 2]),
        ([ONES - 1, ONES], [1 / 2, 1 / 2]),
        ([0, ONES], [3 / 4, 1 / 4]),
        ([0, ONES], [0.999, 0.001]),
        ([0, 0xFFFF, ONES], [0.499, 0.002, 0.499]),
        ([0x1234], [1]),
    ],
)
def test_samples_with_few_values_raise_no_false_alarm(values, chances, count):
    t = t_of(np.random.default_rng(0).choice(values, (500, 2, count), p=chances))
    assert np.abs(t).max() < 4.5


def test_a_constant_group_differs_from_an_evenly_split_one_in_variance_alone():
    (t,) = t_of([[[0xFFFF] * 1000, [0, ONES] * 500]])
    assert t[MEAN] == 0
    assert -np.inf < t[VARIANCE] < -100


def test_two_constant_groups_differ_in_their_means_and_bits():
    (t,) = t_of([[[1] * 1000, [0] * 1000]])
    assert t.tolist() == [1000, 0, 1000] + [0] * 31


def test_the_threshold_rises_with_the_comparisons():
    assert [round(threshold(count), 1) for count in (100_000, 1_000_000)] == [6.5, 6.8]
