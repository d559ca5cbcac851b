"""The statistics against their definitions, and on samples that could raise false alarms."""

from collections import Counter

import numpy as np
import pytest

from roundsmith.gen.check.leakage import native
from roundsmith.gen.check.leakage.population import Population
from roundsmith.gen.check.leakage.replay import Replay
from roundsmith.gen.check.leakage.statistics import FIRST_BIT, MEAN, VARIANCE, t_values, threshold
from roundsmith.gen.check.leakage.sums import Sums, sums_of
from roundsmith.gen.check.leakage.tape import Tape, TapeTable, TapeWord
from roundsmith.gen.simulation.machine import Violation

ONES = 0xFFFF_FFFF


def bits_of(words):
    return words[..., None] >> np.arange(32, dtype=np.uint32) & 1


def sums_for(words, make=lambda sources: sources):
    """The axes are the word, the group and the trace. `make` gives the outputs, from the words."""
    words, tape = np.asarray(words, np.uint32), Tape()
    outputs = make([tape.source(number) for number in range(len(words))])
    nodes, count, done = np.array([word.node for word in outputs]), words.shape[2], Counter()

    def supply(number, row):
        start = done[number]
        done[number] += len(row) // 2
        row[:] = words[number, :, start : done[number]].ravel()

    class Given(Population):
        def supply(self):
            return supply

    replay = Replay(tape, nodes, np.zeros_like(nodes))
    ones, powers, _ = sums_of(replay, Given(None, "key", "zeros", 2 * count, 0), lambda _: None)
    return Sums(ones[replay.rows], powers[replay.rows], count)


def t_of(words):
    return t_values(sums_for(words))


def welch(values):
    means, variances = values.mean(axis=2), values.var(axis=2, ddof=1)
    return (means[:, 0] - means[:, 1]) / np.sqrt(variances.sum(axis=1) / values.shape[2])


@pytest.fixture(params=["native", "numpy"])
def either_way(request, monkeypatch):
    assert native.host_function()
    if request.param == "numpy":
        monkeypatch.setattr(native, "host_function", lambda: None)


def random_words(rows, count):
    return np.random.default_rng(count).integers(1 << 32, size=(rows, 2, count), dtype=np.uint32)


def assert_sums_are_of(sums, words):
    weights = np.bitwise_count(words).astype(np.int64)
    assert np.array_equal(sums.ones, bits_of(words).sum(axis=2))
    assert np.array_equal(sums.powers, (weights[..., None] ** (2, 3, 4)).sum(axis=2))


@pytest.mark.parametrize("count", [1, 7, 127, 128, 129, 1500, 2048, 2049, 5000])
def test_bits_and_powers_are_summed_exactly(either_way, count):
    words = random_words(6, count)
    words[0], words[1] = ONES, 0
    assert_sums_are_of(sums_for(words), words)


def test_each_operation_of_a_tape_has_its_meaning(either_way):
    table, words = TapeTable(0x1000, bytes(range(7, 250, 3)), 2), random_words(2, 50)

    def outputs(a, b, read):
        shifts = (a << (b & 63), a >> (b & 63), a << 32)
        return [
            a ^ b,
            a & b,
            a | 9,
            a + b,
            TapeWord(5) - b,
            a * b,
            a.below(b),
            *shifts,
            read(a & 63),
        ]

    def read_known(offset):
        return TapeWord(int.from_bytes(table.data[offset.value :][:2], "little"))

    def known(pair):
        return [word.value for word in outputs(*(TapeWord(int(x)) for x in pair), read_known)]

    def recorded(sources):
        return outputs(*sources, lambda offset: offset.tape.look_up(table, offset + table.start))

    right = np.apply_along_axis(known, 0, words).astype(np.uint32)
    assert_sums_are_of(sums_for(words, recorded), right)


def test_one_trace_that_leaves_the_recorded_path_is_noticed(either_way):
    def guarded(sources):
        (word,) = sources
        word.tape.assume(word.below(1), "branches")
        return [word]

    words = np.ones((1, 2, 300))
    sums_for(words, guarded)
    words[0, 1, 299] = 0
    with pytest.raises(Violation, match="branches"):
        sums_for(words, guarded)


def test_a_host_that_cannot_load_code_does_without(monkeypatch):
    monkeypatch.setattr(native, "_FLAGS", ("-E",))  # which leaves text in place of a library
    assert native.host_function.__wrapped__() is None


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
