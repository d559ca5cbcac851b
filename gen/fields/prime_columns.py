"""Multiplies in a prime field with narrow limbs, whose products add up without carries."""

from functools import cached_property

from .bounded import Bounded, BoundedArithmetic
from .prime_limbs import LimbForm, SplitNumber


class ColumnForm(LimbForm):
    """Each limb of the result is one sum of products. The multiplier's limbs bear the weights."""

    @cached_property
    def _weighted_limbs(self) -> list[tuple[int, int]]:
        products = (each for at in range(len(self.starts)) for each in self._column(at))
        return sorted({(each.multiplier_limb, each.weight) for each in products})

    def _factors(self, math: BoundedArithmetic, multiplier: list[Bounded]) -> list[Bounded]:
        return [math.times(multiplier[at], weight) for at, weight in self._weighted_limbs]

    def _step(
        self,
        math: BoundedArithmetic,
        element: list[Bounded],
        addend: SplitNumber,
        factors: list[Bounded],
    ) -> SplitNumber:
        limbs = self._sum(math, element, addend)
        weighted = dict(zip(self._weighted_limbs, factors, strict=True))
        result, carry = [], math.zero
        for column, width in enumerate(self.widths):
            total, carry = carry, math.zero
            for product in self._column(column):
                a, b = limbs[product.limb], weighted[product.multiplier_limb, product.weight]
                if total.most + a.most * b.most > self.types[-1].mask:  # so carry some early
                    total, carry = math.low(total, width), math.sum(carry, math.high(total, width))
                total = math.multiply_add(a, b, total)
            result.append(math.low(total, width))
            carry = math.sum(carry, math.high(total, width))
        return SplitNumber(result, carry)
