"""Rebuilds the linear layers of a kernel with S-boxes, in the form that suits the target.

Layers that cancel vanish, and what depends only on the key is split off. The rest becomes a short
circuit on bytes, the same on four bytes in a word, or tables fused with the look-ups before it.
"""

import itertools
from collections import Counter
from collections.abc import Sequence
from functools import cache
from operator import attrgetter
from typing import NamedTuple

from ...ir.builder import Builder, Folding
from ...ir.nodes import BYTE, U32, Data, Function, Node, Op, Origin, Type, nodes, operands
from ...ir.rewriter import Rewriter, prune
from ...ir.semantics import gf_multiply, ror
from .affine import Affine, Layer, Matrix, apply, find_layers, identity
from .field_circuit import FieldMatrix, field_circuit, field_of

_BYTES = U32.size
_serial = attrgetter("serial")


class Style(NamedTuple):
    words: bool = False  # keep four bytes in a word
    fused: bool = False
    free_rotation: bool = False  # so one fused table serves for all its rotations
    doubles: bool = False  # the target has GF_DOUBLE
    spreads: bool = False  # the target has SPREAD
    doubling_table: bool = False


def shape_linear_layers(kernel: Function, schedule: Builder, style: Style) -> Function:
    if not any(node.op is Op.LOOKUP for node in nodes(kernel.body)):
        return kernel
    return _Shaper(Builder(Folding.STRUCTURE, schedule), style, kernel).shape()


class _Split(NamedTuple):
    """A layer's terms: those that one output takes unchanged, and the sources that are mixed."""

    own: list[list[Node]]
    mixed: list[Node]
    matrices: list[list[Matrix]]  # by output, then by mixed source

    @property
    def field(self) -> int | None:
        return field_of(itertools.chain(*self.matrices))

    @property
    def rows(self) -> FieldMatrix:
        return tuple(tuple(matrix[0] for matrix in row) for row in self.matrices)


def _split(forms: Sequence[Affine], type: Type) -> _Split:
    readers = Counter(source for form in forms for source in form.terms)
    own = [
        [s for s, m in form.terms.items() if (readers[s], s.type, m) == (1, type, identity(s))]
        for form in forms
    ]
    mixed = sorted(readers.keys() - {s for sources in own for s in sources}, key=_serial)
    matrices = [[form.terms.get(s) or (0,) * s.type.bits for s in mixed] for form in forms]
    return _Split([sorted(sources, key=_serial) for sources in own], mixed, matrices)


def _doubles_repeatedly(layer: Layer) -> bool:
    split = _split([form.only(early=False) for form in layer.outputs.values()], BYTE)
    in_field = bool(split.mixed) and all(node.type == BYTE for node in split.mixed) and split.field
    return bool(in_field) and max(map(max, split.rows)) > 0b11


@cache
def _circulant_order(rows: FieldMatrix) -> tuple[int, ...] | None:
    """An order of the sources in which each row is the one above it, rotated by one place."""
    if (len(rows), len(rows[0])) != (_BYTES, _BYTES):
        return None
    cells = list(itertools.product(range(_BYTES), repeat=2))
    for order in itertools.permutations(range(_BYTES)):
        if all(rows[r][order[c]] == rows[0][order[c - r]] for r, c in cells):
            return order
    return None


@cache
def _fused(table: Data, matrices: tuple[Matrix, ...], bits: int) -> tuple[int, ...]:
    return tuple(
        sum(apply(matrix, value) << at * bits for at, matrix in enumerate(matrices))
        for value in table.values
    )


