"""Where each bit of a sliced cipher lies, and the matrices that take it there."""

from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from itertools import accumulate

from ...circuits.circuit import GateSet
from ...ir.gf2 import BitForms
from ...ir.nodes import Function, Type, nodes
from ..bits.matrix import BitMatrix, BitRow
from ..bits.shifter import Shifter
from ..bits.synthesize import synthesize
from ..sboxes.circuits import circuit_of
from .network import CellLayer, CellNetwork, Unknown
from .placement import CellPlacer, Placement, entry_orders
from .stages import LookUpStages

SourceWord = tuple[CellLayer | None, int]
"""A slice of a layer or, without one, a word of the blocks: word 0 of each lane, then word 1..."""

_Translation = Callable[[int, int], int]  # from a form and a lane, to a mask in a matrix


def slice_type(stages: LookUpStages, register: Type) -> Type:
    return Type(max(stages.slots, register.bits))


class SlicePlan:
    """The layout of sliced rounds: a word holds one bit of each cell, for `lanes` blocks.

    The blocks' bits of one cell are neighbours, so that rotating the word rotates the cells.
    """

    def __init__(
        self,
        rounds: Function,
        order: str,
        register: Type,
        shifter: Shifter,
        gates: GateSet,
        pending: bool,
    ) -> None:
        stages = LookUpStages(rounds)
        self.circuits = {view.base: circuit_of(view.base, gates) for view in stages.views.values()}
        self.network = CellNetwork(
            rounds, order, stages, lambda table: self.circuits[table].inverted
        )
        self.word, self.shifter = slice_type(stages, register), shifter
        self.lanes = self.word.bits // stages.slots
        self._starts = [0, *accumulate(param.type.bits for param in rounds.params)]
        self._ranks = {layer: rank for rank, layer in enumerate([None, *self.network.layers])}
        self._matrices: dict[CellLayer, tuple[BitMatrix, list[SourceWord]]] = {}
        self.slots: Mapping[CellLayer, Sequence[int]] = {}
        placer = CellPlacer(self.network, pending)
        self.slots = min(map(placer.place, entry_orders(stages.slots)), key=self._price).slots

    def rows(self, layer: CellLayer, cells: Sequence[BitForms], mask: _Translation) -> list[BitRow]:
        """A row for each bit of these cells, which lie as the layer's do."""
        rows: list[list[int | None]] = [[None] * self.word.bits for _ in cells[0]]
        for forms, slot in zip(cells, self.slots[layer], strict=True):
            for row, form in zip(rows, forms, strict=True):
                for lane in range(self.lanes):
                    row[slot * self.lanes + lane] = mask(form, lane)
        return list(map(tuple, rows))

    def into(self, layer: CellLayer) -> tuple[BitMatrix, list[SourceWord]]:
        """The matrix that gives the layer's slices, all but their keys, and the words it reads."""
        if layer not in self._matrices:
            mask, words = self._reading([form for cell in layer.inputs for form in cell])
            rows = tuple(self.rows(layer, layer.inputs, mask))
            self._matrices[layer] = BitMatrix((self.word.mask,) * len(words), rows), words
        return self._matrices[layer]

    def out(self) -> tuple[BitMatrix, list[SourceWord]]:
        """The matrix that gives the words of the resulting blocks, and the words that it reads."""
        forms, width = [form for word in self.network.results for form in word], self.word.bits
        mask, words = self._reading(forms)
        lanes = [[*(mask(f, lane) for f in forms), *[None] * width] for lane in range(self.lanes)]
        rows = [
            tuple(bits[at : at + width]) for at in range(0, len(forms), width) for bits in lanes
        ]
        return BitMatrix((self.word.mask,) * len(words), tuple(rows)), words

    def _price(self, placement: Placement) -> float:
        """The cost of a placement's moves, and of the transpositions at both ends."""
        self.slots = placement.slots
        entry = synthesize(self.into(self.network.layers[0])[0], self.shifter)
        self._matrices.clear()
        return placement.moves + 2 * self.shifter.price(nodes(entry.body))

    def _reading(self, forms: Sequence[int]) -> tuple[_Translation, list[SourceWord]]:
        places = {
            (form, lane): [self._place(bit, lane) for bit in self.network.bits_in(form)]
            for form in forms
            for lane in range(self.lanes)
        }
        read = {word for bits in places.values() for word, _ in bits}
        words = sorted(read, key=lambda word: (self._ranks[word[0]], word[1]))
        starts = {word: at * self.word.bits for at, word in enumerate(words)}
        return lambda form, lane: sum(1 << starts[w] + at for w, at in places[form, lane]), words

    def _place(self, unknown: Unknown, lane: int) -> tuple[SourceWord, int]:
        holder, number, bit = unknown
        if isinstance(holder, CellLayer):
            return (holder, bit), self.slots[holder][number] * self.lanes + lane
        word, at = divmod(self._starts[number] + bit, self.word.bits)
        return (None, word * self.lanes + lane), at


plan_slices = lru_cache(maxsize=2)(SlicePlan)  # the kernels for one block and for many share it
