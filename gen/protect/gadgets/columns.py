"""A wire as a column of 64 bits: a byte for each value of the inputs, a bit for each masking.

With fewer than three inputs the rows repeat.
"""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

Columns = NDArray[np.uint64]
_EVERY_BYTE = 0x0101_0101_0101_0101


def _column(bit: Callable[[int, int], int]) -> int:
    return sum((bit(*divmod(row, 8)) & 1) << row for row in range(64))


def of_table(table: Sequence[int]) -> np.uint64:
    return np.uint64(_column(lambda values, masks: table[values % len(table)]))


def of_shares(inputs: int) -> list[int]:
    """The columns of both shares of the first input, then of the second, and so on."""
    places = reversed(range(inputs))
    return [_share(place, masked) for place in places for masked in (False, True)]


def _share(place: int, masked: bool) -> int:
    return _column(lambda values, masks: (masks ^ values * masked) >> place)


def _weights(columns: Columns) -> Columns:
    weights: Columns = np.bitwise_count(np.ascontiguousarray(columns).view(np.uint8)).view(
        np.uint64
    )
    return weights


def are_secure(columns: Columns) -> NDArray[np.bool_]:
    """Whether each column is set equally often for every value of the inputs."""
    weights = _weights(columns)
    return np.equal(weights, (weights & 255) * _EVERY_BYTE)


def are_uniform(columns: Columns) -> NDArray[np.bool_]:
    """Whether each column is set half the time for every value of the inputs."""
    return np.equal(_weights(columns), 4 * _EVERY_BYTE)
