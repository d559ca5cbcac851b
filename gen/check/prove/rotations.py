"""Matches the bits of a rotation by a secret, however the code turns it, or turns it back.

For each value of the amount, all of those gates only pass bits on. So a form is split into its
**cases**: for each value of the amount, a form that equals it then. Equal cases are a proof.
"""

import operator
from collections import defaultdict
from collections.abc import Mapping
from functools import reduce
from typing import NamedTuple

from ...symbolic.terms import TermOp, WordTerm, mask
from .bits.forms import MAJORITY, ONE, UNKNOWN_BIT, AtomGate, Bits, has_hint, upright, xor_all
from .bits.spans import LabelledSpan
from .deciding import gate_result
from .derivations import Derivations
from .truth_tables import variable

_MOST_AMOUNT_BITS = 6
_MOST_UNDONE = 2  # of the rotations that take one bit
_MOST_KEPT = 200_000  # cases of forms, for all rotations
_DEEPEST = 24  # steps from an old form back to the amount
_MOST_SPLIT = 5000  # forms, for one rotation


class _RotationStages(NamedTuple):
    """Selections, each of which takes the last one's result, and the next bit of one amount."""

    word: Bits  # what the first takes
    amount: Bits


class SecretRotations:
    """The `derivations` must have caught up before each question."""

    def __init__(self, derivations: Derivations, done: Mapping[WordTerm, Bits]) -> None:
        self._derivations, self._done = derivations, done
        self._of_terms: dict[WordTerm, _RotationStages] = {}
        self._of_forms: dict[int, _RotationStages] = {}
        self._of_inputs: dict[int, dict[Bits, _RotationStages]] = defaultdict(dict)
        self._cases: dict[_RotationStages, _AmountCases] = {}  # sliced code interleaves rotations

    def describe(self, selection: WordTerm, result: Bits) -> None:
        """Take in a SELECT of the description."""
        bit, _, word = selection.args
        if isinstance(bit, int) or not (isinstance(word, int) or word in self._done):
            return
        if isinstance(word, int):  # as in the mask for a shift by a secret
            earlier = _RotationStages((), ())
        elif word in self._of_terms and _is_higher_bit(bit, word.args[0]):
            earlier = self._of_terms[word]
        else:
            earlier = _RotationStages(self._done[word], ())
        stages = self._of_terms[selection] = _RotationStages(
            earlier.word, earlier.amount + self._done[bit][:1]
        )
        if len(stages.amount) <= _MOST_AMOUNT_BITS:
            self._of_forms.update(dict.fromkeys(map(upright, result), stages))
            for form in stages.word:  # which decryption gets back
                self._of_inputs[upright(form)][stages.amount[:1]] = stages

    def compare(self, form: int, described: int) -> bool | None:
        """Whether two upright forms are equal, or None if their cases do not tell.

        Only True is a proof. False says that some amount picks different described bits.
        """
        verdict = None
        if stages := self._of_forms.get(described):
            if not (differences := self._differences(stages, form, described)):
                return True
            verdict = None if any(map(has_hint, differences)) else False
        undone = [*self._of_inputs.get(described, {}).values()][: -_MOST_UNDONE - 1 : -1]
        return any(not self._differences(each, form, described) for each in undone) or verdict

    def _differences(self, stages: _RotationStages, form: int, described: int) -> list[int]:
        if stages not in self._cases:
            if sum(map(len, self._cases.values())) > _MOST_KEPT:
                self._cases.clear()
            self._cases[stages] = _AmountCases(self._derivations, stages)
        cases = self._cases[stages]
        pairs = zip(cases.of(form), cases.of(described), strict=True)
        return [a ^ b for a, b in pairs if a != b]


def _is_higher_bit(bit: WordTerm, earlier: object) -> bool:
    if not (isinstance(earlier, WordTerm) and bit.op is earlier.op is TermOp.FIELD):
        return False
    return bool(bit.args == earlier.args and bit.attr > earlier.attr)


class _AmountCases:
    """A form that cannot be split stands for itself in every case, which is always true."""

    def __init__(self, derivations: Derivations, stages: _RotationStages) -> None:
        self._derivations = derivations
        self._count, self._amount = 1 << len(stages.amount), LabelledSpan()
        for at, bit in enumerate(stages.amount):
            self._amount.add(upright(bit), variable(at, len(stages.amount)))
        self._newest = max(derivations.age(upright(bit)) for bit in stages.word + stages.amount)
        self._oldest = min(derivations.age(upright(bit)) or self._newest for bit in stages.amount)
        self._known: dict[int, Bits] = {}

    def __len__(self) -> int:
        return len(self._known) * self._count

    def of(self, wanted: int) -> Bits:
        known, path = self._known, [wanted]
        while wanted not in known:
            form = path[-1]
            is_old = self._derivations.age(form) <= self._newest
            if (table := self._table(form, _DEEPEST if is_old else 0)) is not None:
                known[path.pop()] = tuple(ONE * (table >> at & 1) for at in range(self._count))
            elif is_old or len(known) > _MOST_SPLIT:
                known[path.pop()] = (form,) * self._count
            else:
                operands = map(upright, self._derivations.operands(form))
                if (missing := next((x for x in operands if x not in known), None)) is None:
                    known[path.pop()] = self._from_operands(form)
                else:
                    path.append(missing)
        return known[wanted]

    def _table(self, form: int, depth: int) -> int | None:
        """Its truth table over the amount, if that alone decides it.

        Code that negates the amount may find those gates among much older ones.
        """
        if (table := self._amount.label_of(form)) is not None or not depth:
            return table
        derivation, is_complement = self._derivations.of(form)
        if self._derivations.age(form) < self._oldest or derivation == UNKNOWN_BIT:
            return None
        operands, tables = self._derivations.operands(form), []
        for operand in operands:
            if (table := self._table(upright(operand), depth - 1)) is None:
                return None
            tables.append(table)
        if isinstance(derivation, AtomGate):
            flips = 0, mask(self._count)
            given = [each ^ flips[x & 1] for x, each in zip(operands, tables, strict=True)]
            table = gate_result(derivation.table, given, self._count) ^ flips[is_complement]
        else:
            table = xor_all(tables)
        self._amount.add(form, table)
        return table

    def _from_operands(self, form: int) -> Bits:
        derivation, is_complement = self._derivations.of(form)
        if not isinstance(derivation, AtomGate):
            return reduce(_xor, (self._known[upright(part)] for part in derivation))
        if derivation.table != MAJORITY or len(derivation.operands) != 3:
            return (form,) * self._count
        # A majority of complements is the complement of the majority.
        a, b, c = (
            _flipped(self._known[upright(each)], each & 1 != is_complement)
            for each in derivation.operands
        )
        return tuple(map(_majority, a, b, c, (form,) * self._count))


def _majority(a: int, b: int, c: int, otherwise: int) -> int:
    """If two of the three are equal, or are complements."""
    if (apart := a ^ c) <= ONE:
        return b if apart else c
    if (apart := b ^ c) <= ONE:
        return a if apart else c
    if (apart := a ^ b) <= ONE:
        return c if apart else a
    return otherwise


def _xor(a: Bits, b: Bits) -> Bits:
    return tuple(map(operator.xor, a, b))


def _flipped(cases: Bits, is_wanted: bool) -> Bits:
    return tuple(each ^ ONE for each in cases) if is_wanted else cases
