"""Sums as logic on whole words, by Kogge and Stone's parallel prefixes."""

from collections.abc import Iterator, Sequence

from ....ir.nodes import U32, Op, Type
from .gates import MaskedGates
from .values import HeldWord


def add(gates: MaskedGates, a: HeldWord, b: HeldWord, width: int, lane: int = U32.bits) -> HeldWord:
    """The sum in each lane of so many bits, if no sum is wider than `width`."""
    half, generated = gates.xor(a, b), gates.product(Op.AND, a, b)
    passing = half
    if lane < U32.bits:  # no carry leaves a lane's top bit
        inner = Type(lane, U32.bits // lane).splat((1 << lane - 1) - 1)
        generated, passing = (gates.linear(Op.AND, each, inner) for each in (generated, half))
    carries = _carries(gates, generated, passing, min(width, lane) - 1)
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


def _carries(gates: MaskedGates, generated: HeldWord, passing: HeldWord, bits: int) -> HeldWord:
    """The carry out of each of the lowest `bits`. Each level doubles the span that is known."""
    span = 1
    while span < bits:
        passed = gates.product(Op.AND, passing, gates.linear(Op.SHL, generated, span))
        generated = gates.xor(generated, passed)
        if 2 * span < bits:
            passing = gates.product(Op.AND, passing, gates.linear(Op.SHL, passing, span))
        span *= 2
    return generated
