"""An image's constants, read at known addresses and at addresses that unknowns pick."""

from collections.abc import Callable, Collection

from ..simulation.image import Image, Span
from .terms import (
    Entries,
    InputKind,
    Symbolic,
    TermOp,
    WordTerm,
    entries,
    field,
    join,
    lookup,
    remembered,
    set_bits,
    substitute,
    unknown,
    unknowns_in,
)

_MOST_INDEX_BITS = 16
_USUAL_INDEX_BITS = 8
_USUAL_STEPS = 24  # from an address back to its index
_MOST_STEPS = 256  # for a pointer that is moved along a wide entry in sums of single bytes
_INDICES_A_TICK = 256
_OPAQUE = (TermOp.UNKNOWN, TermOp.LOOKUP)
_Spans = tuple[Span, ...]


class ImageConstants:
    """`tables` are the symbols of those that a secret may index. `tick` may end a long read."""

    def __init__(
        self, image: Image, tables: Collection[str], tick: Callable[[], None] = lambda: None
    ) -> None:
        self._tick = tick
        self._data = [
            (span, section.data[span.start - section.start :][: span.size])
            for section in image.sections.values()
            for span in (section.pools if section.is_code else [section.span])
        ]
        symbols = [image.symbols[name] for name in tables if name in image.symbols]
        self._tables = tuple(Span(symbol.value, symbol.size) for symbol in symbols)
        self._loaded: dict[tuple[WordTerm, int, int, int], Symbolic | None] = {}
        self._by_shape: dict[tuple[_Spans, Symbolic, int, int, int, int], Entries | None] = {}

    def read(self, address: int, size: int) -> int | None:
        for span, data in self._data:
            if span.start <= address <= span.end - size:
                at = address - span.start
                return int.from_bytes(data[at : at + size], "little")
        return None

    def indexed(self, address: WordTerm, size: int, alignment: int, space: int) -> Symbolic | None:
        """What a load gives, if every value of its address lies in one declared table."""
        access = address, size, alignment, space
        if access not in self._loaded:
            self._loaded[access] = self._look_up(self._tables, *access) if self._tables else None
        return self._loaded[access]

    def publicly_indexed(
        self, address: WordTerm, size: int, alignment: int, space: int
    ) -> Symbolic | None:
        """Likewise in any constants, if no secret has a part in the address."""
        if any(each.attr.secrecy is not InputKind.PUBLIC for each in unknowns_in([address])):
            return None
        return self._look_up(tuple(span for span, _ in self._data), address, size, alignment, space)

    def _look_up(
        self, tables: _Spans, address: WordTerm, size: int, alignment: int, space: int
    ) -> Symbolic | None:
        sources = _index_of(address)
        if _bit_count(sources) > _MOST_INDEX_BITS:
            return None
        # Loads that differ only in their index share one shape, whose addresses are tried once.
        stand_ins: dict[WordTerm, Symbolic] = {}
        used = 0
        for source in sources:
            stand_ins[source] = _stand_in(used, source.ones)
            used += source.ones.bit_count()
        [shape] = substitute([address], stand_ins)
        access = tables, shape, used, size, alignment, space
        if access not in self._by_shape:
            self._by_shape[access] = self._entries(*access)
        table = self._by_shape[access]
        return None if table is None else lookup(table, _packed(sources))

    def _entries(
        self, tables: _Spans, shape: Symbolic, bits: int, size: int, alignment: int, space: int
    ) -> Entries | None:
        addresses = []
        for index in range(1 << bits):
            if not index % _INDICES_A_TICK:
                self._tick()
            if isinstance(found := substitute([shape], {_index(): index})[0], int):
                addresses.append(space + found)
        low, high = min(addresses), max(addresses) + size
        is_inside = any(table.start <= low and high <= table.end for table in tables)
        if not is_inside or any(address % alignment for address in addresses):
            return None
        values = tuple(value for at in addresses if (value := self.read(at, size)) is not None)
        return entries(values) if len(values) == 1 << bits else None  # it may lie among the code


def _index_of(address: WordTerm) -> list[WordTerm]:
    """Terms that decide the address, with as few bits among them as a short walk back finds."""
    cut = best = [address]
    for step in range(_MOST_STEPS):
        newest = cut[-1]
        if newest.op in _OPAQUE:
            break
        if step >= _USUAL_STEPS and _bit_count(best) <= _USUAL_INDEX_BITS:
            break
        operands = (arg for arg in newest.args if isinstance(arg, WordTerm))
        cut = sorted({*cut[:-1], *operands}, key=lambda term: term.serial)
        if _bit_count(cut) < _bit_count(best):
            best = cut
        elif len(cut) > _MOST_INDEX_BITS // 2:
            break
    return best


def _bit_count(terms: list[WordTerm]) -> int:
    return sum(term.ones.bit_count() for term in terms)


def _index() -> WordTerm:
    return unknown("index", 0, _MOST_INDEX_BITS, InputKind.SECRET)


@remembered
def _stand_in(first: int, places: int) -> Symbolic:
    """The index's bits from `first` on, put in the `places`."""
    numbers = {at: first + number for number, at in enumerate(set_bits(places))}
    bits = range(places.bit_length())
    return join(1, *(field(_index(), numbers[at], 1) if at in numbers else 0 for at in bits))


def _packed(sources: list[WordTerm]) -> Symbolic:
    """The bits of the sources that may be set, side by side."""
    places = [(source, at) for source in sources for at in set_bits(source.ones)]
    (source, low), (last, high) = places[0], places[-1]
    if source is last and high - low + 1 == len(places):
        return field(source, low, len(places))
    return join(1, *(field(source, at, 1) for source, at in places))