class _Shaper(Rewriter):
    """Rebuilds each layer where its last output stood, and makes its look-ups only then."""

    def __init__(self, builder: Builder, style: Style, kernel: Function) -> None:
        super().__init__(builder)
        self.style, self.kernel = style, kernel
        self.layer_of: dict[Node, Layer] = {}
        self.place: dict[Node, int] = {}  # of a byte in its word
        for ends in (kernel.results, kernel.params):
            self.place |= {node: at % _BYTES for at, node in enumerate(ends)}
        self.words: dict[Node, Node] = {}
        self.tables: set[tuple[int, ...]] = set()
        layers = find_layers(kernel)
        if not (style.fused or style.free_rotation) and any(map(_doubles_repeatedly, layers)):
            self.style = style._replace(words=False)  # each doubling would bring rotations
        for layer in self.in_fours(layers) if self.style.words else layers:
            if self.is_worth_rebuilding(layer):
                self.layer_of |= dict.fromkeys(layer.outputs, layer)

    def in_fours(self, layers: Sequence[Layer]) -> list[Layer]:
        """Join the layers of lone bytes next to the block's own, as those lie in memory."""
        results, params = (
            {node: (id(ends), at // _BYTES) for at, node in enumerate(ends)}
            for ends in (self.kernel.results, self.kernel.params)
        )
        read = set(operands(self.kernel.body))
        groups: dict[object, list[Layer]] = {}
        for layer in layers:
            (node, form), *others = layer.outputs.items()
            live, key = list(form.only(early=False).terms), object()
            if not others and node.type == BYTE and len(live) == 1:
                key = params.get(live[0]) or (node not in read and results.get(node)) or key
            groups.setdefault(key, []).append(layer)
        joined = []
        for group in groups.values():
            outputs = {node: form for layer in group for node, form in layer.outputs.items()}
            inner = {node for layer in group for node in layer.inner}
            apart = outputs.keys().isdisjoint(s for form in outputs.values() for s in form.terms)
            joined += [Layer(outputs, inner)] if len(group) == _BYTES and apart else group
        return joined

    def is_worth_rebuilding(self, layer: Layer) -> bool:
        type, gates = next(iter(layer.outputs)).type, 0
        for early in (True, False):
            split = _split([form.only(early=early) for form in layer.outputs.values()], type)
            gates = sum(map(len, split.own)) - len(split.own)
            if self.fuses(split):
                return type == BYTE or len(layer.outputs) == 1
            if split.mixed:
                circuit = type == BYTE and split.field is not None and field_circuit(split.rows)
                if not circuit:
                    return False
                gates += len(circuit.gates) + len(split.own)
        return gates < len(layer.inner)

    def fuses(self, split: _Split) -> bool:
        return self.style.fused and {source.op for source in split.mixed} == {Op.LOOKUP}

    def shape(self) -> Function:
        self.images = {p: self.builder.param(p.type, p.taint) for p in self.kernel.params}
        self.enter_as_words()
        layers = {id(layer): layer for layer in self.layer_of.values()}.values()
        forms = [form for layer in layers for form in layer.outputs.values()]
        waiting = {node for layer in layers for node in layer.inner}
        waiting |= {source for form in forms for source in form.terms if source.op is Op.LOOKUP}
        for node in nodes(self.kernel.body):
            self.builder.origin = node.origin
            if node in self.layer_of and node is max(self.layer_of[node].outputs, key=_serial):
                self.rebuild(self.layer_of[node])
            elif node not in waiting:
                self.image(node)
        self.builder.origin = Origin()
        return prune(self.builder.finish([self.image(node) for node in self.kernel.results]))

    def enter_as_words(self) -> None:
        """Start from words, so that the first round looks like the rest and shares their loop."""
        indices = {n.args[0] for n in nodes(self.kernel.body) if n.op is Op.LOOKUP}
        params = self.kernel.params if self.style.words else []
        for four in (params[at : at + _BYTES] for at in range(0, len(params) - 3, _BYTES)):
            if four[0].type == BYTE and indices.issuperset(four):
                joined = self.join([self.images.pop(param) for param in four])
                # The XOR keeps the bytes from being traced back, and later folds away.
                self.words |= dict.fromkeys(four, self.builder.binary(Op.XOR, joined, 0))

    def translate(self, node: Node) -> Node:
        if node in self.layer_of:
            self.rebuild(self.layer_of[node])
        if node not in self.words:
            return self.images.get(node) or super().translate(node)
        return self.builder.shuffle(BYTE, [(self.words[node], self.place[node])])

    def rebuild(self, layer: Layer) -> None:
        first = next(iter(layer.outputs))
        if first in self.words or first in self.images:
            return
        whole = _split(list(layer.outputs.values()), first.type)
        in_words = self.style.words and first.type == BYTE
        if not in_words or (len(layer.outputs) != _BYTES and not self.style.fused):
            made = self.separately(list(layer.outputs.values()), first.type)
            self.images.update(zip(layer.outputs, made, strict=True))
            return
        known = {
            node: min((self.place[n] for n in (node, *own) if n in self.place), default=0)
            for node, own in zip(layer.outputs, whole.own, strict=True)
        }
        ordered = self.best_order(layer, sorted(known, key=known.__getitem__), any(known.values()))
        for start in range(0, len(ordered), _BYTES):
            some = ordered[start : start + _BYTES]
            self.words |= dict.fromkeys(some, self.together([layer.outputs[n] for n in some]))
            self.place |= {node: at for at, node in enumerate(some)}

    def best_order(self, layer: Layer, outputs: list[Node], fixed: bool) -> Sequence[Node]:
        if not fixed and len(outputs) == _BYTES:
            for rest in itertools.permutations(outputs[1:]):
                forms = [layer.outputs[node].only(early=False) for node in (outputs[0], *rest)]
                if _circulant_order(_split(forms, BYTE).rows):
                    return outputs[0], *rest
        return outputs

    def separately(self, forms: Sequence[Affine], type: Type) -> list[Node]:
        totals: list[list[Node]] = [[] for _ in forms]
        for early in (False, True):
            split = _split([form.only(early=early) for form in forms], type)
            if self.fuses(split):
                mixed = [self.look_ups(split, type, type.bits)]
            else:
                mixed = [[node] for node in self.circuit(split)] or [[] for _ in forms]
            for total, form, own, some in zip(totals, forms, split.own, mixed, strict=True):
                terms = [*some, *map(self.image, own)]
                if early and (form.constant or not terms):
                    terms.append(self.builder.const(type, form.constant))
                total += [self.builder.xor_all(terms)] if terms else []
        return [self.builder.xor_all(total) for total in totals]

    def together(self, forms: Sequence[Affine]) -> Node:
        builder = self.builder
        constant = sum(form.constant << 8 * at for at, form in enumerate(forms))
        terms: dict[bool, list[Node]] = {True: [builder.const(U32, constant)], False: []}
        for early in (True, False):
            split = _split([form.only(early=early) for form in forms], BYTE)
            if self.fuses(split):
                terms[early] += self.look_ups(split, U32, BYTE.bits)
            elif split.mixed and (order := _circulant_order(split.rows)):
                terms[early].append(self.circulant(split, order))
            elif split.mixed:
                terms[early].append(self.join(self.circuit(split)))
            for column in itertools.zip_longest(*split.own):
                terms[early].append(self.join([node and self.image(node) for node in column]))
        # With the key first, its load joins those of the tables, and absorbs their rotation.
        return builder.xor_all([builder.xor_all(terms[True]), *terms[False]])

    def join(self, parts: Sequence[Node | None]) -> Node:
        padded = [*parts, *[None] * (_BYTES - len(parts))]
        return self.builder.shuffle(U32, [(part, 0) if part else None for part in padded])

    def look_ups(self, split: _Split, type: Type, bits: int) -> list[Node]:
        indices = [self.image(source.args[0]) for source in split.mixed]
        offsets = range(0, type.bits, 8) if self.style.free_rotation and type == U32 else ()
        found = []
        for at, (source, index) in enumerate(zip(split.mixed, indices, strict=True)):
            values, offset = _fused(source.table, tuple(row[at] for row in split.matrices), bits), 0
            for each in offsets:
                if (rotated := _rotated(values, each)) in self.tables:
                    values, offset = rotated, -each
                    break
            self.tables.add(values)
            entry = self.builder.make(Op.LOOKUP, type, [index], Data(type.bits, values))
            found.append((entry, offset))
        return [self.builder.ror(*pair) for pair in found]

    def circuit(self, split: _Split) -> list[Node]:
        if not split.mixed:
            return []
        circuit, polynomial = field_circuit(split.rows), split.field
        assert circuit and polynomial is not None
        wires = {1 << at: self.image(source) for at, source in enumerate(split.mixed)}
        wires[0] = self.builder.const(BYTE, 0)
        for wire, inputs in circuit.gates.items():
            a, *b = (wires[each] for each in inputs)
            wires[wire] = self.builder.xor_all([a, *b]) if b else self.double(a, polynomial)
        return [wires[wire] for wire in circuit.outputs]

    def circulant(self, split: _Split, order: Sequence[int]) -> Node:
        """Multiply by Horner's rule. Neighbouring coefficients share one XOR of bytes."""
        builder, polynomial = self.builder, split.field
        assert polynomial is not None
        word = self.join([self.image(split.mixed[at]) for at in order])
        pairs = builder.binary(Op.XOR, word, builder.ror(word, 8))
        row, total = [split.rows[0][at] for at in order], list[Node]()
        for power in reversed(range(max(row).bit_length())):
            terms = [self.double(each, polynomial) for each in total]
            wanted = {at for at, coefficient in enumerate(row) if coefficient >> power & 1}
            for at in range(_BYTES):
                if (both := {at, (at + 1) % _BYTES}) <= wanted:
                    wanted -= both
                    terms.append(builder.ror(pairs, 8 * at))
            total = [builder.xor_all(terms + [builder.ror(word, 8 * at) for at in sorted(wanted)])]
        return total[0]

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


@cache
def _rotated(values: tuple[int, ...], amount: int) -> tuple[int, ...]:
    return tuple(ror(value, amount) for value in values)
