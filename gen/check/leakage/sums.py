"""Exact running sums over the traces: of each bit of a word, and of the powers of its weight."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .population import Population
from .replay import BLOCK_ROWS, Replay, Words

BITS = 32
_GROUPS = 2
_PIECE = 16  # words that are moved as one, a cache line
_CACHED_WORDS = 1 << 14  # whose weights and squares fit in the cache as doubles


class Sums(NamedTuple):
    """Sums over traces. The first axis is the word, and the second the group."""

    ones: NDArray[np.uint32]  # for each bit, the traces in which it is set
    powers: NDArray[np.float64]  # of the weight: the second, third and fourth
    traces: int  # in each group


def sums_of(replay: Replay, population: Population, advance: Callable[[int], object]) -> Sums:
    """Sum each row of the replay's output over the population."""
    rows = replay.size + -replay.size % BLOCK_ROWS
    ones, powers = np.zeros((rows, _GROUPS, BITS), np.uint32), np.zeros((rows, _GROUPS, 3))
    supply = population.supply()
    for width in population.chunks(replay.bytes_a_trace):
        bits, weights = BitCounter(width // _GROUPS), PowerAdder(width // _GROUPS)
        for start, block in replay.run(supply, width):
            words, own = block.reshape(-1, width // _GROUPS), slice(start, start + len(block))
            ones[own] += bits.count(words).reshape(-1, _GROUPS, BITS)
            powers[own] += weights.add(words).reshape(-1, _GROUPS, 3)
        advance(width)
    return Sums(ones[: replay.size], powers[: replay.size], population.traces // _GROUPS)


class PowerAdder:
    """Sums powers of the weights in each row. Doubles hold such sums exactly."""

    def __init__(self, width: int) -> None:
        self._rows = max(1, _CACHED_WORDS // width)
        self._floats = np.empty((2, self._rows, width))

    def add(self, words: Words) -> NDArray[np.float64]:
        weights, found = np.bitwise_count(words), np.empty((3, len(words)))
        for start in range(0, len(words), self._rows):
            own = slice(start, start + self._rows)
            first, second = self._floats[:, : len(words) - start]
            np.copyto(first, weights[own])
            np.square(first, out=second)
            np.vecdot(first, first, out=found[0, own])
            np.vecdot(first, second, out=found[1, own])
            np.vecdot(second, second, out=found[2, own])
        return found.T


class BitCounter:
    """Counts how often each of the 32 bits is set in each row, with bitsliced full adders.

    Each row is cut into pieces, and the same piece of every row makes a layer. A full adder turns
    three layers into one of sums and one of carries, which count double. When one layer is left
    of each significance, they are the binary digits of the counts, and only those are unpacked.
    """

    def __init__(self, width: int) -> None:
        rows, pieces = _GROUPS * BLOCK_ROWS, -(-width // _PIECE)
        digits = pieces.bit_length()
        self._layers = np.zeros((pieces | 1, rows, _PIECE), np.uint32)
        self._digits = np.zeros((digits, rows, _PIECE), np.uint32)
        self._worth = np.repeat(2 ** np.arange(digits, dtype=np.float32), _PIECE)
        self._steps = list(self._adders())

    def count(self, words: Words) -> NDArray[np.uint32]:
        rows, (whole, rest) = len(words), divmod(words.shape[1], _PIECE)
        piece = np.dtype((np.void, _PIECE * words.itemsize))
        self._layers[:whole, :rows].view(piece)[..., 0] = words[:, : whole * _PIECE].view(piece).T
        self._layers[whole:] = 0
        if rest:
            self._layers[whole, :rows, :rest] = words[:, -rest:]
        for function, left, right, out in self._steps:
            function(left, right, out)
        digits = np.ascontiguousarray(self._digits[:, :rows].swapaxes(0, 1), "<u4")
        bits = np.unpackbits(digits.view(np.uint8), bitorder="little").reshape(rows, -1, BITS)
        counts: NDArray[np.float32] = self._worth @ bits.astype(np.float32)
        return counts.astype(np.uint32)

    def _adders(self) -> Iterator[tuple[np.ufunc, Words, Words, Words]]:
        """The operations, each on whole layers that lie together in memory."""
        layers: Words = self._layers
        for digit in self._digits:
            # Each adder takes two layers away, so a layer of zeros makes their number odd.
            left, made = len(layers), 0
            carries = np.zeros((left // 2 | 1, *digit.shape), np.uint32)
            if left > 1 and not left // 2 % 2:
                yield np.bitwise_xor, carries[-1], carries[-1], carries[-1]
            while left > 1:
                adders = left // 3
                a, b, c = np.split(layers[left - 3 * adders : left], 3)
                carry = carries[made : made + adders]
                yield np.bitwise_and, b, c, carry
                yield np.bitwise_xor, b, c, b
                yield np.bitwise_and, a, b, c
                yield np.bitwise_xor, a, b, a
                yield np.bitwise_or, carry, c, carry
                left, made = left - 2 * adders, made + adders
            yield np.bitwise_or, layers[0], layers[0], digit
            layers = carries
