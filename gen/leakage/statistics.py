"""Welch's t from running sums, and its threshold."""

from collections.abc import Callable, Iterator
from statistics import NormalDist

import numpy as np
from numpy.typing import NDArray

from roundsmith.gen.leakage.population import Population
from roundsmith.gen.leakage.replay import BLOCK_ROWS, Replay, Words

FALSE_ALARMS = 1e-5  # the chance that any sample of a sound trace passes the threshold

Floats = NDArray[np.float64]


def threshold(samples: int) -> float:
    """Two-sided, with Bonferroni's correction."""
    return -NormalDist().inv_cdf(FALSE_ALARMS / 2 / max(samples, 1))


def t_values(replay: Replay, population: Population, advance: Callable[[int], object]) -> Floats:
    """For each pair that `replay` was given: is its distance the same in both groups?"""
    if not replay.size:
        advance(population.traces)
        return np.zeros(0)
    totals = np.zeros((2, replay.size, 2))  # the sums and the sums of squares, for each group
    supply = population.supply()
    for width in population.batches(replay.bytes_a_trace):
        totals += _sums(replay, replay.run(supply, width), width)
        advance(width)
    return welch(totals[0], totals[1], population.traces // 2)[replay.rows]


def welch(sums: Floats, squares: Floats, count: int) -> Floats:
    means = sums / count
    variance = ((squares - sums * means) / (count - 1)).sum(axis=1)
    # Without noise both groups can be constant: grant them the variance of one stray bit.
    t: Floats = (means[:, 0] - means[:, 1]) / np.sqrt(np.maximum(variance, 1 / count) / count)
    return t


def _sums(replay: Replay, blocks: Iterator[tuple[int, Words]], width: int) -> NDArray[np.float32]:
    """Single precision is quick, and exact here: no batch's sum of squares reaches 2**24."""
    found = np.empty((2, replay.size, 2), np.float32)
    weights = np.empty((BLOCK_ROWS, width), np.uint8)
    floats = np.empty((BLOCK_ROWS, 2, width // 2), np.float32)
    ones = np.ones(width // 2, np.float32)
    for start, block in blocks:
        if len(block) < BLOCK_ROWS:
            weights, floats = weights[: len(block)], floats[: len(block)]
        np.bitwise_count(block, out=weights)
        np.copyto(floats, weights.reshape(floats.shape))
        np.vecdot(floats, ones, out=found[0, start : start + BLOCK_ROWS])
        np.vecdot(floats, floats, out=found[1, start : start + BLOCK_ROWS])
    return found
