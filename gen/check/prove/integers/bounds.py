"""Bounds that follow carries, and so are tight where the intervals of single words are not."""

from collections.abc import Iterable, Iterator
from itertools import islice

from .combinations import Floors, IntegerSum, pieces
from .quantities import BitWiring, Multiple, Quantity
from .sampling import fixed_floor

_FRACTION_BITS = 192  # a carry is a fraction of its sum
_MOST_STEPS = 3000
_STEPS_TO_TIGHTEN = 16


def is_within(parts: Iterable[Multiple], least: int, most: int) -> bool:
    """Whether the sum is shown to lie in that range."""
    parts = tuple(parts)
    return all(
        any(bound <= limit for bound in islice(_upper_bounds(sign, parts), _MOST_STEPS))
        for sign, limit in ((1, most), (-1, -least))
    )


def constant_floor(quantity: Quantity, place: int) -> int | None:
    """The value of a floor, if it is shown to have just one. A dropped carry should be zero."""
    if (value := fixed_floor(quantity, place)) is None:
        return None
    least, most = value << place, (value + 1 << place) - 1
    return value if is_within([(1, BitWiring.of(quantity))], least, most) else None


def tighten(total: Quantity) -> None:
    """Narrow the interval of a new sum, such as 32 x - x, whose operands move together."""
    total.most, least = (
        min(islice(_upper_bounds(sign, total.parts), _STEPS_TO_TIGHTEN)) for sign in (1, -1)
    )
    total.least = -least


def _upper_bounds(sign: int, parts: tuple[Multiple, ...]) -> Iterator[int]:
    """Of the sum times `sign`. Each is sound, and comes from older quantities than the last.

    The top piece of a quantity is the whole less the lower pieces, over a power of two. Those
    cancel against their other uses, or else are replaced by their own bounds.
    """
    rest = IntegerSum((sign * factor << _FRACTION_BITS, part) for factor, part in parts)
    of_bits, variables = 0, dict[int, int]()
    while True:
        of_floors = sum(_most(quantity, floors) for quantity, floors in rest.floors.items())
        yield rest.constant + of_bits + of_floors >> _FRACTION_BITS
        if not rest.floors:
            return
        quantity, floors = rest.take_newest()
        if quantity.twin:
            rest.add_twin(quantity.twin[1], floors)
        elif quantity.forms:
            rest.add_bits(quantity, floors, variables)
            of_bits = sum(factor for factor in rest.bits.values() if factor > 0)
        else:
            weight, low, _ = pieces(quantity, floors)[-1]
            whole = weight >> low
            rest.constant += _most(quantity, {**floors, 0: floors.get(0, 0) - whole})
            if quantity.factors:
                rest.constant += whole * (quantity.most if whole > 0 else quantity.least)
            elif whole:
                rest.add_meaning(whole, quantity)


def _most(quantity: Quantity, floors: Floors) -> int:
    return sum(
        weight * quantity.bounds_of(low, width)[weight > 0]
        for weight, low, width in pieces(quantity, floors)
        if weight
    )
