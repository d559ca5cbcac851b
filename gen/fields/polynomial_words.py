"""Computes with the elements of a binary field, as words in registers."""

from collections.abc import Sequence

from ..constructions.fields import BinaryField
from ..ir.builder import bytes_of, part_of, words_of
from ..ir.nodes import BYTE, U32, Node, Op, Type
from ..program.workspace import Held, Workspace, in_values
from .masks import spread


class PolynomialWords:
    """A polynomial is a list of words, from the lowest powers of x.

    In a reflected field the top bit of each word has its lowest power, so no bits are reversed.
    """

    def __init__(self, space: Workspace, field: BinaryField, word: Type = U32) -> None:
        self.space, self.builder, self.field, self.word = space, space.program.builder, field, word
        self.count, self.is_reflected = field.size // word.size, field.order == "reflected"
        self.up, self.down = (Op.SHR, Op.SHL) if self.is_reflected else (Op.SHL, Op.SHR)
        self.byte_order = "little" if field.order == "little" else "big"
        self.word_step = -1 if field.order == "big" else 1
        self.zero = self.builder.const(word, 0)

    def read(self, string: Held) -> list[Node]:
        refs = self.space.registers(string)
        return words_of(self.builder, self.word, refs, self.byte_order)[:: self.word_step]

    def string(self, words: Sequence[Node]) -> Held:
        return in_values(bytes_of(words[:: self.word_step], self.byte_order))

    def sum(self, a: Sequence[Node], b: Sequence[Node], offset: int = 0) -> list[Node]:
        """`a` plus `b`, which is moved up by so many words."""
        total = [*a, *[self.zero] * (offset + len(b) - len(a))]
        for at, word in enumerate(b, offset):
            total[at] = self.builder.binary(Op.XOR, total[at], word)
        return total

    def sum_if(self, a: Sequence[Node], b: Sequence[Node], source: Node, bit: int) -> list[Node]:
        """`a`, plus `b` if that bit is set. It goes a register at a time, to need few of them."""
        builder, unit = self.builder, BYTE if self.space.habits.word_bytes == 1 else self.word
        whole, place = divmod(bit, unit.bits)
        mask = spread(self.space.program, part_of(builder, source, unit, whole * unit.size), place)
        pairs = zip(*(words_of(builder, unit, bytes_of(each)) for each in (a, b)), strict=True)
        total = [builder.binary(Op.XOR, x, builder.binary(Op.AND, mask, y)) for x, y in pairs]
        return words_of(builder, self.word, bytes_of(total))

    def shifted(self, words: Sequence[Node], power: int) -> list[Node]:
        """The product with that power of x, not reduced."""
        builder, (whole, rest) = self.builder, divmod(power, self.word.bits)
        moved = [*[self.zero] * whole, *(builder.unary(self.up, word, rest) for word in words)]
        if not rest:
            return moved
        carried = [builder.unary(self.down, word, self.word.bits - rest) for word in words]
        return self.sum(moved, carried, whole + 1)

    def reduced(self, words: Sequence[Node]) -> list[Node]:
        """Replace x^n by the low terms, a word at a time from the top."""
        left = list(words)
        while len(left) > self.count:
            top = left.pop()
            offset = len(left) - self.count
            for power in self._low_powers() if top.ones else ():
                left = self.sum(left, self.shifted([top], power), offset)
        return left

    def doubled(self, words: Sequence[Node]) -> list[Node]:
        """The product with x."""
        moved, top = self.shifted(words, 1)[: self.count], self._place_of(self.word.bits - 1)
        return self.sum_if(moved, self._modulus()[:-1], words[-1], top)

    def halved(self, words: Sequence[Node]) -> list[Node]:
        """The quotient by x. The modulus is added first, if that makes it divide."""
        even = self.sum_if([*words, self.zero], self._modulus(), words[0], self._place_of(0))
        return self.shifted(even, self.word.bits - 1)[1 : self.count + 1]

    def _low_powers(self) -> list[int]:
        terms = self.field.low_terms
        return [power for power in range(terms.bit_length()) if terms >> power & 1]

    def _modulus(self) -> list[Node]:
        low_terms = sum(1 << self._place_of(power) for power in self._low_powers())
        values = low_terms, *[0] * (self.count - 1), 1 << self._place_of(0)
        return [self.builder.const(self.word, value) for value in values]

    def _place_of(self, power: int) -> int:
        """The bit of a word that has this power of x."""
        return self.word.bits - 1 - power if self.is_reflected else power
