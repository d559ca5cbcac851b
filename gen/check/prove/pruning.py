"""Cuts out bits that no result needs, before they become gates.

One block of a bitsliced batch needs one bit of most words, and a sum of bytes in a wide register
needs none of the junk above them. So a pass from the results back finds the bits that are needed,
and terms are made again with zeros for the others.
"""

import heapq
from collections.abc import Container, Iterator, Sequence
from enum import Enum, auto
from typing import NamedTuple

from ...symbolic.terms import (
    Symbolic,
    TermOp,
    WordTerm,
    and_,
    field,
    mask,
    ones,
    remade,
    shift_left,
    xor,
)

_BITWISE = (TermOp.XOR, TermOp.AND, TermOp.OR)
_ALL = -1
_NARROW_BITS = 16  # a longer product may be a limb's, which is read whole


class Pruning(Enum):
    """What is cut. Each search costs time, and so is made only where it may find much."""

    NOTHING = auto()
    SUMS = auto()
    SUMS_AND_LANES = auto()


class _PrunedPiece(NamedTuple):
    """Some bits of a result, which are those of `source` moved to the left."""

    source: Symbolic
    distance: int
    places: int


class Pruner:
    """Terms that are `done` stay as they are."""

    def __init__(self, done: Container[WordTerm], pruning: Pruning) -> None:
        self._done, self._pruning = done, pruning
        self._is_sliced = pruning is Pruning.SUMS_AND_LANES
        self._kept: dict[Symbolic, tuple[int, Symbolic]] = {}  # some bits, and a term right in them

    def pruned(self, roots: Sequence[Symbolic]) -> list[Symbolic]:
        """Equal terms."""
        if self._pruning is Pruning.NOTHING:
            return list(roots)
        for term, needed, pieces in reversed(self._needs(roots)):
            if pieces is None:
                value = self._cut(term, needed)
            else:
                value = 0
                for piece in pieces:
                    value = xor(value, self._placed(piece, needed))
            self._kept[term] = needed, value
        return [self._value(root) for root in roots]

    def originals(self, terms: Container[Symbolic]) -> set[Symbolic]:
        """Those that were pruned to these."""
        return {term for term, (_, value) in self._kept.items() if value in terms}

    def _cut(self, term: WordTerm, needed: int) -> Symbolic:
        operands = tuple(map(self._value, term.args))
        if _ignores_higher_bits(term, needed):
            operands = tuple(field(each, 0, needed.bit_length()) for each in operands)
        elif self._is_sliced and needed != term.ones and term.op in _BITWISE:
            operands = tuple(and_(each, needed) for each in operands)
        return term if operands == term.args else remade(term, operands)

    def _needs(
        self, roots: Sequence[Symbolic]
    ) -> list[tuple[WordTerm, int, list[_PrunedPiece] | None]]:
        """The terms to make again, newest first: the bits needed of each, and any shortcut."""
        needs: dict[WordTerm, int] = {}
        queue: list[tuple[int, WordTerm]] = []

        def need(value: Symbolic, bits: int) -> None:
            if isinstance(value, int) or value in self._done:
                return
            if value in needs:
                needs[value] |= bits & value.ones
            elif bits & value.ones & ~(kept := self._kept.get(value, (0, 0))[0]):
                needs[value] = bits & value.ones | kept
                heapq.heappush(queue, (-value.serial, value))

        for root in roots:
            need(root, _ALL)
        found = []
        while queue:
            term = heapq.heappop(queue)[1]
            needed, pieces = needs[term], _untangled(term)
            found.append((term, needed, pieces))
            if pieces is None and term.op is TermOp.JOIN:
                pieces = _moves(term)
            if pieces is None:
                bits = _operand_bits(term, needed)
                for arg in term.args:
                    need(arg, bits)
            for source, distance, places in pieces or ():
                need(source, _moved(needed & places, -distance))
        return found

    def _value(self, value: Symbolic) -> Symbolic:
        if isinstance(value, int) or value in self._done:
            return value
        return self._kept.get(value, (0, 0))[1]

    def _placed(self, piece: _PrunedPiece, needed: int) -> Symbolic:
        value, distance = self._value(piece.source), piece.distance
        if distance < 0:
            value = field(value, -distance, piece.places.bit_length())
        return and_(shift_left(value, max(distance, 0)), piece.places & needed)


