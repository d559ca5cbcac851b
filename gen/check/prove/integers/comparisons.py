"""A core without flags finds the carry of a sum by comparing it with one of its operands."""

from .combinations import IntegerSum
from .quantities import BitWiring


def as_carry(x: BitWiring, y: BitWiring) -> BitWiring | None:
    """x + y + 1, if one is the low n bits of a sum a + b and the other is the complement of a.

    That is b, with the complement of the sum's carry as bit n.
    """
    for low, other in ((x, y), (y, x)):
        if low.constant or len(runs := low.runs()) != 1:
            continue
        weight, total, start, width = runs[0]
        if start or weight.bit_count() != 1:
            continue
        zeros, parts = weight.bit_length() - 1, total.parts
        if total.twin and width == len(total.forms):
            if found := as_carry(total.twin[1].moved(zeros), other):
                return found
        elif total.most >> width == 1:
            for (one, a), (also_one, b) in (parts, parts[::-1]) if len(parts) == 2 else ():
                rest = IntegerSum([(1, other), (weight, a)])
                is_simple = one == also_one == 1 and not b.ones >> width
                if is_simple and _constant(rest) == (weight << width) - 1:
                    carry = BitWiring.of(total).moved(-width) ^ BitWiring(1, {})
                    return (b ^ carry.moved(width)).moved(zeros)
    return None


def _constant(rest: IntegerSum) -> int | None:
    """Its value, if all else cancels with no sum being opened."""
    variables: dict[int, int] = {}
    while rest.floors:
        quantity, floors = rest.take_newest()
        if quantity.forms:
            rest.add_bits(quantity, floors, variables)
        elif any(floors.values()):
            return None
    return None if any(rest.bits.values()) else rest.constant
