"""Exact running sums over the traces: of each bit of a word, and of the powers of its weight."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from . import native
from .population import Population
from .replay import Replay, Words

BITS = 32
_GROUPS = 2
_POWERS = np.arange(BITS + 1.0)[:, None] ** (2, 3, 4)  # of each weight


class Sums(NamedTuple):
    """Sums over traces. The first axis is the word, and the second the group."""

    ones: NDArray[np.uint32]  # for each bit, the traces in which it is set
    powers: NDArray[np.float64]  # of the weight: the second, third and fourth
    traces: int  # in each group


def sums_of(replay: Replay, population: Population, advance: Callable[[int], object]) -> Sums:
    """Sum each row of the replay's output over the population."""
    ones = np.zeros((_GROUPS, replay.size, BITS), np.uint32)
    powers = np.zeros((_GROUPS, replay.size, _POWERS.shape[1]))
    add = native.add_natively if native.host_function() else _add_with_numpy
    supply = population.supply()
    for width in population.chunks(replay.bytes_a_trace):
        for group, rows in enumerate(np.hsplit(replay.supplied(supply, width), _GROUPS)):
            add(replay, rows, ones[group], powers[group])
        advance(width)
    return Sums(ones.swapaxes(0, 1), powers.swapaxes(0, 1), population.traces // _GROUPS)


def _add_with_numpy(replay: Replay, rows: Words, ones: Words, powers: NDArray[np.float64]) -> None:
    for at, words in enumerate(replay.run(rows)):
        bits = np.unpackbits(words.astype("<u4", copy=False).view(np.uint8), bitorder="little")
        ones[at] += bits.reshape(-1, BITS).sum(axis=0, dtype=np.uint16)
        powers[at] += np.bincount(np.bitwise_count(words), minlength=len(_POWERS)) @ _POWERS
