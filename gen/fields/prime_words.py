"""Multiplies in a prime field with full words, if the multiplier's zero bits allow it."""

from ..constructions.fields import PrimeField
from ..ir.nodes import U32, U64
from .bounded import Bounded, BoundedArithmetic, OutOfBounds
from .prime_limbs import LimbForm, SplitNumber

_ROOM = 1 << 12  # for c times the excess of an addend


class WordForm(LimbForm):
    """An element is k words, and a top limb of t bits that also keeps the last step's excess.

    The multiplier has k words. If each but the first is a multiple of 2^t, a product that passes
    word k comes back at a whole word, as a product with c / 2^t of that multiplier word.
    """

    def __init__(self, field: PrimeField, multiplier_ones: int) -> None:
        starts = range(0, field.bits + 1, U32.bits)
        spare = (1 << field.bits - starts[-1]) - 1
        if multiplier_ones >> starts[-1] or any(multiplier_ones >> at & spare for at in starts[1:]):
            raise OutOfBounds
        super().__init__(field, multiplier_ones, starts, [U32, U64])

    def _limit(self, at: int) -> int:
        """For the top limb, the most whose fold fits a word."""
        if (width := self.widths[at]) == U32.bits:
            return U32.mask
        return min(U32.mask - (1 << width), (U32.mask - _ROOM) // self.field.deficit << width)

    def _factors(self, math: BoundedArithmetic, multiplier: list[Bounded]) -> list[Bounded]:
        words = multiplier[:-1]
        shortened = (math.high(word, self.widths[-1]) for word in words[1:])
        return [*words, *(math.times(word, self.field.deficit) for word in shortened)]

    def _step(
        self,
        math: BoundedArithmetic,
        element: list[Bounded],
        addend: SplitNumber,
        factors: list[Bounded],
    ) -> SplitNumber:
        *words, top = self._shortened_sum(math, element, addend)
        count = len(words)
        direct, wrapped = factors[:count], [math.zero, *factors[count:]]
        *totals, excess = (math.multiply_add(top, each) for each in (*wrapped, direct[0]))
        for row in range(count):
            carry = math.zero
            for column, so_far in enumerate(totals):
                factor = wrapped[row] if column < row else direct[row]
                total = math.multiply_add(words[column - row], factor, so_far, carry)
                totals[column], carry = math.low(total, U32.bits), math.high(total, U32.bits)
            excess = math.sum(excess, carry)
        if excess.most > self.limits[-1]:
            raise OutOfBounds
        return SplitNumber([*totals, excess], math.zero)

    def _shortened_sum(
        self, math: BoundedArithmetic, element: list[Bounded], addend: SplitNumber
    ) -> list[Bounded]:
        """The sum, with the top limb folded in the same chain of carries."""
        top, width = math.sum(element[-1], addend.limbs[-1]), self.widths[-1]
        carry = math.times(math.sum(math.high(top, width), addend.excess), self.field.deficit)
        words = []
        for pair in zip(element[:-1], addend.limbs, strict=False):
            total = math.sum(*pair, carry)
            words.append(math.low(total, U32.bits))
            carry = math.high(total, U32.bits)
        return [*words, math.sum(math.low(top, width), carry)]
