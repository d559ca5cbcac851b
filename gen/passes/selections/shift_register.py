"""Recognises round constants that are the states of a linear feedback shift register."""

import itertools
from collections.abc import Sequence
from typing import NamedTuple

from ...ir.builder import Builder
from ...ir.nodes import BYTE, Node, Op

_TAP_COUNTS = (2, 4)  # a register of the longest period has an even number


class ShiftRegister(NamedTuple):
    """Each step shifts it by one bit, and brings in the XOR of the `taps`, perhaps inverted."""

    bits: int
    shift: Op  # SHL or SHR
    taps: tuple[int, ...]
    inverts: bool

    @property
    def entry(self) -> int:
        return 0 if self.shift is Op.SHL else self.bits - 1

    def following(self, state: int) -> int:
        shifted = state << 1 if self.shift is Op.SHL else state >> 1
        feedback = sum(state >> tap for tap in self.taps) + self.inverts & 1
        return (shifted | feedback << self.entry) % (1 << self.bits)

    def write_step(self, builder: Builder, state: Node) -> Node:
        feedback = builder.const(state.type, self.inverts)
        for tap in self.taps:
            feedback = builder.binary(Op.XOR, builder.unary(Op.SHR, state, tap), feedback)
        entering = builder.unary(Op.SHL, builder.binary(Op.AND, feedback, 1), self.entry)
        shifted = builder.unary(self.shift, state, 1)
        if self.shift is Op.SHL:
            shifted = builder.binary(Op.AND, shifted, 2**self.bits - 1)
        return builder.binary(Op.OR, shifted, entering)


def shift_register(states: Sequence[int]) -> ShiftRegister | None:
    """The register of at most a byte that goes through these states, if there is one."""
    bits = max(states).bit_length()
    if bits > BYTE.bits:
        return None
    tap_sets = (
        taps for count in _TAP_COUNTS for taps in itertools.combinations(range(bits), count)
    )
    for taps, shift, inverts in itertools.product(tap_sets, (Op.SHL, Op.SHR), (False, True)):
        register = ShiftRegister(bits, shift, taps, inverts)
        if all(register.following(now) == then for now, then in itertools.pairwise(states)):
            return register
    return None
