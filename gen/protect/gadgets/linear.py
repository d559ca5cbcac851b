"""The linear layer: the XORs of input shares that are safe, and the cheapest way to make some.

A form is a number whose bits name the shares in such an XOR. A set of forms is a 64-bit mask.
"""

from collections.abc import Iterator
from functools import reduce
from operator import xor

import numpy as np

from . import columns
from .columns import Columns

Sets = Columns


class LinearLayer:
    def __init__(self, inputs: int) -> None:
        shares = columns.of_shares(inputs)
        sums = [[c for at, c in enumerate(shares) if form >> at & 1] for form in range(4**inputs)]
        self.columns = np.array([reduce(xor, terms, 0) for terms in sums], np.uint64)
        self.forms: list[int] = np.flatnonzero(columns.are_uniform(self.columns)).tolist()
        self.shares = [1 << at for at in range(len(shares))]
        self._given = sum(1 << form for form in self.shares)

    def needs(self, *forms: int) -> int:
        """The set of the given forms that take a gate to make."""
        return sum(1 << form for form in set(forms)) & ~self._given

    def complete(self, sets: Sets, spare: int) -> tuple[int, int] | None:
        """Find a set that `spare` more forms complete. Gives its index, and the completed set."""
        sets, origins = np.unique(sets, return_index=True)
        for left in reversed(range(spare + 1)):
            made, within_reach = self._make(sets)
            if len(finished := np.flatnonzero(sets & ~made == 0)):
                return int(origins[finished[0]]), int(sets[finished[0]])
            if left:
                helps = [np.flatnonzero((within_reach & ~made) >> f & 1) for f in self.forms]
                grown = [sets[at] | 1 << f for f, at in zip(self.forms, helps, strict=True)]
                sets, kept = np.unique(np.concatenate(grown), return_index=True)
                origins = origins[np.concatenate(helps)[kept]]
        return None

    def gates(self, wanted: int) -> Iterator[tuple[int, int]]:
        """The operands of each XOR that makes a complete set, in order."""
        made = list(self.shares)
        for _ in range(wanted.bit_count()):
            a, b = next(
                (a, b) for b in made for a in made if wanted >> (a ^ b) & 1 and a ^ b not in made
            )
            made.append(a ^ b)
            yield b, a

    def _make(self, sets: Sets) -> tuple[Sets, Sets]:
        """What can be made from each set alone, and all that one more XOR could give."""
        made, within_reach = np.full_like(sets, self._given), np.zeros_like(sets)
        growing = np.arange(len(sets))
        while len(growing):
            before = made[growing]
            within_reach[growing] = reach = self._sums(before)
            made[growing] = after = before | reach & sets[growing]
            growing = growing[after != before]
        return made, within_reach

    def _sums(self, sets: Sets) -> Sets:
        """The XORs of two members. Each form moves the members in turn, in Gray code order."""
        moved, sums = sets, np.zeros_like(sets)
        for step in range(1, len(self.columns)):
            distance = step & -step
            low = (2**64 - 1) // ((1 << distance) + 1)
            moved = ((moved & low) << distance | moved >> distance & low).astype(np.uint64)
            sums |= moved * (sets >> (step ^ step >> 1) & 1)
        return sums
