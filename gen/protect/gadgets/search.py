"""Finds the smallest gadget of three layers: linear, non-linear, and share collapsing."""

from collections.abc import Collection, Iterator
from dataclasses import replace
from itertools import count, product
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...errors import CheckError
from . import checks, columns
from .circuit import Gadget, Gate
from .function import BooleanFunction
from .layers import Shares, ShareTerm, Sharings
from .linear import LinearLayer, Sets


class _Output(NamedTuple):
    shares: tuple[tuple[ShareTerm, ...], ...]  # each is the XOR of its terms
    inverted: bool  # its second share passes through a NOT


class _Drafts(NamedTuple):
    """Whole gadgets but for their linear layers. They differ only in the quadratic output."""

    linear_outputs: dict[str, _Output]
    inverted: bool  # the quadratic output
    sharings: Sharings


def search(function: BooleanFunction, kinds: Collection[str], joint: bool) -> Gadget:
    """The smallest gadget. With `joint`, its outputs must have independent masks."""
    gadget = _Search(function, kinds, joint).run()
    gadget = replace(gadget, jointly_uniform=joint or checks.is_jointly_uniform(gadget))
    checks.check(gadget, function)
    return gadget


class _Search:
    def __init__(self, function: BooleanFunction, kinds: Collection[str], joint: bool) -> None:
        self.function, self.kinds, self.joint = function, kinds, joint
        self.linear = LinearLayer(len(function.inputs))
        self.quadratic = next((o for o in function.tables if function.degree(o) == 2), None)
        self.shares = Shares(self.linear, kinds if self.quadratic else ())

    def run(self) -> Gadget:
        """Try rising budgets, from the least that any draft's gates and forms could need."""
        least = min((int(_bounds(each.sharings).min()) for each in self._drafts()), default=None)
        if least is None:
            raise CheckError(
                f"no gadget of three layers exists with the gates {', '.join(self.kinds)}; "
                "allow more gates, or add an input, whose shares can serve as masks"
            )
        attempts = (self._within(budget) for budget in count(least))
        return next(gadget for gadget in attempts if gadget)

    def _within(self, budget: int) -> Gadget | None:
        for drafts in self._drafts(budget):
            bounds = _bounds(drafts.sharings)
            for bound in np.unique(bounds).tolist():
                among = np.flatnonzero(bounds == bound)
                if found := self.linear.complete(drafts.sharings.needs[among], budget - bound):
                    return self._build(drafts, among[found[0]], found[1])
        return None

    def _drafts(self, budget: int = 255) -> Iterator[_Drafts]:
        """The drafts whose least number of gates is within the budget."""
        names = [name for name in self.function.tables if name != self.quadratic]
        choices = list(product(*map(self._linear_sharings, names)))
        for inverted, all_sharings in self._quadratic_sharings():
            sharings = _select(all_sharings, _bounds(all_sharings) <= budget)
            for choice in choices:
                forms = [share[0].forms[0] for output in choice for share in output.shares]
                extra = inverted + sum(output.inverted for output in choice)
                whole = sharings._replace(
                    needs=sharings.needs | np.uint64(self.linear.needs(*forms)),
                    gates=sharings.gates + extra,
                )
                whole = _select(whole, _bounds(whole) <= budget)
                if self.joint and len(self.function.tables) > 1:
                    whole = _select(whole, columns.are_uniform(self._mask_sums(whole, forms)))
                if len(whole.first):
                    yield _Drafts(dict(zip(names, choice, strict=True)), inverted, whole)

    def _mask_sums(self, sharings: Sharings, forms: list[int]) -> Sets:
        """The XORs of the outputs' masks, which are uniform just when those are independent."""
        mask = self.linear.columns[forms[0]]
        if self.quadratic:
            return np.asarray(self.shares.columns[sharings.first] ^ mask)
        return np.full(len(sharings.first), mask ^ self.linear.columns[forms[2]])

    def _targets(self, output: str) -> Iterator[tuple[bool, np.uint64]]:
        target = columns.of_table(self.function.tables[output])
        yield False, target
        if "not" in self.kinds:
            yield True, ~target

    def _linear_sharings(self, output: str) -> Iterator[_Output]:
        values = self.linear.columns
        forms = self.linear.forms
        for (inverted, target), a, b in product(self._targets(output), forms, forms):
            if a < b and values[a] ^ values[b] == target:
                yield _Output(((ShareTerm(None, (a,)),), (ShareTerm(None, (b,)),)), inverted)

    def _quadratic_sharings(self) -> Iterator[tuple[bool, Sharings]]:
        if not self.quadratic:
            nothing = np.zeros(1, np.intp)
            yield False, Sharings(nothing, nothing, np.zeros(1, np.uint64), np.zeros(1, np.uint8))
            return
        for inverted, target in self._targets(self.quadratic):
            for sharings in self.shares.sharings(target):
                yield inverted, sharings

    def _build(self, drafts: _Drafts, at: int, forms: int) -> Gadget:
        outputs, shares = dict(drafts.linear_outputs), self.shares
        if self.quadratic:
            pair = (drafts.sharings.first[at], drafts.sharings.second[at])
            numbers = [(shares.earlier[share], shares.later[share]) for share in pair]
            terms = tuple(tuple(shares.terms[n] for n in both if n) for both in numbers)
            outputs[self.quadratic] = _Output(terms, drafts.inverted)
        return _wire_up(self.function, self.linear, forms, outputs)


def _bounds(sharings: Sharings) -> NDArray[np.uint8]:
    return sharings.gates + np.bitwise_count(sharings.needs)


def _select(sharings: Sharings, keep: NDArray[np.bool_]) -> Sharings:
    return sharings if keep.all() else Sharings._make(part[keep] for part in sharings)


def _wire_up(
    function: BooleanFunction, linear: LinearLayer, forms: int, outputs: dict[str, _Output]
) -> Gadget:
    taken = (*function.inputs, *function.tables)
    stem = next(letter for letter in "tnpqrs" if letter not in taken)
    gates: dict[tuple[str, ...], Gate] = {}

    def gate(kind: str, *operands: str) -> str:
        new = Gate(f"{stem}{len(gates) + 1}", kind, operands)
        return gates.setdefault((kind, *operands), new).wire

    def term_wire(term: ShareTerm) -> str:
        operands = [gate("not", wires[f]) if f in term.negated else wires[f] for f in term.forms]
        return gate(term.kind, *operands) if term.kind else operands[0]

    shares = (f"{name}{share}" for name in function.inputs for share in (0, 1))
    wires = dict(zip(linear.shares, shares, strict=True))
    for a, b in linear.gates(forms):
        wires[a ^ b] = gate("xor", wires[a], wires[b])
    ends = {}
    for name in function.tables:
        parts = [[term_wire(term) for term in share] for share in outputs[name].shares]
        first, second = (gate("xor", *part) if len(part) > 1 else part[0] for part in parts)
        ends[name] = (first, gate("not", second) if outputs[name].inverted else second)
    return Gadget(inputs=function.inputs, gates=tuple(gates.values()), outputs=ends)
