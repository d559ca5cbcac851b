"""The non-linear layer, and the collapsing of its terms into pairs of output shares."""

from collections.abc import Collection, Iterator
from itertools import combinations, product
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .circuit import KINDS
from .columns import Columns, are_secure, are_uniform
from .linear import LinearLayer, Sets

Indices = NDArray[np.intp]
_CHUNK = 1 << 20


class ShareTerm(NamedTuple):
    """A non-linear gate on two forms. With no kind it is one form, or zero if it has none."""

    kind: str | None
    forms: tuple[int, ...]
    negated: tuple[int, ...] = ()  # the forms that pass through a NOT first


def secure_terms(linear: LinearLayer, kinds: Collection[str]) -> tuple[list[ShareTerm], Columns]:
    values = linear.columns.tolist()
    found = [
        (ShareTerm(None, ()), 0),
        *((ShareTerm(None, (form,)), values[form]) for form in linear.forms),
    ]
    for a, b in combinations(linear.forms, 2):
        ways: dict[int, list[ShareTerm]] = {}  # by column, those with the fewest NOTs
        negations = [(), (a,), (b,), (a, b)] if "not" in kinds else [()]
        for negated, kind, forms in product(negations, kinds, [(a, b), (b, a)]):
            if kind not in ("xor", "not"):
                operands = (~values[form] if form in negated else values[form] for form in forms)
                rivals = ways.setdefault(KINDS[kind].compute(*operands) % 2**64, [])
                if all(r.negated != negated and len(r.negated) == len(negated) for r in rivals):
                    rivals.append(ShareTerm(kind, forms, negated))
        found += [(term, column) for column, terms in ways.items() for term in terms]
    columns = np.array([column for _, column in found], np.uint64)
    secure = are_secure(columns)
    return [term for (term, _), keep in zip(found, secure, strict=True) if keep], columns[secure]


class Sharings(NamedTuple):
    """Candidates for the two shares of an output, as parallel arrays."""

    first: Indices  # into the shares
    second: Indices
    needs: Sets
    gates: NDArray[np.uint8]  # beyond the linear layer


class Shares:
    """Every uniform XOR of two terms, in the order of their columns."""

    def __init__(self, linear: LinearLayer, kinds: Collection[str]) -> None:
        self.terms, columns = secure_terms(linear, kinds)
        plain = 1 + len(linear.forms)  # zero and the forms come first
        partners = [np.flatnonzero(are_uniform(columns[:at] ^ c)) for at, c in enumerate(columns)]
        partners[1:plain] = [np.zeros(1, np.intp)] * (plain - 1)  # two forms make just another
        later = np.repeat(np.arange(len(columns)), list(map(len, partners)))
        earlier = np.concatenate(partners)
        order = np.argsort(columns[later] ^ columns[earlier], kind="stable")
        self.later, self.earlier = later[order].astype(np.int32), earlier[order].astype(np.int32)
        self.columns = columns[self.later] ^ columns[self.earlier]
        self._plain = plain
        self._needs = np.array([linear.needs(*term.forms) for term in self.terms], np.uint64)
        self._nots = np.array([sum(1 << f for f in term.negated) for term in self.terms], np.uint64)

    def sharings(self, target: np.uint64) -> Iterator[Sharings]:
        """Every pair of shares whose XOR is `target`, once, in chunks."""
        wanted = self.columns ^ target
        firsts = np.flatnonzero(self.columns < wanted)
        starts = np.searchsorted(self.columns, wanted[firsts], "left")
        counts = np.searchsorted(self.columns, wanted[firsts], "right") - starts
        chunks = np.cumsum(counts) // _CHUNK
        for chunk in np.unique(chunks[counts > 0]):
            own = chunks == chunk
            repeats = counts[own]
            second = np.repeat(starts[own] - (np.cumsum(repeats) - repeats), repeats)
            yield self._priced(np.repeat(firsts[own], repeats), second + np.arange(len(second)))

    def _priced(self, first: Indices, second: Indices) -> Sharings:
        a, b, c, d = (part[at] for at in (first, second) for part in (self.later, self.earlier))
        gates = np.bitwise_count(self._nots[a] | self._nots[b] | self._nots[c] | self._nots[d])
        for term in (a, b):
            gates += term >= self._plain
        for term in (c, d):
            gates += (term >= self._plain) & (term != a) & (term != b)
        for collapsed in (b, d):
            gates += collapsed > 0
        needs = self._needs[a] | self._needs[b] | self._needs[c] | self._needs[d]
        return Sharings(first, second, needs, gates)
