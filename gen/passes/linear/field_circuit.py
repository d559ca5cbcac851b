"""Short circuits of XORs and doublings for a matrix over GF(2^8).

A linear form has one bit for each source and power of x: bit `power * sources + source`. Doublings
come from Horner's rule on a basis of what must be doubled. The XORs come from the greedy search of
Boyar and Peralta ("A New Combinational Logic Minimization Technique with Applications to
Cryptology").
"""

import itertools
import random
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cache
from typing import NamedTuple

from ...ir.gf2 import independence
from ...ir.semantics import gf_multiply
from .affine import Matrix

FieldMatrix = tuple[tuple[int, ...], ...]
# Bounds on compile time, which the built-in ciphers' 4-by-4 matrices are searched within.
_WIDEST_SPAN = 1 << 12
_EFFORT = 150_000  # table entries and pairs that all attempts together may look at


class Circuit(NamedTuple):
    """Gates, by the form that each makes. A gate with one operand doubles it."""

    gates: dict[int, tuple[int, ...]]
    outputs: tuple[int, ...]


def field_of(matrices: Iterable[Matrix]) -> int | None:
    """The polynomial, if there is one, modulo which each matrix multiplies a byte."""
    return _field_of(frozenset(matrices))


@cache
def _field_of(matrices: frozenset[Matrix]) -> int | None:
    if any(len(matrix) != 8 for matrix in matrices):
        return None
    pairs = [pair for matrix in sorted(matrices) for pair in itertools.pairwise(matrix)]
    polynomial = next((b ^ a << 1 & 255 for a, b in pairs if a >> 7), 0)
    return polynomial if all(b == gf_multiply(a, 2, polynomial) for a, b in pairs) else None


@cache
def field_circuit(rows: FieldMatrix) -> Circuit | None:
    """A short circuit for the matrix, or None if it is too large to search."""
    count = len(rows[0])
    places = list(itertools.product(range(count), range(8)))
    targets = tuple(sum((row[at] >> p & 1) << p * count + at for at, p in places) for row in rows)
    generator, spent, found = random.Random(0), 0, []
    while spent < _EFFORT:
        attempt = _Attempt(count, generator)
        if not attempt.make(targets):
            return None
        found.append(Circuit(attempt.gates, targets))
        spent += attempt.effort + _EFFORT // 200
        if len(attempt.gates) <= len(rows):
            break
    return min(found, key=lambda circuit: len(circuit.gates) + _copies(circuit))


def _copies(circuit: Circuit) -> int:
    """About how many gates can overwrite no operand, on a two-address machine."""
    left, copies = dict(circuit.gates), 0
    readers = Counter([*circuit.outputs, *itertools.chain(*left.values())])
    while left:
        ready = [wire for wire, operands in left.items() if left.keys().isdisjoint(operands)]
        in_place = [wire for wire in ready if any(readers[each] == 1 for each in left[wire])]
        copies += not in_place
        readers.subtract(left.pop((in_place or ready)[0]))
    return copies


class _Attempt:
    def __init__(self, sources: int, generator: random.Random) -> None:
        self.sources, self.generator, self.effort = sources, generator, 0
        self.gates: dict[int, tuple[int, ...]] = {}
        self.wires: list[int] = []
        self.distance = {0: 0}  # the fewest wires whose XOR gives each form
        for source in range(sources):
            self.add(1 << source, ())

    def add(self, wire: int, operands: tuple[int, ...]) -> None:
        self.wires.append(wire)
        if operands:
            self.gates[wire] = operands
        if len(self.distance) <= _WIDEST_SPAN:
            self.effort += len(self.distance)
            for form, steps in list(self.distance.items()):
                if self.distance.get(form ^ wire, steps + 2) > steps + 1:
                    self.distance[form ^ wire] = steps + 1

    def make(self, targets: Sequence[int]) -> bool:
        if basis := self.basis([target >> self.sources for target in targets]):
            if not self.make(basis):
                return False
            for wire in basis:
                if wire << self.sources not in self.wires:
                    self.add(wire << self.sources, (wire,))
        if len(self.distance) > _WIDEST_SPAN:
            return False
        while left := [target for target in targets if self.distance[target] > 1]:
            a, b = self.best_pair(left)
            self.add(a ^ b, (a, b))
        return True

    def basis(self, forms: Sequence[int]) -> list[int]:
        mixed = [*forms, *(a ^ b for a, b in itertools.combinations(forms, 2))]
        order = sorted(mixed, key=lambda v: v.bit_count() + 2 * self.generator.random())
        return list(itertools.compress(order, independence(order)))

    def best_pair(self, targets: Sequence[int]) -> tuple[int, int]:
        distance = self.distance
        pairs = [(a, b) for a, b in itertools.combinations(self.wires, 2) if distance[a ^ b] > 1]
        self.effort += len(pairs)

        def merit(pair: tuple[int, int]) -> tuple[bool, int, float]:
            wire = pair[0] ^ pair[1]
            nearer = sum(distance[target ^ wire] + 1 < distance[target] for target in targets)
            return wire in targets, nearer, self.generator.random()

        return max(pairs, key=merit)
