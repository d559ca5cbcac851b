"""Cuts the idle lanes out of bitsliced code, before its bits become gates.

One block of a batch needs one bit of most words. So a pass from the results back finds the bits
that are needed, and each term is made again with zeros for the others.
"""

import heapq
from collections.abc import Container, Iterator, Sequence
from functools import reduce
from typing import NamedTuple

from ...symbolic.terms import (
    Symbolic,
    Term,
    TermOp,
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


class _Piece(NamedTuple):
    """Some bits of a result, which are those of `source` moved to the left."""

    source: Symbolic
    distance: int
    places: int


class Pruner:
    """Terms that are `done` cost nothing more, and stay as they are."""

    def __init__(self, done: Container[Term]) -> None:
        self._done = done
        self._kept: dict[Symbolic, tuple[int, Symbolic]] = {}  # some bits, and a term right in them

    def pruned(self, roots: Sequence[Symbolic]) -> list[Symbolic]:
        """Equal terms."""
        for term, needed, pieces in reversed(self._needs(roots)):
            if pieces is not None:
                parts = (self._placed(piece, needed) for piece in pieces)
                value = reduce(xor, parts, 0)
            elif term.op in _BITWISE:
                value = remade(term, [and_(self._value(arg), needed) for arg in term.args])
            else:
                value = remade(term, [self._value(arg) for arg in term.args])
            self._kept[term] = needed, value
        return [self._value(root) for root in roots]

    def _needs(self, roots: Sequence[Symbolic]) -> list[tuple[Term, int, list[_Piece] | None]]:
        """The terms to make again, newest first: the bits needed of each, and any shortcut."""
        needs: dict[Term, int] = {}
        queue: list[tuple[int, Term]] = []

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
            needed, shortcut = needs[term], _untangled(term)
            found.append((term, needed, shortcut))
            if pieces := _moves(term) if shortcut is None else shortcut:
                for source, distance, places in pieces:
                    need(source, _moved(needed & places, -distance))
            elif shortcut is None:
                for arg in term.args:
                    need(arg, needed if term.op in _BITWISE else _ALL)
        return found

    def _value(self, value: Symbolic) -> Symbolic:
        if isinstance(value, int) or value in self._done:
            return value
        return self._kept.get(value, (0, 0))[1]

    def _placed(self, piece: _Piece, needed: int) -> Symbolic:
        value, distance = self._value(piece.source), piece.distance
        if distance < 0:
            value = field(value, -distance, piece.places.bit_length())
        return and_(shift_left(value, max(distance, 0)), piece.places & needed)


def _moved(bits: int, distance: int) -> int:
    return bits << distance if distance >= 0 else bits >> -distance


def _moves(term: Term) -> list[_Piece] | None:
    """The pieces of a term that only moves or drops bits."""
    first = term.args[0] if term.args else 0
    match term.op:
        case TermOp.XOR if not ones(first) & ones(term.args[1]):
            return [_Piece(arg, 0, ones(arg)) for arg in term.args]
        case TermOp.AND if isinstance(term.args[1], int):
            return [_Piece(first, 0, term.ones)]
        case TermOp.FIELD:
            return [_Piece(first, -term.attr[0], term.ones)]
        case TermOp.SHIFT:
            return [_Piece(first, term.attr, term.ones)]
        case TermOp.ROTATE:
            by, width = term.attr
            low = mask(width - by)
            return [
                _Piece(first, -by, term.ones & low),
                _Piece(first, width - by, term.ones & ~low),
            ]
        case TermOp.JOIN:
            starts = range(0, term.attr * len(term.args), term.attr)
            return [_Piece(a, at, ones(a) << at) for a, at in zip(term.args, starts, strict=True)]
    return None


def _origins(piece: _Piece) -> Iterator[_Piece]:
    """The same bits, from behind all that only moves them."""
    source, distance, places = piece
    if not (places := places & _moved(ones(source), distance)):
        return
    if isinstance(source, Term) and (pieces := _moves(source)):
        for inner, further, own in pieces:
            yield from _origins(_Piece(inner, distance + further, places & _moved(own, distance)))
    else:
        yield _Piece(source, distance, places)


def _untangled(term: Term) -> list[_Piece] | None:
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
    pieces = list(_origins(_Piece(whole, 0, term.ones)))
    for source, distance, places in _origins(_Piece(part, 0, term.ones)):
        is_sum = isinstance(source, Term) and source.op is TermOp.XOR
        for each in source.args if isinstance(source, Term) and is_sum else [source]:
            pieces += _origins(_Piece(each, distance, places))
    merged: dict[tuple[Symbolic, int], int] = {}
    for source, distance, places in pieces:
        merged[source, distance] = merged.get((source, distance), 0) ^ places
    if sum(map(int.bit_count, merged.values())) == sum(each.places.bit_count() for each in pieces):
        return None
    return [_Piece(*key, places) for key, places in merged.items() if places]
