"""Finds an AND of the code among the XORs of earlier ones: s & x ^ s & y is s & (x ^ y).

That is how a small bitwise S-box is most often rewritten, and this is much cheaper than a window.
"""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from ...symbolic.terms import set_bits
from .bits.forms import MAJORITY, ONE, AtomGate, Bits, upright, xor_all
from .bits.spans import LabelledSpan
from .cells import CellForms

_MOST_COFACTORS = 4


class _SharedFactor(NamedTuple):
    """`shared` & `other`, both upright, is a gate's result XOR `linear` and a constant."""

    shared: int
    other: int
    linear: Bits
    shared_parts: Bits


class FactoringForms(CellForms):
    """Forms in which such an AND is no stray. An OR is an AND, up to complements."""

    def __init__(self, seed: bytes) -> None:
        super().__init__(seed)
        self._unindexed: list[tuple[int, Bits]] = []  # results, with their operands
        self._results: set[int] = set()  # the description's, upright
        self._cofactors: dict[int, list[tuple[int, Bits]]] = defaultdict(list)

    def new_gate(self, samples: int, gate: AtomGate) -> int:
        if gate.table != MAJORITY or gate.operands[-1] > ONE:
            return super().new_gate(samples, gate)
        # A description seldom has a needless gate, except where one feeds another.
        a, b, _ = gate.operands
        may_be_needless = (
            self.is_in_code or upright(a) in self._results or upright(b) in self._results
        )
        if may_be_needless and (parts := self._parts_of(*gate.operands)) is not None:
            result = upright(self.sum_of(parts)) ^ ONE * (samples & 1)
        else:
            result = super().new_gate(samples, gate)
        self._unindexed.append((result, gate.operands))
        if not self.is_in_code:
            self._results.add(upright(result))
        return result

    def _parts_of(self, a: int, b: int, c: int) -> Bits | None:
        """Forms whose XOR is the majority or its complement, if such are known."""
        for result, operands in self._unindexed:
            for shared, other, linear, _ in _factorings(*operands):
                self._cofactors[shared].append((other, (result, *linear)))
        self._unindexed.clear()
        for shared, other, linear, shared_parts in _factorings(a, b, c):
            if not (known := self._cofactors.get(shared)):
                continue
            span, known = LabelledSpan(), [(shared, shared_parts), *known[-_MOST_COFACTORS:]]
            for at, (cofactor, parts) in enumerate(known):
                span.add(cofactor, 1 << at)
                span.add(upright(xor_all(parts)), 1 << at)  # s & (s & x) is s & x
            if (label := span.label_of(other)) is not None:
                return *linear, *(part for at in set_bits(label) for part in known[at][1])
        return None


def _factorings(a: int, b: int, c: int) -> Iterator[_SharedFactor]:
    """Of the majority of a, b and the constant c."""
    u, v = upright(a), upright(b)
    linear = (a,) * ((b ^ c) & 1) + (b,) * ((a ^ c) & 1)
    yield _SharedFactor(u, v, linear, (a,))
    yield _SharedFactor(v, u, linear, (b,))
    yield _SharedFactor(u ^ v, u, (*linear, a), (a, b))
