"""Finds the rule by which the picked key words move from each record to the next."""

import itertools
from collections.abc import Sequence
from typing import NamedTuple

from ...ir.nodes import BYTE
from .records import TermColumn
from .terms import KEY_WORD


class CountedBits(NamedTuple):
    """The bits under `mask` of a counter that is shifted right. The counter is a byte."""

    start: int
    step: int
    shift: int
    mask: int


def even_step(values: Sequence[int], mask: int = -1) -> int | None:
    """The difference between neighbours, in the bits of `mask`, if it is always the same."""
    steps = {b - a & mask for a, b in itertools.pairwise(values)}
    return steps.pop() if len(steps) == 1 else None


def counted_bits(values: Sequence[int]) -> list[CountedBits] | None:
    """One or two counters that give all the bits in which `values` differ.

    The bits that a shift drops are a fraction. So an index that slips back by one in every
    sixteen trips is a counter too, which rises by fifteen sixteenths.
    """
    varying = [bit for bit in range(max(values).bit_length()) if _varies(values, bit)]
    if not varying or varying[-1] >= BYTE.bits:
        return None
    for cut in range(len(varying), 0, -1):
        groups = [group for group in (varying[:cut], varying[cut:]) if group]
        found = [_counter(values, group[0], group[-1] + 1) for group in groups]
        if all(found):
            return list(filter(None, found))
    return None


def _varies(values: Sequence[int], bit: int) -> bool:
    return any((value ^ values[0]) >> bit & 1 for value in values)


def _counter(values: Sequence[int], low: int, high: int) -> CountedBits | None:
    """A counter that gives the bits of `values` from `low` up to `high`."""
    mask = (1 << high) - (1 << low)
    steps = {(b & mask) - (a & mask) & mask for a, b in itertools.pairwise(values)}
    if len(steps) > 2:  # the fraction either carries or does not
        return None
    for shift in range(BYTE.bits - high + 1):
        modulus, unit = 1 << high + shift, 1 << low + shift
        floors = [(value & mask) << shift for value in values]
        for slip in sorted(range(1 - unit, unit), key=abs):
            step = (floors[1] - floors[0] + slip) % modulus
            if (start := _start(floors, step, unit, modulus)) is not None:
                return CountedBits(start, step, shift, mask)
    return None


def _start(floors: Sequence[int], step: int, unit: int, modulus: int) -> int | None:
    """The least start from which a counter is always less than `unit` above its floor."""
    least, most = 0, unit - 1  # for the fraction at the start
    for trip, floor in enumerate(floors):
        above = (floors[0] + trip * step - floor + unit) % modulus - unit
        least, most = max(least, -above), min(most, unit - 1 - above)
        if least > most:
            return None
    return floors[0] + least


def successors(columns: Sequence[TermColumn]) -> dict[int, int] | None:
    """For each key word, the one that is picked in its place by the next record.

    If that is the same in every column and record, the key can stay in registers and turn there.
    """
    following: dict[int, int] = {}
    for column in columns:
        if column.formula != KEY_WORD:
            return None
        for this, then in itertools.pairwise(column.positions):
            if following.setdefault(this, then) != then:
                return None
    return following
