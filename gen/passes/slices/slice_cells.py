"""Rewrites rounds with look-ups so that their state stays in bit slices from end to end."""

from collections.abc import Mapping, Sequence
from itertools import count, islice

from ...ir.builder import Builder, Folding, bytes_of, words_of
from ...ir.nodes import Function, Node, Origin
from ...ir.rewriter import prune
from ..bits.matrix import BitMatrix
from ..bits.shifter import instantiate
from ..bits.synthesize import synthesize
from .network import CellLayer
from .plan import SlicePlan, SourceWord
from .sliced_keys import KeySlicer, keys_before

_LayerSlices = Mapping[CellLayer | None, Sequence[Node]]


def slice_cells(rounds: Function, schedule: Builder, plan: SlicePlan, blocks: int) -> Function:
    """The rounds in bit slices. They take and give the words of each block in turn.

    Lanes beyond the `blocks` stay idle, so that any number of them read the same round keys.
    """
    return _RoundSlicer(Builder(Folding.STRUCTURE, schedule), plan).run(rounds, blocks)


class _RoundSlicer:
    def __init__(self, builder: Builder, plan: SlicePlan) -> None:
        self.builder, self.plan, self.keys = builder, plan, KeySlicer(builder, plan)
        self.steps = count(1)

    def run(self, rounds: Function, blocks: int) -> Function:
        builder, plan = self.builder, self.plan
        held: dict[CellLayer | None, Sequence[Node]] = {None: self.entering(rounds.params, blocks)}
        for layer in plan.network.layers:
            held[layer] = self.layer(layer, held)
        self.begin_step(plan.network.layers[-1].stage + 1, "")
        words, results = self.mapped(*plan.out(), held), list[Node]()
        for lane in range(blocks):
            data = iter(bytes_of(words[lane :: plan.lanes]))
            for type in (result.type for result in rounds.results):
                results += words_of(builder, type, [*islice(data, type.size)], plan.network.order)
        return prune(builder.finish(results))

    def entering(self, params: Sequence[Node], blocks: int) -> list[Node]:
        builder, word = self.builder, self.plan.word
        length = sum(param.type.size for param in params)
        lanes = [
            bytes_of(builder.params_like(params), self.plan.network.order) for _ in range(blocks)
        ]
        lanes += [[None] * length] * (self.plan.lanes - blocks)
        cut = [words_of(builder, word, [*data, *[None] * (-length % word.size)]) for data in lanes]
        return [each for words in zip(*cut, strict=True) for each in words]

    def begin_step(self, stage: int, label: str) -> None:
        self.builder.origin = Origin(label=label, visit=stage, step=next(self.steps))

    def layer(self, layer: CellLayer, held: _LayerSlices) -> list[Node]:
        before = keys_before(self.plan.network, layer)
        self.begin_step(layer.stage, layer.label)
        keyed: _LayerSlices = {
            read: self.keys.added(held[read], read, cells) for read, cells in before.items()
        }
        self.begin_step(layer.stage, layer.label)
        slices = self.mapped(*self.plan.into(layer), {**held, **keyed})
        self.begin_step(layer.stage, layer.label)
        slices = slices if before else self.keys.added(slices, layer, layer.inputs)
        self.begin_step(layer.stage, layer.label)
        return (
            self.plan.circuits[layer.table].apply(self.builder, slices) if layer.table else slices
        )

    def mapped(
        self, matrix: BitMatrix, words: Sequence[SourceWord], held: _LayerSlices
    ) -> list[Node]:
        if not words:
            return [self.builder.const(self.plan.word, 0)] * len(matrix.rows)
        sources = [held[holder][number] for holder, number in words]
        # In a standard order, maps that differ only in naming their results share one loop.
        rows = tuple(sorted(matrix.rows, key=lambda row: [mask or 0 for mask in row]))
        made = instantiate(
            self.builder, synthesize(matrix._replace(rows=rows), self.plan.shifter), sources
        )
        return [made[rows.index(row)] for row in matrix.rows]
