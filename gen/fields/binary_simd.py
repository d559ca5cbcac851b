"""Multiplies in a binary field with SIMD products of bytes, which have no carries."""

from collections.abc import Sequence
from functools import reduce

from ..constructions.fields import BinaryField
from ..ir.nodes import BYTE, Access, Across, Node, Op, Relation
from ..ir.simd import SIMD_BYTES, simd_type
from ..ir.simd_builder import NO_BYTE, SimdBuilder
from ..program.program import Var
from ..program.workspace import Area, Held, Workspace
from ..target.features import SimdUnit
from .binary_plain import PlainBinaryForm
from .polynomial_words import PolynomialWords

_PRODUCTS = SIMD_BYTES // 2  # of one instruction, each in a lane of 16 bits
_WORKING_REGISTERS = 10


class ByteRowForm(PlainBinaryForm):
    """A prepared multiplier has a row for each byte of an element: its multiple for that place.

    The product is the sum of each byte times its row, so only one byte is left to reduce. An
    element must fit in a register.
    """

    inlines_in_loops = True

    def __init__(self, field: BinaryField, unit: SimdUnit) -> None:
        super().__init__(field)
        self.keeps_rows = field.size + _WORKING_REGISTERS <= unit.registers  # throughout a loop
        self.prepared_size = field.size * SIMD_BYTES
        self.places = range(field.size)[:: -1 if field.order == "big" else 1]  # by rising power

    def prepare(self, space: Workspace, multiplier: Held) -> Held:
        return self.expanded(space, multiplier, self._expand)

    def _expand(self, space: Workspace, out: Area, multiplier: Held) -> None:
        routine, words = space.program, PolynomialWords(space, self.field)
        multiple = [Var(word) for word in words.read(multiplier)]
        row, left = routine.var(out.address), routine.var(self.field.size, BYTE)
        with routine.repeat_while((left, Relation.NE, 0), row, left, *multiple):
            nodes = [word.node for word in multiple]
            space.store(Area(row.node, SIMD_BYTES).cells(), _filled(words.string(nodes)))
            for variable, word in zip(
                multiple, words.reduced(words.shifted(nodes, 8)), strict=True
            ):
                variable.node = word
            routine.add(row, SIMD_BYTES)
            routine.subtract(left, 1)

    def multiply(self, space: Workspace, element: Area, addend: Area, prepared: Area) -> None:
        routine, size, type = space.program, self.field.size, simd_type(8)
        simd = SimdBuilder(routine.builder, routine.setting.address, routine.setting.size)
        strings = (space.gathered(_filled(each.cells()), False) for each in (element, addend))
        total = _sum(simd, [routine.load(type, space.address(each), 0) for each in strings])
        access = Access(SIMD_BYTES, stable=prepared.is_stable and self.keeps_rows)
        halves: list[Node] = []
        for power, place in enumerate(self.places):
            start = routine.node(power * SIMD_BYTES)
            row = routine.builder.load(type, prepared.address, start, access)
            byte = simd.make(Across.REPEAT, 8, [total], place)
            terms = [_products(simd, byte, row, half) for half in range(-(-size // _PRODUCTS))]
            halves = [_sum(simd, pair) for pair in zip(halves, terms, strict=False)] or terms
        result = element.cells() if size == SIMD_BYTES else space.fresh(SIMD_BYTES)
        routine.store(space.address(result), 0, self._narrowed(simd, halves))
        space.store(element.cells(), result[:size])

    def _narrowed(self, simd: SimdBuilder, sums: Sequence[Node]) -> Node:
        """Add the upper byte of each lane to the next place, and reduce that of the last lane."""
        field, (lowest, *_, highest) = self.field, self.places
        is_reflected = field.order == "reflected"

        def in_order(lanes: Node) -> Node:
            """A product has 15 bits, so a reflected one starts a bit short of its lane's top."""
            return simd.make(Op.SHL, 16, [lanes], 1) if is_reflected else lanes

        halves, upper = list(map(in_order, sums)), 0 if is_reflected else 1
        last = 2 * (highest % _PRODUCTS) + upper
        overflow = simd.make(Across.REPEAT, 8, [halves[highest // _PRODUCTS]], last)
        low_terms, half = simd.constant(field._string(field.low_terms)), lowest // _PRODUCTS
        halves[half] = _sum(
            simd, [halves[half], in_order(_products(simd, overflow, low_terms, half))]
        )
        parts = simd.pair(Across.UNZIP, 8, halves[0], halves[-1])
        below = dict(zip(self.places[1:], self.places, strict=False))
        sources = simd.constant(bytes(below.get(place, NO_BYTE) for place in range(field.size)))
        return _sum(simd, [parts[1 - upper], simd.make(Across.PERMUTE, 8, [sources, parts[upper]])])


def _filled(string: Held) -> Held:
    return [*string, *[0] * (SIMD_BYTES - len(string))]


def _sum(simd: SimdBuilder, terms: Sequence[Node]) -> Node:
    return reduce(lambda a, b: simd.make(Op.XOR, 8, [a, b]), terms)


def _products(simd: SimdBuilder, a: Node, b: Node, half: int) -> Node:
    return simd.make(Across.HIGH_PRODUCTS if half else Across.LOW_PRODUCTS, 16, [a, b])
