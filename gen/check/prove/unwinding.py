"""Solves equations by undoing their gates, from the goal back to the inputs.

Some sums of variables are **known**: at first just the goal. Each has a value in each of many
**candidates**. Taking a gate makes its operands and results known too. A candidate then gives way
to one for each row of the gate's table that agrees with what it knew, which may be none.

Once a cipher's whole state is known, just one row agrees at each gate, and so any number of rounds
is undone. What was left to choose gives many candidates, of which some fit an input's fixed bits.
"""

from collections import defaultdict
from collections.abc import Callable
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from .equations import Equations, SharedGate
from .truth_tables import unpacked, variable

_MOST_CANDIDATES = 1 << 12  # enough to meet the known byte of a counter by chance
_MOST_COMPARED = 512  # of the newest gates, to choose the next from

_Assignment = NDArray[np.uint8]
"""A bit for each candidate."""


def unwound(equations: Equations, seed: int, tick: Callable[[], None]) -> NDArray[np.uint8]:
    """Some solutions, one to a line. There may be none, even if one exists."""
    known, agenda = _KnownSums(seed), _Agenda(equations.gates)
    inputs = [SharedGate((each,), {}) for each in equations.inputs]
    agenda.learn(known.take(SharedGate((1,), {0b10: equations.goal})))
    while known.candidates and (gate := agenda.next() or (inputs and inputs.pop())):
        tick()
        agenda.learn(known.take(gate))
    found = [known.values_of(each) for each in equations.inputs if known.candidates]
    return np.array(found, np.uint8).T


class _KnownSums:
    """In echelon form: each is filed under its highest variable."""

    def __init__(self, seed: int) -> None:
        self.candidates, self._draw = 1, np.random.default_rng(seed)
        self._sums: dict[int, int] = {}
        self._values: dict[int, tuple[int, _Assignment]] = {}  # each with its generation
        self._parents: list[NDArray[np.intp]] = []  # of each generation's candidates

    def values_of(self, wanted: int) -> _Assignment:
        return self._reduced(wanted, 0, {})[2]

    def take(self, gate: SharedGate) -> list[int]:
        """Gives the sums that have become known."""
        count = len(gate.operands)
        sums = [(operand, variable(at, count)) for at, operand in enumerate(gate.operands)]
        sums += ((result, table) for table, result in gate.results.items())
        new: dict[int, tuple[int, int, _Assignment]] = {}
        tables, wanted = [], np.zeros(self.candidates, np.int64)
        for each in sums:
            rest, table, values = self._reduced(*each, new)
            if rest:
                new[rest.bit_length()] = rest, table, values
            else:
                tables.append(table)
                wanted = 2 * wanted + values
        given = np.zeros(1 << count, np.int64)
        for line in unpacked(tables, 1 << count):
            given = 2 * given + line
        parents, rows = self._agreeing(given, wanted)
        for top, (rest, table, values) in new.items():
            self._sums[top] = rest
            values = unpacked([table], 1 << count)[0][rows] ^ values[parents]
            self._values[top] = len(self._parents), values
        return [rest for rest, _, _ in new.values()]

    def _reduced(
        self, rest: int, table: int, new: dict[int, tuple[int, int, _Assignment]]
    ) -> tuple[int, int, _Assignment]:
        """Takes known sums out of one. What is left equals the gate's `table` XOR the values."""
        values = np.zeros(self.candidates, np.uint8)
        while (top := rest.bit_length()) > 1:
            if top in self._sums:
                rest ^= self._sums[top]
                values ^= self._current(top)
            elif top in new:
                rest, table = rest ^ new[top][0], table ^ new[top][1]
                values ^= new[top][2]
            else:
                return rest, table, values
        return 0, table, values ^ np.uint8(rest)

    def _current(self, top: int) -> _Assignment:
        """Values are passed down only when they are read, since most never are again."""
        generation, values = self._values[top]
        if generation < len(self._parents):
            for parents in self._parents[generation:]:
                values = values[parents]
            self._values[top] = len(self._parents), values
        return values

    def _agreeing(
        self, given: NDArray[np.int64], wanted: NDArray[np.int64]
    ) -> tuple[NDArray[np.intp] | slice, NDArray[np.intp]]:
        """The next candidates: each one's parent, and a row that gives what the parent wants."""
        rows = np.argsort(given)
        first, end = (np.searchsorted(given[rows], wanted, side) for side in ("left", "right"))
        if (end - first == 1).all():
            return slice(None), rows[first]
        ends = np.cumsum(end - first)
        self.candidates = min(int(ends[-1]), _MOST_CANDIDATES)
        chosen = np.sort(self._draw.choice(ends[-1], self.candidates, replace=False))
        self._parents.append(parents := np.searchsorted(ends, chosen, "right"))
        return parents, rows[end[parents] - (ends[parents] - chosen)]


class _Agenda:
    """Chooses the gate that leaves least to guess."""

    def __init__(self, gates: list[SharedGate]) -> None:
        self._left = dict(enumerate(gates))
        self._sums = {1: 1}  # the known ones, as above
        # Each operand and result waits, reduced, for a known sum with its highest variable.
        self._waiting: dict[int, list[tuple[int, int, bool]]] = defaultdict(list)
        self._guesses = [len(gate.operands) for gate in gates]
        self._checks = [0] * len(gates)
        self._ready: list[int] = []  # gates whose operands are known
        self._reads, self._makes = [0] * len(gates), [sum(gate.results.values()) for gate in gates]
        for number, gate in enumerate(gates):
            for operand in gate.operands:
                self._reads[number] |= operand
                self._wait(operand, number, is_operand=True)
            for result in gate.results.values():
                self._wait(result, number, is_operand=False)

    def learn(self, sums: list[int]) -> None:
        self._sums.update((each.bit_length(), each) for each in sums)
        for each in sums:
            for rest, number, is_operand in self._waiting.pop(each.bit_length(), ()):
                self._wait(rest, number, is_operand=is_operand)

    def next(self) -> SharedGate | None:
        while self._ready:
            if gate := self._left.pop(self._ready.pop(), None):
                return gate
        # Guess only at a gate that no other reads. Further back, a guess is seldom free.
        last, read = [], 0
        for number in islice(reversed(self._left), _MOST_COMPARED):
            if not self._makes[number] & read:
                last.append(number)
            read |= self._reads[number]
        best = min(last, key=lambda each: self._guesses[each] - self._checks[each], default=None)
        return None if best is None else self._left.pop(best)

    def _wait(self, rest: int, number: int, *, is_operand: bool) -> None:
        while known := self._sums.get(rest.bit_length()):
            rest ^= known
        if rest:
            self._waiting[rest.bit_length()].append((rest, number, is_operand))
        elif not is_operand:
            self._checks[number] += 1
        else:
            self._guesses[number] -= 1
            if not self._guesses[number]:
                self._ready.append(number)
