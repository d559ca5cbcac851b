"""Multiplies in a binary field with masked XORs. It needs no multiplication, and little code."""

from collections.abc import Sequence

from ..constructions.fields import BinaryField
from ..ir.builder import bytes_of, part_of, words_of
from ..ir.nodes import BYTE, U32, Node, Op, Relation, Type
from ..program.program import Program, Var
from ..program.workspace import Area, Held, Workspace, in_values
from ..target.features import Features
from .binary_plain import PlainBinaryForm
from .polynomial_words import PolynomialWords

_LONGEST_CHAIN = 16  # bytes that one chain of carries may shift, all of them in registers


class CombForm(PlainBinaryForm):
    """Horner's rule on the bits of the sum, with the product in registers.

    For speed, the sum is cut into a span for each tooth of the comb. Each has its own multiple of
    the multiplier, so one doubling of the product serves a bit of every span.
    """

    def __init__(self, field: BinaryField, features: Features, compact: bool) -> None:
        super().__init__(field)
        self.register = features.register
        in_bytes = self.register == BYTE
        self.word = Type(field.bits) if in_bytes and field.size <= _LONGEST_CHAIN else U32
        self.unrolls = not (compact or in_bytes)
        self.teeth = field.size // U32.size if self.unrolls else 1
        self.span, self.prepared_size = field.size // self.teeth, field.size * self.teeth
        # Where `loops_over_bytes`, reversing the bytes of a word takes a dozen instructions.
        self.reverses_by_loop = compact and features.loops_over_bytes and field.order != "little"

    def prepare(self, space: Workspace, multiplier: Held) -> Held:
        return self.expanded(space, multiplier, self._expand) if self.teeth > 1 else multiplier

    def _expand(self, space: Workspace, out: Area, multiplier: Held) -> None:
        words = PolynomialWords(space, self.field, self.word)
        multiple = words.read(multiplier)
        for tooth in range(self.teeth):
            space.store(
                out.cells(tooth * self.field.size, self.field.size), in_values(bytes_of(multiple))
            )
            multiple = words.reduced(words.shifted(multiple, 8 * self.span))

    def multiply(self, space: Workspace, element: Area, addend: Area, prepared: Area) -> None:
        words = PolynomialWords(space, self.field, self.word)
        if self.teeth > 1:
            stored = words_of(words.builder, self.word, space.registers(prepared.cells()))
            multiples = [stored[at : at + words.count] for at in range(0, len(stored), words.count)]
            space.store(element.cells(), self._product(words, (element, addend), multiples))
        elif self.reverses_by_loop:
            backwards = Area(space.address(space.fresh(self.field.size)), self.field.size)
            _reverse(space.program, backwards, prepared)
            multiplier = words.read(in_values(space.registers(backwards.cells()))[::-1])
            space.store(
                backwards.cells(), self._product(words, (element, addend), [multiplier])[::-1]
            )
            _reverse(space.program, element, backwards)
        else:
            multiplier = words.read(prepared.cells())
            space.store(element.cells(), self._product(words, (element, addend), [multiplier]))

    def _product(
        self, words: PolynomialWords, terms: Sequence[Area], multiples: Sequence[Sequence[Node]]
    ) -> Held:
        """Go through the bytes of each span of the sum, from the highest powers of x."""
        routine, builder = words.space.program, words.builder
        starts = range(0, self.field.size, self.span)[:: words.word_step]
        rises = self.field.order == "big"
        first, last = (0, self.span) if rises else (self.span, 0)
        at = routine.var(first, BYTE if self.register == BYTE else None)
        product = [Var(words.zero) for _ in range(words.count)]
        with routine.repeat_while((at, Relation.NE, last), at, *product):
            if not rises:
                routine.subtract(at, 1)
            offset = routine.resize(at, routine.setting.size)
            sources = [routine.compute(Op.ADD, each.address, offset) for each in terms]
            digits = [
                builder.xor_all([routine.load(BYTE, source, start) for source in sources])
                for start in starts
            ]
            self._add_bytes(words, product, digits, multiples)
            if rises:
                routine.add(at, 1)
        return words.string([word.node for word in product])

    def _add_bytes(
        self,
        words: PolynomialWords,
        product: Sequence[Var],
        digits: Sequence[Node],
        multiples: Sequence[Sequence[Node]],
    ) -> None:
        """Move the product up by eight bits, and add each digit times its multiple."""
        routine, builder = words.space.program, words.builder
        places = range(8) if words.is_reflected else range(8)[::-1]
        bits = [Var(part_of(builder, digit, self.register)) for digit in digits]

        def step(place: int) -> None:
            total = words.doubled([word.node for word in product])
            for digit, multiple in zip(bits, multiples, strict=True):
                total = words.sum_if(total, multiple, digit.node, place)
            for variable, word in zip(product, total, strict=True):
                variable.node = word

        if self.unrolls:
            for place in places:
                step(place)
            return
        left = routine.var(8, self.register)
        with routine.repeat_while((left, Relation.NE, 0), left, *bits, *product):
            step(places[0])
            for digit in bits:
                digit.node = builder.unary(words.up, digit.node, 1)
            routine.subtract(left, 1)


def _reverse(program: Program, target: Area, source: Area) -> None:
    def byte(at: Var) -> Node:
        return program.load(BYTE, source.address, program.compute(Op.SUB, source.size - 1, at))

    program.each_byte(target.address, target.size, byte)