def _ignores_higher_bits(term: WordTerm, needed: int) -> bool:
    """Whether its operands can be cut above the highest bit that is needed."""
    is_narrow_product = term.op is TermOp.PRODUCT and not needed >> _NARROW_BITS
    return is_narrow_product or term.op in (TermOp.SUM, TermOp.SELECT)


def _operand_bits(term: WordTerm, needed: int) -> int:
    """The bits of its operands on which the `needed` bits of a term may depend."""
    if term.op in _BITWISE:
        return needed
    if _ignores_higher_bits(term, needed):
        return mask(needed.bit_length())
    match term.op:
        case TermOp.FIELD:
            return needed << int(term.attr[0])
        case TermOp.SHIFT:
            return needed >> int(term.attr)
        case TermOp.ROTATE:
            by, width = map(int, term.attr)
            return needed << by | needed >> width - by
    return _ALL


def _moved(bits: int, distance: int) -> int:
    return bits << distance if distance >= 0 else bits >> -distance


def _moves(term: WordTerm) -> list[_PrunedPiece] | None:
    """The pieces of a term that only moves or drops bits."""
    first = term.args[0] if term.args else 0
    match term.op:
        case TermOp.XOR if not ones(first) & ones(term.args[1]):
            return [_PrunedPiece(arg, 0, ones(arg)) for arg in term.args]
        case TermOp.AND if isinstance(term.args[1], int):
            return [_PrunedPiece(first, 0, term.ones)]
        case TermOp.FIELD:
            return [_PrunedPiece(first, -term.attr[0], term.ones)]
        case TermOp.SHIFT:
            return [_PrunedPiece(first, term.attr, term.ones)]
        case TermOp.ROTATE:
            by, width = term.attr
            low = mask(width - by)
            return [
                _PrunedPiece(first, -by, term.ones & low),
                _PrunedPiece(first, width - by, term.ones & ~low),
            ]
        case TermOp.JOIN:
            starts = range(0, term.attr * len(term.args), term.attr)
            return [
                _PrunedPiece(a, at, ones(a) << at) for a, at in zip(term.args, starts, strict=True)
            ]
    return None


def _origins(piece: _PrunedPiece) -> Iterator[_PrunedPiece]:
    """The same bits, from behind all that only moves them."""
    source, distance, places = piece
    if not (places := places & _moved(ones(source), distance)):
        return
    if isinstance(source, WordTerm) and (pieces := _moves(source)):
        for inner, further, own in pieces:
            yield from _origins(
                _PrunedPiece(inner, distance + further, places & _moved(own, distance))
            )
    else:
        yield _PrunedPiece(source, distance, places)


def _untangled(term: WordTerm) -> list[_PrunedPiece] | None:
    """Pieces with this XOR, if it is like `a ^ (a ^ b) & mask`, which only seems to need all of a.

    Transposing exchanges bits in that way, so each lane of a result would seem to need all lanes.
    """
    if term.op is not TermOp.XOR:
        return None
    whole, part = term.args
    if ones(part) == term.ones:
        whole, part = part, whole
    if ones(part) == term.ones or isinstance(part, int):
        return None
    pieces = list(_origins(_PrunedPiece(whole, 0, term.ones)))
    for source, distance, places in _origins(_PrunedPiece(part, 0, term.ones)):
        is_sum = isinstance(source, WordTerm) and source.op is TermOp.XOR
        for each in source.args if isinstance(source, WordTerm) and is_sum else [source]:
            pieces += _origins(_PrunedPiece(each, distance, places))
    merged: dict[tuple[Symbolic, int], int] = {}
    for source, distance, places in pieces:
        merged[source, distance] = merged.get((source, distance), 0) ^ places
    if sum(map(int.bit_count, merged.values())) == sum(each.places.bit_count() for each in pieces):
        return None
    return [_PrunedPiece(*key, places) for key, places in merged.items() if places]
