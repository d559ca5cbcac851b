"""Multiplies in a prime field with no multiplication: by sums, each under the mask of one bit."""

from collections.abc import Sequence

from ..constructions.fields import PrimeField
from ..ir.nodes import U32, Condition, Op, Relation
from .bounded import Bounded, BoundedArithmetic
from .prime_limbs import LimbForm, SplitNumber


class MaskedSumForm(LimbForm):
    """Horner's rule in base two. Each trip of its loop takes one bit of every multiplier limb.

    Those limbs are moved to the top of their words, where a mask is cheapest to make.
    """

    def __init__(self, field: PrimeField, multiplier_ones: int, starts: Sequence[int]) -> None:
        # A multiplier that reaches 2^n is folded, after which a limb may be one bit wider.
        self._trips = starts[1] + bool(multiplier_ones >> field.bits)
        super().__init__(field, multiplier_ones, starts, [U32])

    def _factors(self, math: BoundedArithmetic, multiplier: list[Bounded]) -> list[Bounded]:
        return [math.times(limb, 1 << U32.bits - self._trips) for limb in multiplier]

    def _step(
        self,
        math: BoundedArithmetic,
        element: list[Bounded],
        addend: SplitNumber,
        factors: list[Bounded],
    ) -> SplitNumber:
        builder, limbs, count = math.builder, self._sum(math, element, addend), len(element)
        terms = [
            (product.multiplier_limb, column, math.times(limbs[product.limb], product.weight))
            for column in range(count)
            for product in self._column(column)
            if factors[product.multiplier_limb].most
        ]
        inits = [math.constant(self._trips), *[math.zero] * count, *factors]
        loop = builder.open([each.node for each in inits])
        left, digits = loop.params[0], loop.params[1 + count :]
        totals = self._doubled(math, [Bounded(each, U32.mask) for each in loop.params[1:][:count]])
        for at, column, term in sorted(terms, key=lambda each: each[0]):
            mask = builder.unary(Op.SPREAD, digits[at], U32.bits - 1)
            masked = Bounded(builder.binary(Op.AND, term.node, mask), term.most)
            totals[column] = math.sum(totals[column], masked)
        nexts = [builder.binary(Op.SUB, left, 1), *(total.node for total in totals)]
        nexts += [builder.unary(Op.SHL, digit, 1) for digit in digits]
        _, *ends = builder.close(loop, nexts, again=Condition(left, Relation.NE, math.zero.node))
        return SplitNumber([Bounded(ends[at], totals[at].most) for at in range(count)], math.zero)

    def _doubled(self, math: BoundedArithmetic, limbs: list[Bounded]) -> list[Bounded]:
        """Twice the number. All limbs carry at once, which leaves room for the next sums."""
        pairs = list(zip(limbs, self.widths, strict=True))
        *carries, excess = (math.high(*pair) for pair in pairs)
        carries.insert(0, math.times(excess, self.field.deficit))
        sums = (math.sum(math.low(*pair), c) for pair, c in zip(pairs, carries, strict=True))
        return [math.times(each, 2) for each in sums]
