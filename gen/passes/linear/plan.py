"""Plans each linear layer: which bytes share a word, and how each word is made."""

import itertools
from collections import defaultdict
from collections.abc import Iterable, Sequence

from ...ir.builder import bytes_of
from ...ir.nodes import Data, Function, Node, Op
from .affine import ValueByte, cells_of
from .layers import Layer, LinearAnalysis
from .packing import packings
from .style import LANES, LOOSE, BytePlace, Style, natural_place
from .tables import least_rotation
from .terms import LayerPlan, LayerTerms, PackedWord

# In instructions a round: the price of leaving the order of memory, which the block and the keys
# then leave too. For size it is dearer. Both were tuned on the built-in ciphers' setters.
_REORDERING, _COMPACT_REORDERING = 3, 12


class LayerPlanner:
    """Makes `plans` for the layers that are no dearer rebuilt.

    Where nothing decides otherwise, a word holds the bytes of a wider value in this `order`.
    """

    def __init__(
        self, kernel: Function, analysis: LinearAnalysis, style: Style, order: str
    ) -> None:
        self.analysis, self.style, self.order = analysis, style, order
        self.width = LANES if style.words else 1
        self.entering, self.leaving = self.words(kernel.params), self.words(kernel.results)
        self.places: dict[ValueByte, BytePlace] = {}
        self.settle(self.entering)
        self.ranks = self.ranks_in_memory(kernel.params)
        self.tables = [set[Data](), set[Data]()]  # as `tables_of` sorts them
        self.plans: dict[Layer, LayerPlan] = {}
        self.saving = 0.0
        for layer in analysis.layers:
            self.plan(layer)
        if style.compact and style.words:
            self.enter_like_later_rounds()

    @property
    def is_complete(self) -> bool:
        return len(self.plans) == len(self.analysis.layers)

    @property
    def fuses(self) -> bool:
        return any(self.tables)

    def words(self, values: Sequence[Node]) -> list[PackedWord]:
        return self.chunks(bytes_of(values, self.order))

    def chunks(self, cells: Iterable[ValueByte | None]) -> list[PackedWord]:
        return list(itertools.zip_longest(*[iter(cells)] * self.width))

    def settle(self, words: Iterable[PackedWord]) -> None:
        self.places |= _places(words)

    def place(self, cell: ValueByte) -> BytePlace:
        return self.places.get(cell) or natural_place(*cell)

    def ranks_in_memory(self, params: Sequence[Node]) -> dict[ValueByte, int]:
        """Number the indices of each round's look-ups, as those of the first lie in the block."""
        runs, memory = self.analysis.substitutions, bytes_of(params, self.order)
        first = []
        for index in (look_up.args[0] for look_up in runs[0]):
            form = self.analysis.forms.get(index)
            read = form.row(0) if form else [(index, 0)]
            first += [memory.index(cell) for cell in read if cell in memory]
        return {
            (look_up.args[0], 0): first[at] if len(run) == len(first) == len(runs[0]) else at
            for run in runs
            for at, look_up in enumerate(run)
        }

    def plan(self, layer: Layer) -> None:
        terms, wanted = LayerTerms(layer, self.style, self.place), self.wanted(layer)
        found = [
            plan._replace(cost=plan.cost + penalty + self.delivery(plan.words, wanted))
            for words, penalty in self.candidates(layer, terms, wanted).items()
            for plan in terms.plans(words)
        ]
        for plan in sorted(found, key=self.price):
            tables = [old | new for old, new in zip(self.tables, self.tables_of(plan), strict=True)]
            if max(sum(table.size for table in some) for some in tables) <= self.style.table_bytes:
                if (saving := self.author_cost(layer, wanted) - plan.cost) >= 0:
                    self.plans[layer], self.tables = plan, tables
                    self.saving += saving
                    self.settle(plan.words)
                return

    def price(self, plan: LayerPlan) -> float:
        """The plan's cost. After the first fused layer, each new table beyond four adds to it."""
        known = self.tables[1]
        further = len(self.tables_of(plan)[1] - known) - LANES if known else 0
        return plan.cost + max(further, 0)

    def enter_like_later_rounds(self) -> None:
        """Pack the first indices as the second are, so that the first round shares the loop."""
        indices = [{(node.args[0], 0) for node in run} for run in self.analysis.substitutions[:2]]
        layers = [each for cells in indices for each in self.plans if each.rows.keys() == cells]
        if len(layers) == 2:
            first, words = layers[0], self.plans[layers[1]].words
            alike = {self.ranks[cell]: cell for cell in first.rows}
            if alike.keys() == {self.ranks[cell] for cell in layers[1].rows}:
                words = [tuple(cell and alike[self.ranks[cell]] for cell in word) for word in words]
                plans = LayerTerms(first, self.style, self.place).plans(words)
                self.plans[first] = next(plans, self.plans[first])

    def tables_of(self, plan: LayerPlan) -> list[set[Data]]:
        """The tables that are only linear, and those that hold an S-box."""
        found = [set[Data](), set[Data]()]
        for product in (each for each in plan.products if each.factoring.fused):
            for term in product.factoring.terms:
                table, (source, _) = product.table(term), product.sources[term.source][0]
                shared = least_rotation(table)[0] if self.style.free_rotation else table
                found[source.op is Op.LOOKUP].add(shared)
        return found

    def wanted(self, layer: Layer) -> list[PackedWord]:
        """The words in which the outputs are needed. An index is needed alone."""
        words = [word for word in self.leaving if not layer.rows.keys().isdisjoint(word)]
        for node in layer.outputs:
            if len(cells_of(node)) > 1 and self.analysis.readers[node]:
                words += self.words([node])
            elif self.analysis.readers[node] and self.analysis.is_read_whole(node):
                words += self.chunks(cells_of(node))
        return list(dict.fromkeys(words))

    def candidates(
        self, layer: Layer, terms: LayerTerms, wanted: Sequence[PackedWord]
    ) -> dict[tuple[PackedWord, ...], float]:
        """Packings of the outputs, each with its penalty."""
        cells = sorted(layer.rows, key=lambda cell: self.ranks.get(cell, 0))
        if not self.style.words:
            return {tuple(self.chunks(cells)): 0}
        state = {c: self.place(own[0]) for c in cells for own in [terms.own_state(c)] if own}
        needed = _places(wanted)
        found = {words: 0.0 for places in (state, needed) if (words := _packed(cells, places))}
        columns = terms.columns(terms.live, cells)
        penalty = _COMPACT_REORDERING if self.style.compact else _REORDERING
        for number, order in enumerate(packings(tuple(sorted(columns.values())), len(cells))):
            words = tuple(self.chunks(cells[at] for at in order))
            found.setdefault(words, penalty if number else 0)
        if self.style.roomy and not self.style.compact:
            found[tuple((cell,) for cell in cells)] = 0
        return found

    def delivery(self, words: Sequence[PackedWord], wanted: Sequence[PackedWord]) -> float:
        """The cost of the wanted words, and of each index."""
        places = _places(words)
        indices = sum(cell in self.ranks and lane != LOOSE for cell, (_, lane) in places.items())
        return indices + sum(
            self.style.gather_cost([c and places.get(c) for c in w]) for w in wanted
        )

    def author_cost(self, layer: Layer, wanted: Sequence[PackedWord]) -> float:
        """The cost of the layer as it is written, from the words that hold its sources."""
        style = self.style
        total = sum(map(style.author_cost, layer.inner))
        for arg in (arg for node in layer.inner for arg in node.args if arg.op is Op.EARLY):
            total += -(-arg.type.size // self.width)
        for word in (word for source in layer.sources for word in self.words([source])):
            total += style.gather_cost([c and self.places.get(c) for c in word])
        narrow = (w for w in wanted if w[0] and w[0][0].type.size < LANES and all(w))
        return total + sum(style.gather_cost([c and natural_place(*c) for c in w]) for w in narrow)


def _places(words: Iterable[PackedWord]) -> dict[ValueByte, BytePlace]:
    lanes = ((word, lane, cell) for word in words for lane, cell in enumerate(word))
    return {cell: (word, lane if word[1:] else LOOSE) for word, lane, cell in lanes if cell}


def _packed(
    cells: Sequence[ValueByte], places: dict[ValueByte, BytePlace]
) -> tuple[PackedWord, ...] | None:
    """The words that have the cells in these places, if each has one to itself."""
    words: dict[object, list[ValueByte | None]] = defaultdict(lambda: [None] * LANES)
    for cell in cells:
        word, lane = places.get(cell, (None, LOOSE))
        if lane == LOOSE or words[word][lane]:
            return None
        words[word][lane] = cell
    return tuple(map(tuple, words.values()))
