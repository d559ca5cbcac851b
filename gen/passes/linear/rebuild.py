"""Writes a kernel anew, with its linear layers as they were planned."""

import itertools
from collections.abc import Iterator, Sequence

from ...circuits.vectors import combination
from ...ir.builder import Builder, ByteRef
from ...ir.gf2 import is_linear
from ...ir.nodes import BYTE, KNOWN_EARLY, U32, Data, Function, Node, Op, Origin, Type, nodes
from ...ir.rewriter import Rewriter, prune
from ...ir.semantics import gf_multiply
from .affine import ValueByte, matrix_of
from .gates import ROTATIONS, SWAPS
from .layers import Layer
from .mixing import Contribution, Part
from .plan import LayerPlanner
from .tables import least_rotation
from .terms import LayerPlan, PackedWord, Product

_MOST_AT_ONCE = 4  # look-ups; each holds a register for its entry, and may for its table

EntrySums = dict[tuple[Contribution, ...], list[Node]]
"""For each input of a circuit, the entries of tables whose XOR it is."""


class LayerWriter(Rewriter):
    """Writes each layer where its last output stood, and makes its look-ups only then."""

    def __init__(self, builder: Builder, planner: LayerPlanner) -> None:
        super().__init__(builder)
        self.planner, self.style = planner, planner.style
        self.layer_of = {node: layer for layer in planner.plans for node in layer.outputs}
        self.unwritten = dict(planner.plans)
        self.homes: dict[
            ValueByte, ValueByte
        ] = {}  # the byte of a new word that holds each old one
        self.first_rotations: dict[Data, tuple[Data, int]] = {}

    def run(self, function: Function) -> Function:
        builder = self.builder
        self.images = dict(zip(function.params, builder.params_like(function.params), strict=True))
        if self.style.words:
            for word in self.planner.entering:
                # The XOR keeps the bytes from being traced back, so that the first round looks like
                # the rest and shares their loop. It later folds away.
                self.settle(word, builder.binary(Op.XOR, self.join(word), 0))
            self.images = {}
        waiting = {node for layer in self.unwritten for node in layer.inner}
        waiting |= {s for layer in self.unwritten for s in layer.sources if s.op is Op.LOOKUP}
        last = {next(reversed(layer.outputs)): layer for layer in self.unwritten}
        for node in nodes(function.body):
            builder.origin = node.origin
            if node in last:
                self.write(last[node])
            elif node not in waiting:
                self.image(node)
        builder.origin = Origin()
        return prune(builder.finish([self.image(node) for node in function.results]))

    def translate(self, node: Node) -> Node:
        builder = self.builder
        if node.op is Op.CONST:  # as a source, it claimed the bits of any round's constant
            return builder.const(node.type, node.value)
        if node in self.layer_of or node.op is Op.PARAM:
            made = builder.shuffle(
                node.type, [self.byte((node, at)) for at in range(node.type.size)]
            )
            return builder.binary(Op.AND, made, node.ones) if made.ones & ~node.ones else made
        if node.op is Op.LOOKUP and is_linear(node) and node.args[0].op is Op.LOOKUP:
            inner = node.args[0]  # one table serves for the two
            entries = Data(node.type.bits, tuple(node.table.values[v] for v in inner.table.values))
            return builder.make(Op.LOOKUP, node.type, [self.image(inner.args[0])], entries)
        return super().translate(node)

    def byte(self, cell: ValueByte | None) -> ByteRef:
        if cell and cell[0] in self.layer_of:
            self.write(self.layer_of[cell[0]])
            return self.homes.get(cell)
        return cell and (self.homes.get(cell) or (self.image(cell[0]), cell[1]))

    def join(self, cells: Sequence[ValueByte | None]) -> Node:
        return self.builder.shuffle(Type(8 * len(cells)), [self.byte(cell) for cell in cells])

    def settle(self, word: PackedWord, value: Node) -> None:
        self.homes |= {cell: (value, lane) for lane, cell in enumerate(word) if cell}

    def write(self, layer: Layer) -> None:
        if not (plan := self.unwritten.pop(layer, None)):
            return
        builder, outer = self.builder, self.builder.origin
        for source in layer.sources:
            read = source.args[0] if source.op is Op.LOOKUP else source
            if read in self.layer_of:
                self.write(self.layer_of[read])
        builder.origin = layer.origin
        shares = [self.shares(product, plan) for product in plan.products]
        for word, own, *mixed in zip(plan.words, plan.own, *shares, strict=True):
            terms = [*itertools.chain(*mixed), *map(self.join, own)]
            self.settle(word, self.total([*terms, *self.offset(layer, plan, word)]))
        builder.origin = outer

    def total(self, terms: Sequence[Node]) -> Node:
        early = [term for term in terms if term.op in KNOWN_EARLY]
        live = [term for term in terms if term.op not in KNOWN_EARLY]
        keys = [self.builder.xor_all(early)] if early else []
        if self.style.fused and len(live) > 1:
            # With the key first, its load joins those of the tables, and absorbs their rotation.
            return self.builder.xor_all([*keys, *live])
        return self.builder.xor_all([*live, *keys])

    def offset(self, layer: Layer, plan: LayerPlan, word: PackedWord) -> list[Node]:
        """The constant to add to a word, if it has one in any round."""
        value, is_added = 0, False
        for lane, cell in enumerate(word):
            if cell:
                row, byte = layer.rows[cell], layer.outputs[cell[0]].constant >> 8 * cell[1] & 255
                for source, at in (each for each in row if each in plan.constants):
                    byte ^= combination(matrix_of(row[source, at]), source.value >> 8 * at & 255)
                    is_added = True
                value |= byte << 8 * lane
        is_all = not any(layer.rows[cell] for cell in word if cell)
        return [self.builder.const(Type(8 * len(word)), value)] * (is_added or is_all or value > 0)

    def shares(self, product: Product, plan: LayerPlan) -> Iterator[list[Node]]:
        """The terms that a product gives each word. Each part is written when first needed."""
        count = len(plan.words[0]) // product.factoring.width
        part_of = {output: part for part in product.factoring.parts for output in part.outputs}
        made: dict[int, list[Node]] = {}
        # An index that serves several words is finished with at once, to free its register.
        shares_indices = len(product.factoring.terms) > len(product.sources)
        every = [terms for part in product.factoring.parts for terms in part.inputs]
        ready = self.look_up(product, every) if shares_indices else {}
        for start in range(0, count * len(plan.words), count):
            outputs = range(start, start + count)
            for output in outputs:
                if output in part_of and output not in made:
                    made |= self.part(product, part_of[output], ready)
            lanes = [made.get(output, []) for output in outputs]
            if count == 1:
                yield lanes[0]
            elif any(lanes):
                yield [
                    self.builder.shuffle(U32, [(each[0], 0) if each else None for each in lanes])
                ]
            else:
                yield []

    def part(self, product: Product, part: Part, ready: EntrySums) -> dict[int, list[Node]]:
        """The terms of each of the part's outputs."""
        builder, factoring = self.builder, product.factoring
        circuit = factoring.circuit(part)
        assert circuit
        if circuit.outputs == (1,) and factoring.fused:
            return {part.outputs[0]: self.input(product, part.inputs[0], ready)}
        wires = {
            1 << at * len(factoring.moves): builder.xor_all(self.input(product, terms, ready))
            for at, terms in enumerate(part.inputs)
        }
        for wire, (operands, move) in circuit.gates.items():
            a, *b = (wires[each] for each in operands)
            if move:
                wires[wire] = self.move(a, factoring.moves[move])
            else:
                wires[wire] = (
                    builder.xor_all([a, *b]) if b else self.double(a, factoring.polynomial)
                )
        return {at: [wires[wire]] for at, wire in zip(part.outputs, circuit.outputs, strict=True)}

    def input(
        self, product: Product, terms: Sequence[Contribution], ready: EntrySums
    ) -> list[Node]:
        """The values whose XOR is one input of a circuit."""
        if product.factoring.fused:
            return ready.get(tuple(terms)) or self.look_up(product, [terms])[tuple(terms)]
        sources = [product.sources[term.source] for term in terms]
        return [self.total([self.join(word) for word in itertools.zip_longest(*sources)])]

    def look_up(self, product: Product, inputs: Sequence[Sequence[Contribution]]) -> EntrySums:
        """Make these inputs together, source by source."""
        builder = self.builder
        sums: EntrySums = {tuple(terms): [] for terms in inputs}
        steps = sorted((term, terms) for terms in sums for term in terms)
        for start in range(0, len(steps), _MOST_AT_ONCE):
            for entries in filter(None, sums.values()):
                entries[:] = [builder.xor_all(entries)]
            some = steps[start : start + _MOST_AT_ONCE]
            indices = [self.index(product.sources[term.source][0]) for term, _ in some]
            found = []
            for index, (term, terms) in zip(indices, some, strict=True):
                table, amount = self.shared(product.table(term))
                found.append((terms, builder.make(Op.LOOKUP, U32, [index], table), amount))
            for terms, entry, amount in found:
                sums[terms].append(builder.ror(entry, amount))
        return sums

    def index(self, source: ValueByte) -> Node:
        return self.image(source[0].args[0]) if source[0].op is Op.LOOKUP else self.join([source])

    def shared(self, table: Data) -> tuple[Data, int]:
        """The table to use for this one, and how far right to rotate its entries."""
        if not self.style.free_rotation:
            return table, 0
        least, amount = least_rotation(table)
        first, first_amount = self.first_rotations.setdefault(least, (table, amount))
        return first, first_amount - amount

    def move(self, word: Node, lanes: tuple[int, ...]) -> Node:
        builder = self.builder
        if lanes in ROTATIONS:
            return builder.ror(word, 8 * lanes[0])
        if lanes == SWAPS[1] and not self.style.free_rotation:
            even = builder.binary(Op.AND, word, 0x00FF00FF)
            odd = builder.binary(Op.XOR, word, even)
            return builder.binary(
                Op.OR, builder.unary(Op.SHL, even, 8), builder.unary(Op.SHR, odd, 8)
            )
        return builder.shuffle(U32, [(word, lane) for lane in lanes])

    def double(self, value: Node, polynomial: int) -> Node:
        """Multiply each byte of `value` by x."""
        builder, each = self.builder, Type(8, value.type.size).splat
        if self.style.doubling_table:
            table = Data(8, tuple(gf_multiply(byte, 2, polynomial) for byte in range(256)))
            return builder.unary(Op.LOOKUP, value, table)
        if self.style.doubles:
            return builder.unary(Op.GF_DOUBLE, value, polynomial)
        if value.type == BYTE and self.style.spreads:
            reduction = builder.binary(Op.AND, builder.unary(Op.SPREAD, value, 7), polynomial)
            return builder.binary(Op.XOR, builder.unary(Op.SHL, value, 1), reduction)
        tops = builder.binary(Op.AND, value, each(0x80))
        above = builder.unary(Op.SHL, tops, polynomial >> 7)
        spread = builder.binary(Op.SUB, above, builder.unary(Op.SHR, tops, 7))
        shifted = builder.unary(Op.SHL, builder.binary(Op.XOR, value, tops), 1)
        return builder.binary(Op.XOR, builder.binary(Op.AND, spread, each(polynomial)), shifted)
