"""Sorts the sources of a linear layer by the way in which each can reach the packed outputs."""

import itertools
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from typing import NamedTuple

from ...ir.nodes import KNOWN_EARLY, Data, Op
from .affine import IDENTITY, ValueByte
from .layers import Layer, Row
from .mixing import LOOK_UP_COST, Contribution, MatrixFactoring, fused, joined
from .packing import MapColumn
from .style import BytePlace, Style
from .tables import fused_table

PackedWord = tuple[ValueByte | None, ...]
"""The bytes that one register holds."""

_EVERY_BYTE = Data(8, tuple(range(256)))


class Product(NamedTuple):
    """A matrix times some sources. A source may be an XOR: a cell, and the keys added to it."""

    sources: list[list[ValueByte]]
    factoring: MatrixFactoring

    def table(self, term: Contribution) -> Data:
        return fused_table(_table_of(self.sources[term.source][0]), term.lanes)


class LayerPlan(NamedTuple):
    """Each word is the XOR of its `own` words, and of its share of the rest."""

    words: Sequence[PackedWord]
    own: list[list[PackedWord]]
    products: list[Product]
    constants: Collection[ValueByte]
    cost: float  # in instructions


class LayerTerms:
    """A layer's sources. An output's `own` are those that only it takes, and unchanged.

    The others are mixed: `early` ones are keys and constants, and the rest are `live`.
    """

    def __init__(self, layer: Layer, style: Style, place: Callable[[ValueByte], BytePlace]) -> None:
        self.style, self.place = style, place
        self.rows: dict[ValueByte | None, Row] = {None: {}}
        self.rows.update(layer.rows.items())
        self.readers = Counter(source for row in self.rows.values() for source in row)
        self.own = {
            cell: sorted(
                (s for s, block in row.items() if block == IDENTITY and self.readers[s] == 1),
                key=lambda source: (source[0].serial, source[1]),
            )
            for cell, row in self.rows.items()
        }
        owned = set(itertools.chain(*self.own.values()))
        mixed = [source for source in self.readers if source not in owned]
        self.early = list(filter(_is_early, mixed))
        self.live = list(itertools.filterfalse(_is_early, mixed))

    def columns(
        self, sources: Iterable[ValueByte], cells: Sequence[ValueByte | None]
    ) -> dict[ValueByte, MapColumn]:
        rows = [self.rows[cell] for cell in cells]
        return {source: tuple([row.get(source, 0) for row in rows]) for source in sources}

    def own_state(self, cell: ValueByte) -> list[ValueByte]:
        return [s for s in self.own[cell] if not _is_look_up(s) and not _is_early(s)]

    def plans(self, words: Sequence[PackedWord]) -> Iterator[LayerPlan]:
        """The ways to make these words: without fusing the look-ups, and with."""
        style = self.style if words[0][1:] else self.style._replace(words=False, fused=False)
        if plan := self.plan(words, (), style._replace(fused=False)):
            yield plan
        looked_up = [*filter(_is_look_up, self.readers)] if any(map(_is_look_up, self.live)) else []
        if style.fused and self.live and (plan := self.plan(words, looked_up, style)):
            yield plan

    def plan(
        self, words: Sequence[PackedWord], looked_up: Sequence[ValueByte], style: Style
    ) -> LayerPlan | None:
        cells, skipped = list(itertools.chain(*words)), set(looked_up)
        live = self.columns([source for source in self.live if source not in skipped], cells)
        early = self.columns(self.early, cells)
        mixed = _product(live, style) if live else None
        if mixed and not mixed.factoring.fused:  # a key that was added to a source stays with it
            holders = {live[added[0]]: added for added in mixed.sources}
            for key in [key for key, column in early.items() if column in holders]:
                holders[early.pop(key)].append(key)
        keys = {key: column for key, column in early.items() if key[0].op is Op.EARLY}
        found = [_tabled(_whole(self.columns(looked_up, cells)), style)] if looked_up else []
        found += [mixed] if live else []
        found += [_product(keys, style)] if keys else []
        products = [product for product in found if product]
        if len(products) < len(found):
            return None
        own = [self.own_words(word, skipped) for word in words]
        cost = self.cost(own, products[: len(products) - bool(keys)], has_offset=bool(early))
        return LayerPlan(words, own, products, early.keys() - keys.keys(), cost)

    def own_words(self, word: PackedWord, skipped: Collection[ValueByte]) -> list[PackedWord]:
        """The own sources of a word's bytes, in words. Keys, look-ups and state are kept apart."""
        kinds: dict[tuple[bool, bool], list[list[ValueByte]]] = defaultdict(
            lambda: [[] for _ in word]
        )
        for lane, cell in enumerate(word):
            for source in (each for each in self.own[cell] if each not in skipped):
                kinds[_is_early(source), not _is_look_up(source)][lane].append(source)
        return [own for kind in sorted(kinds) for own in itertools.zip_longest(*kinds[kind])]

    def cost(self, own: list[list[PackedWord]], products: list[Product], has_offset: bool) -> float:
        """The instructions of one round. A key is loaded, and then added."""
        total = 0.0
        for words in own:
            live = [word for word in words if not any(map(_is_early, filter(None, word)))]
            total += sum(self.style.gather_cost([c and self.place(c) for c in w]) for w in live)
            total += len(live) + len(products) - 1 + (has_offset or len(live) < len(words))
            total += any(c and c[0].op is Op.EARLY for word in words for c in word)
        for sources, factoring in products:
            total += factoring.cost + 2 * sum(len(s) > 1 for s in sources) / factoring.width
        return total


def _is_early(cell: ValueByte) -> bool:
    return cell[0].op in KNOWN_EARLY


def _is_look_up(cell: ValueByte) -> bool:
    return cell[0].op is Op.LOOKUP


def _table_of(source: ValueByte) -> Data:
    return source[0].table if _is_look_up(source) else _EVERY_BYTE


def _whole(columns: dict[ValueByte, MapColumn]) -> dict[ValueByte, MapColumn]:
    """One column for all the bytes of each look-up."""
    whole: dict[ValueByte, MapColumn] = {}
    for (node, at), column in columns.items():
        pairs = zip(whole.get((node, 0), itertools.repeat(0)), column, strict=False)
        whole[node, 0] = tuple(others | block << 64 * at for others, block in pairs)
    return whole


def _sorted(
    columns: dict[ValueByte, MapColumn],
) -> tuple[list[list[ValueByte]], tuple[MapColumn, ...]]:
    """The sources in the order of their columns, so that no spelling changes the circuit."""
    ordered = sorted(columns, key=lambda s: (columns[s], -s[0].serial, -s[1]), reverse=True)
    return [[source] for source in ordered], tuple(columns[source] for source in ordered)


def _product(columns: dict[ValueByte, MapColumn], style: Style) -> Product | None:
    """A circuit for the matrix. Failing that, where tables may be fused, tables of it."""
    sources, matrix = _sorted(columns)
    if factoring := joined(matrix, style):
        return Product(sources, factoring)
    if not style.fused or not (product := _tabled(columns, style)):
        return None
    cost = product.factoring.cost + (LOOK_UP_COST + 1) * len(sources)
    return Product(sources, product.factoring._replace(cost=cost))


def _tabled(columns: dict[ValueByte, MapColumn], style: Style) -> Product | None:
    sources, matrix = _sorted(columns)
    tables = [_table_of(source).values for (source,) in sources]
    factoring = fused(matrix, tuple(map(sorted(set(tables)).index, tables)), style)
    return Product(sources, factoring) if factoring else None
