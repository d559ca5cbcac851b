"""Sums as logic on whole words, by Kogge and Stone's parallel prefixes."""

from collections.abc import Iterator, Sequence

from ....ir.nodes import U32, Op, Type
from .gates import MaskedGates
from .values import HeldWord


def carry_reach(a_ones: int, b_ones: int, demanded: int, lane: int) -> int:
    """How far a carry can travel to a `demanded` bit, given the bits that may be set."""
    reach = travelled = 0
    for at in range(U32.bits):
        if not at % lane:
            travelled = 0
        if demanded >> at & 1:
            reach = max(reach, travelled)
        may_carry = (a_ones | b_ones if travelled else a_ones & b_ones) >> at & 1
        travelled = travelled + 1 if may_carry else 0
    return reach


def add(gates: MaskedGates, a: HeldWord, b: HeldWord, reach: int, lane: int) -> HeldWord:
    """The sum in each lane of so many bits, right wherever no carry comes further than `reach`."""
    half, generated = gates.xor(a, b), gates.product(Op.AND, a, b)
    passing = half
    if lane < U32.bits:  # no carry leaves a lane's top bit
        inner = Type(lane, U32.bits // lane).splat((1 << lane - 1) - 1)
        generated, passing = (gates.linear(Op.AND, each, inner) for each in (generated, half))
    carries = _carries(gates, generated, passing, reach)
    return gates.xor(half, gates.linear(Op.SHL, carries, 1))


def add_long(
    gates: MaskedGates, a: Sequence[HeldWord], b: Sequence[HeldWord]
) -> Iterator[HeldWord]:
    """The words of a sum of long numbers, lowest first."""
    carry: HeldWord = gates.constant(0)
    for x, y in zip(a, b, strict=True):
        half = gates.xor(x, y)
        generated = gates.xor(gates.product(Op.AND, x, y), gates.product(Op.AND, half, carry))
        carries = _carries(gates, generated, half, U32.bits)
        yield gates.xor(gates.xor(half, carry), gates.linear(Op.SHL, carries, 1))
        carry = gates.linear(Op.SHR, carries, U32.bits - 1)


def _carries(gates: MaskedGates, generated: HeldWord, passing: HeldWord, reach: int) -> HeldWord:
    """The carry out of each bit, from the `reach` bits up to it. Each level doubles that span."""
    span = 1
    while span < reach:
        passed = gates.product(Op.AND, passing, gates.linear(Op.SHL, generated, span))
        generated = gates.xor(generated, passed)
        if 2 * span < reach:
            passing = gates.product(Op.AND, passing, gates.linear(Op.SHL, passing, span))
        span *= 2
    return generated
