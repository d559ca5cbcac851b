"""Welch's t for a word's mean weight, its variance and each of its bits, and the thresholds."""

from statistics import NormalDist

import numpy as np
from numpy.typing import NDArray

from .sums import BITS, Sums

FALSE_ALARMS = 1e-5  # the chance that any comparison of a sound trace passes the threshold
MEAN, VARIANCE, FIRST_BIT = range(3)  # the columns of `t_values`
_ROWS_AT_ONCE = 4096

Floats = NDArray[np.float64]


def threshold(comparisons: int) -> float:
    """The two-sided threshold of t, with Bonferroni's correction."""
    return -NormalDist().inv_cdf(FALSE_ALARMS / 2 / max(comparisons, 1))


def t_values(sums: Sums) -> NDArray[np.float32]:
    """Compute t for each word: of its weight's mean, of its weight's variance, and of each bit."""
    t, count = np.empty((len(sums.ones), FIRST_BIT + BITS), np.float32), sums.traces
    for start in range(0, len(t), _ROWS_AT_ONCE):
        own = slice(start, start + _ROWS_AT_ONCE)
        bits, mean = sums.ones[own] / count, sums.ones[own].sum(axis=2) / count
        second, third, fourth = np.moveaxis(sums.powers[own] / count, 2, 0)
        variance = second - mean**2
        centred_fourth = fourth - mean * (4 * third - mean * (6 * second - 3 * mean**2))
        # With two equally likely weights, the centred squares are all alike and seem certain.
        # The last term is the error that they still take from the estimate of the mean.
        of_squares = centred_fourth - variance**2 + 2 * variance**2 / (count - 1)
        t[own, MEAN] = _welch(mean, variance, count)
        t[own, VARIANCE] = _welch(variance, of_squares, count)
        t[own, FIRST_BIT:] = _welch(bits, bits * (1 - bits), count)
    return t


def _welch(means: Floats, variances: Floats, count: int) -> Floats:
    """Welch's t. The second axis is the group, and the variances lack Bessel's correction."""
    variance = variances.sum(axis=1) * count / (count - 1)
    # Without noise both groups can be constant: grant them the variance of one stray bit.
    t: Floats = (means[:, 0] - means[:, 1]) / np.sqrt(np.maximum(variance, 1 / count) / count)
    return t
