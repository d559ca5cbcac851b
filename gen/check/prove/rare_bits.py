"""Matches the bits of secret counters and of wide comparisons, however the code makes them.

A long carry happens in no sample, so samples cannot tell a bit of x + 1 from that of x or x + 2,
nor one test of x for zero from another. Decision diagrams over the bits of x can, and they stay
small. They also prove the match.
"""

from ...symbolic.terms import TermOp, WordTerm
from .bits.forms import ONE, UNKNOWN_BIT, AtomGate, Bits, upright
from .derivations import Derivations
from .diagrams import Diagrams

_MOST_ADDED = 1024


def has_rare_bits(term: WordTerm) -> bool:
    """Whether it adds a small constant to its first operand, or tests that for zero."""
    if term.op is TermOp.IS_ZERO:
        return True
    added = term.args[1:] if term.op is TermOp.SUM else ()
    return bool(added) and all(isinstance(each, int) and each <= _MOST_ADDED for each in added)


class RareBits:
    """The `derivations` must have caught up before each `match`."""

    def __init__(self, derivations: Derivations) -> None:
        self._derivations, self._diagrams = derivations, Diagrams()
        self._waiting: list[tuple[Bits, Bits]] = []
        self._samples: set[int] = set()  # of the counters' upright bits
        self._of_forms: dict[int, int | None] = {0: 0}  # None: it is no small function of counters
        self._described = {0: 0}  # upright forms, by their diagrams
        self._oldest: int | None = None  # the age of the first variable

    def describe(self, counter: Bits, result: Bits) -> None:
        """Take in such a term of the description."""
        if not {0, *map(upright, counter)}.issuperset(map(upright, result)):
            self._waiting.append((counter, result))
            self._samples.update(upright(bit) & ONE for bit in (0, *counter, *result))

    def match(self, form: int) -> int | None:
        """For an upright function of counters: the description's equal form, or else itself."""
        if form & ONE not in self._samples:
            return None
        for counter, result in self._waiting:
            self._admit(counter, result)
        self._waiting.clear()
        diagram = self._diagram(form)
        return None if diagram is None else self._described.get(diagram, form)

    def _admit(self, counter: Bits, result: Bits) -> None:
        """A bit that is no function of earlier counters is free, whatever it may depend on."""
        for form in map(upright, counter):
            if self._diagram(form) is None:
                self._of_forms[form] = self._diagrams.new_variable()
                age = self._derivations.age(form)
                self._oldest = min(self._oldest or age, age)
        for form in map(upright, counter + result):
            if (diagram := self._diagram(form)) is not None:
                self._described.setdefault(diagram, form)

    def _diagram(self, wanted: int) -> int | None:
        known, path = self._of_forms, [wanted]
        while wanted not in known:
            derivation, is_complement = self._derivations.of(form := path[-1])
            parts = derivation.operands if isinstance(derivation, AtomGate) else derivation
            operands = [known.get(upright(part), -1) for part in parts]
            is_too_old = self._oldest is None or self._derivations.age(form) < self._oldest
            if is_too_old or derivation == UNKNOWN_BIT or None in operands:
                known.update(dict.fromkeys(path))
            elif -1 in operands:
                path.append(upright(parts[operands.index(-1)]))
            else:
                diagrams = [each or 0 for each in operands]
                if isinstance(derivation, AtomGate):
                    table = _upright_table(derivation, is_complement)
                    known[path.pop()] = self._diagrams.gate(table, diagrams)
                else:
                    known[path.pop()] = self._diagrams.parity(diagrams)
        return known[wanted]


def _upright_table(gate: AtomGate, is_complement: bool) -> int:
    """The truth table of an upright form, as a function of its upright operands."""
    table, operands = gate
    flips = sum((operand & 1) << at for at, operand in enumerate(operands))
    rows = range(1 << len(operands))
    return sum((table >> (row ^ flips) & 1 ^ is_complement) << row for row in rows)
