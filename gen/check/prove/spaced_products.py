"""Integer products of words whose bits are spaced apart, so that carries stay in the gaps."""

from collections.abc import Iterator
from itertools import pairwise
from operator import add, xor
from typing import NamedTuple

from ...symbolic.terms import Term, TermOp, remembered
from .forms import SAMPLES, Bits
from .moves import padded


class _Columns(NamedTuple):
    """A sum of bits, of which those in column i count 2^i each. It wraps after the last column."""

    parities: Bits  # quadratics: the XOR of each column
    heights: tuple[int, ...]  # how many bits each has


def has_gaps(bits: Bits) -> bool:
    return not any(map(all, pairwise(bits)))


class SpacedProducts:
    """Gives quadratics. A bit that a carry may reach is a new unknown, with one of the `tags`."""

    def __init__(self, tags: Iterator[int]) -> None:
        self._tags = tags
        self._columns: dict[Term, _Columns] = {}

    def product(self, term: Term, a: Bits, b: Bits) -> Bits:
        """Of two lifted numbers."""
        width = term.attr
        parities, heights = [0] * width, [0] * width
        row = [(at, bit) for at, bit in enumerate(b) if bit]
        for start, factor in enumerate(a):
            for at, bit in row if factor else ():
                if (column := start + at) < width:
                    parities[column] ^= factor & bit
                    heights[column] += 1
        return self._bits(term, _Columns(tuple(parities), tuple(heights)))

    def follow(self, term: Term, operands: list[Bits]) -> Bits | None:
        """If the term adds something to a product or to such a sum, or cuts one short."""
        if term.op is TermOp.FIELD and not term.attr[0]:
            if whole := self._columns.get(term.args[0]):
                self._columns[term] = _cut(whole, term.attr[1])
                return operands[0][: term.attr[1]]
        elif term.op is TermOp.SUM and any(known := list(map(self._columns.get, term.args))):
            width = min(len(each.heights) for each in known if each)
            total = _Columns((0,) * width, (0,) * width)
            for columns, bits in zip(known, operands, strict=True):
                parities, heights = columns or _single(padded(bits, width))
                total = _Columns(
                    tuple(map(xor, total.parities, parities)),
                    tuple(map(add, total.heights, heights)),
                )
            return self._bits(term, total)
        return None

    def _bits(self, term: Term, columns: _Columns) -> Bits:
        self._columns[term] = columns
        length, tags = term.ones.bit_length(), self._tags
        bits = list(padded(columns.parities, length))
        for at in _reached(columns.heights, length):
            bits[at] = next(tags) << SAMPLES
        return tuple(bits)


def _single(bits: Bits) -> _Columns:
    return _Columns(bits, tuple(map(bool, bits)))


def _cut(columns: _Columns, width: int) -> _Columns:
    return _Columns(columns.parities[:width], columns.heights[:width])


@remembered
def _reached(heights: tuple[int, ...], length: int) -> list[int]:
    """Which of so many bits a carry may reach, or lie past the columns."""
    reached, most_carried = [], 0
    for at, height in enumerate(heights[:length]):
        reached += [at] * bool(most_carried)
        most_carried = (most_carried + height) // 2
    return [*reached, *range(len(heights), length)]
