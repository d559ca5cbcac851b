"""Multiplies in a binary field with products of integers, whose bits are spaced apart.

A word is cut into pieces, each of every third or fourth bit. In the product of two pieces, carries
stay in the gaps, and the bits between the gaps are those of the product without carries.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import reduce

from ..constructions.fields import BinaryField
from ..ir.builder import Builder, part_of
from ..ir.nodes import U32, U64, Access, Node, Op, Relation, Type
from ..program.workspace import Area, Held, Workspace
from ..target.features import Products
from .binary_plain import PlainBinaryForm
from .karatsuba import factors_of, product_count, recombined
from .polynomial_words import PolynomialWords

_HALF = Type(16)
_MOST_UNROLLED = 9  # products of words: those of 128 bits, in about 2 KB


class SpacedForm(PlainBinaryForm):
    """A prepared multiplier has the pieces of each of its Karatsuba factors.

    With no long multiplication, a product of words is made from three products of their halves.
    """

    def __init__(self, field: BinaryField, products: Products, compact: bool) -> None:
        super().__init__(field)
        long_products = products.whole == U32.bits
        # No more bits of a digit's piece can meet in a column than its gap can count.
        self.digit, self.spacing = (U32, 4) if long_products else (_HALF, 3)
        self.accumulates = products.adds_two  # so adding one product to another costs nothing
        count = product_count(field.size // U32.size)
        self.record = (1 if long_products else 3) * self.spacing * self.digit.size
        self.prepared_size = count * self.record
        self.unrolls = long_products and count <= _MOST_UNROLLED and not compact

    def prepare(self, space: Workspace, multiplier: Held) -> Held:
        return self.expanded(space, multiplier, self._expand)

    def _expand(self, space: Workspace, out: Area, multiplier: Held) -> None:
        routine, words = space.program, PolynomialWords(space, self.field)

        def store_pieces(factor: Node, record: Node) -> list[Node]:
            digits = self._digits(routine.builder, factor)
            pieces = [piece for digit in digits for piece in self._pieces(routine.builder, digit)]
            for at, piece in enumerate(pieces):
                cut = part_of(routine.builder, piece, self.digit)
                routine.store(record, at * self.digit.size, cut, space.habits.is_native)
            return []

        polynomial = words.read(multiplier)
        if words.is_reflected:  # read from its top bit, a product of words comes out times x
            polynomial = words.halved(polynomial)
        self._in_a_loop(space, factors_of(words, polynomial), out, store_pieces)

    def multiply(self, space: Workspace, element: Area, addend: Area, prepared: Area) -> None:
        words = PolynomialWords(space, self.field)

        def product(factor: Node, record: Node, start: int = 0) -> list[Node]:
            halves = self._word_product(space, factor, record, start)
            return halves[::-1] if words.is_reflected else halves

        total = space.bitwise(Op.XOR, element.cells(), addend.cells())
        factors = factors_of(words, words.read(total))
        products: Iterator[list[Node]]
        if self.unrolls:
            starts = enumerate(factors)
            products = (product(each, prepared.address, at * self.record) for at, each in starts)
        else:
            products = self._in_a_loop(space, factors, prepared, product)
        result = words.reduced(recombined(words, products, words.count))
        space.store(element.cells(), words.string(result))

    def _in_a_loop(
        self,
        space: Workspace,
        factors: Sequence[Node],
        records: Area,
        work: Callable[[Node, Node], list[Node]],
    ) -> Iterator[list[Node]]:
        """Work on each factor and its record. Up to two words of each result stay in memory."""
        routine, native, pitch = space.program, space.habits.is_native, 2 * U32.size
        buffer = routine.buffer("factors", pitch * len(factors))
        for at, factor in enumerate(factors):
            routine.store(buffer, at * pitch, factor, native)
        slot, record = routine.var(buffer), routine.var(records.address)
        end = routine.compute(Op.ADD, buffer, pitch * len(factors))
        with routine.repeat_while((slot, Relation.NE, end), slot, record):
            for at, word in enumerate(work(routine.load(U32, slot, 0, native), record.node)):
                routine.store(slot, at * U32.size, word, native)
            routine.add(slot, pitch)
            routine.add(record, self.record)
        return (
            [routine.load(U32, buffer, start + at, native) for at in (0, U32.size)]
            for start in range(0, pitch * len(factors), pitch)
        )

    def _digits(self, builder: Builder, word: Node) -> list[Node]:
        if self.digit == U32:
            return [word]
        low, high = (
            builder.binary(Op.AND, word, _HALF.mask),
            builder.unary(Op.SHR, word, _HALF.bits),
        )
        return [low, high, builder.binary(Op.XOR, low, high)]

    def _mask(self, first: int) -> int:
        return sum(1 << place for place in range(first, U32.bits, self.spacing))

    def _pieces(self, builder: Builder, digit: Node) -> list[Node]:
        return [builder.binary(Op.AND, digit, self._mask(first)) for first in range(self.spacing)]

    def _word_product(self, space: Workspace, word: Node, record: Node, start: int) -> list[Node]:
        """The low and the high bits of the product, without carries, of a word and a record."""
        routine, builder, size = space.program, space.program.builder, self.digit.size
        access = Access(size, stable=True, native=space.habits.is_native)
        products = []
        for number, digit in enumerate(self._digits(builder, word)):
            first = start + number * self.spacing * size
            places = range(first, first + self.spacing * size, size)
            stored = [builder.load(U32, record, routine.node(at), access) for at in places]
            products.append(self._digit_product(builder, self._pieces(builder, digit), stored))
        if self.digit == U32:
            return products[0]
        (low,), (high,), (mixed,) = products
        middle = builder.xor_all([mixed, low, high])
        return [
            builder.binary(Op.XOR, low, builder.unary(Op.SHL, middle, _HALF.bits)),
            builder.binary(Op.XOR, high, builder.unary(Op.SHR, middle, _HALF.bits)),
        ]

    def _digit_product(self, builder: Builder, a: Sequence[Node], b: Sequence[Node]) -> list[Node]:
        """The words of the product of two digits, given their pieces."""

        def joined(x: list[Node], y: list[Node]) -> list[Node]:
            return [builder.binary(Op.XOR, *pair) for pair in zip(x, y, strict=True)]

        def integer_sum(pairs: Sequence[tuple[int, int]]) -> list[Node]:
            op, type = (Op.WIDE_MUL, U64) if self.digit == U32 else (Op.MUL, U32)
            terms = [builder.make(op, type, (a[i], b[j])) for i, j in pairs]
            total = reduce(lambda x, y: builder.binary(Op.ADD, x, y), terms)
            return [part_of(builder, total, U32, at) for at in range(0, type.size, U32.size)]

        def piece(first: int) -> list[Node]:
            total = reduce(joined, map(integer_sum, self._sums(first)))
            return [builder.binary(Op.AND, word, self._mask(first)) for word in total]

        return reduce(joined, map(piece, range(self.spacing)))

    def _sums(self, first: int) -> list[list[tuple[int, int]]]:
        """The pairs of pieces whose products have that piece, in groups that may be added."""
        groups: list[list[tuple[int, int]]] = []
        for i in range(self.spacing):
            pair = i, (first - i) % self.spacing
            roomy = (each for each in groups if self.accumulates and self._fits([*each, pair]))
            if group := next(roomy, None):
                group.append(pair)
            else:
                groups.append([pair])
        return groups

    def _fits(self, pairs: Sequence[tuple[int, int]]) -> bool:
        """Whether no column of the sum of these products can carry across a gap."""
        places = [range(first, self.digit.bits, self.spacing) for first in range(self.spacing)]
        columns = [x + y for i, j in pairs for x in places[i] for y in places[j]]
        return max(map(columns.count, columns)) < 1 << self.spacing
