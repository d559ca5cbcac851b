"""Compares the two groups of one population, and confirms each hit on new traces."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .capture import Provenance, Source
from .population import Population
from .recorder import Samples
from .replay import Replay
from .results import MODELS, SAME_KEY
from .statistics import FIRST_BIT, MEAN, VARIANCE, Floats, t_values, threshold
from .sums import BITS, sums_of


class Comparison(NamedTuple):
    """One population's results: a column for each sample; but for `bit`, a row a statistic."""

    population: Population
    t: NDArray[np.float32]
    bit: NDArray[np.uint8]  # whose t is the furthest from zero
    hits: NDArray[np.bool_]
    confirmed: NDArray[np.bool_]


def thresholds(samples: Samples, fixed_values: int) -> Floats:
    """The thresholds of t, with a row for each statistic and a column for each model."""
    counts = np.bincount(samples["model"], minlength=len(MODELS)) * fixed_values
    return np.array([[threshold(each * count) for count in counts] for each in (1, 1, BITS)])


def compare(
    replay: Replay,
    samples: Samples,
    limits: Floats,
    population: Population,
    advance: Callable[[int], object] = lambda traces: None,
) -> Comparison:
    """Test one population, and confirm its hits. `advance` counts the traces of both."""
    every = t_values(sums_of(replay, population, advance))
    bit = np.abs(every[:, FIRST_BIT:]).argmax(axis=1).astype(np.uint8)[replay.rows]
    t = _of_samples(every, replay, bit)
    hits = np.abs(t) > limits[:, samples["model"]]
    confirmed, suspects = np.zeros_like(hits), hits.any(axis=0)
    if suspects.any():
        # Only the suspects are computed. A hit must recur in the same bit, with the same sign.
        replay = Replay(replay.tape, samples["old"][suspects], samples["new"][suspects])
        every = t_values(sums_of(replay, replace(population, repetition=1), advance))
        signs, least = np.sign(t[:, suspects]), threshold(int(hits.sum()))
        recurs = hits[:, suspects] & (_of_samples(every, replay, bit[suspects]) * signs > least)
        if recurs.any() and _varies_nonce(population, replay):
            # A nonce is public. It explains a sample that shows just the same whatever the secrets.
            others = replace(population, repetition=2, nonce_alone=True)
            alone = t_values(sums_of(replay, others, advance))
            # A large t also takes an error, in proportion, from the estimate of its variances.
            errors = 1 + np.abs(alone) / np.sqrt(population.traces)
            gaps = (np.abs(every - alone) / errors).max(axis=1)[replay.rows]
            stays = _of_samples(alone, replay, bit[suspects]) * signs > least
            recurs &= ~(stays & (gaps < np.sqrt(2) * threshold(every.size)))
        confirmed[:, suspects] = recurs
    return Comparison(population, t, bit, hits, confirmed)


def _varies_nonce(population: Population, replay: Replay) -> bool:
    origins = (source.origin for source in replay.sources if isinstance(source, Source))
    return population.secret == SAME_KEY and Provenance.NONCE in origins


def _of_samples(
    every: NDArray[np.float32], replay: Replay, bit: NDArray[np.uint8]
) -> NDArray[np.float32]:
    return np.array([every[replay.rows, column] for column in (MEAN, VARIANCE, FIRST_BIT + bit)])
