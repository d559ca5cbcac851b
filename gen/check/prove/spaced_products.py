"""Integer products of words whose bits are spaced apart, so that carries stay in the gaps."""

from collections.abc import Iterator
from functools import reduce
from operator import add, xor
from typing import NamedTuple

from ...symbolic.terms import Symbolic, TermOp, WordTerm, remembered
from .bits.forms import SAMPLES, Bits
from .bits.moves import padded


class _WeightedBits(NamedTuple):
    """A sum of bits, of which those in column i count 2^i each. It wraps after the last column."""

    parities: Bits  # quadratics: the XOR of each column
    heights: tuple[int, ...]  # how many bits each has


class SpacedProducts:
    """Gives quadratics. A bit that a carry may reach is a new unknown, with one of the `tags`."""

    def __init__(self, tags: Iterator[int]) -> None:
        self._tags = tags
        self._columns: dict[Symbolic, _WeightedBits] = {}

    def product(self, term: WordTerm, a: Bits, b: Bits) -> Bits:
        """Of two lifted numbers."""
        width = term.attr
        parities, heights = [0] * width, [0] * width
        row = [(at, bit) for at, bit in enumerate(b) if bit]
        for start, factor in enumerate(a):
            for at, bit in row if factor else ():
                if (column := start + at) < width:
                    parities[column] ^= factor & bit
                    heights[column] += 1
        return self._bits(term, _WeightedBits(tuple(parities), tuple(heights)))

    def follow(self, term: WordTerm, operands: list[Bits]) -> Bits | None:
        """If the term adds something to a product or to such a sum, or cuts one short."""
        known = self._columns
        if not known or known.keys().isdisjoint(term.args):
            return None
        if term.op is TermOp.FIELD and not term.attr[0]:
            (parities, heights), width = known[term.args[0]], term.attr[1]
            known[term] = _WeightedBits(parities[:width], heights[:width])
            return operands[0][:width]
        if term.op is not TermOp.SUM:
            return None
        width = min(len(known[each].heights) for each in term.args if each in known)
        addends = (
            known.get(each) or _single(padded(bits, width))
            for each, bits in zip(term.args, operands, strict=True)
        )
        return self._bits(term, reduce(_stacked, addends))

    def _bits(self, term: WordTerm, columns: _WeightedBits) -> Bits:
        self._columns[term] = columns
        length, tags = term.ones.bit_length(), self._tags
        bits = list(padded(columns.parities, length))
        for at in _reached(columns.heights, length):
            bits[at] = next(tags) << SAMPLES
        return tuple(bits)


def _single(bits: Bits) -> _WeightedBits:
    return _WeightedBits(bits, tuple(map(bool, bits)))


def _stacked(a: _WeightedBits, b: _WeightedBits) -> _WeightedBits:
    """The sum, which is as short as the shorter."""
    return _WeightedBits(
        tuple(map(xor, a.parities, b.parities)), tuple(map(add, a.heights, b.heights))
    )


@remembered
def _reached(heights: tuple[int, ...], length: int) -> list[int]:
    """Which of so many bits a carry may reach, or lie past the columns."""
    reached, most_carried = [], 0
    for at, height in enumerate(heights[:length]):
        reached += [at] * bool(most_carried)
        most_carried = (most_carried + height) // 2
    return [*reached, *range(len(heights), length)]
