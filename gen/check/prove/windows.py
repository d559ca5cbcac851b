"""Shows that two forms are equal, from a small window of the circuit behind them.

Forms outside the window are free, except for the XORs that hold between them. So a window can
prove a claim, but it may fail on one that is true. It is then widened.
"""

from itertools import islice

from ...symbolic.terms import set_bits
from .bits.forms import MAJORITY, UNKNOWN_BIT, AtomGate, has_hint, upright, xor_all
from .bits.spans import LabelledSpan
from .deciding import WindowCircuit, can_be_set
from .derivations import Derivations
from .flat_circuits import FlatCircuit

_MOST_STEPS = 20_000  # to find the atoms in which two forms differ
_MOST_OPEN = 3000
_MOST_SEARCHED = 600  # to express one operand by the window's inputs
_MOST_TO_INDICES = 64
_WIDENINGS = (0, 4, 16, 64, 256, 1024)
_MOST_RELATED = 128  # forms among which XORs are sought. Each doubles the odds of a false one


class Window:
    """Some open forms, whose derivations count, behind an XOR of upright forms: the roots."""

    def __init__(self, derivations: Derivations, most_atoms: int = _MOST_STEPS) -> None:
        """It gives up on two forms that differ in more than `most_atoms`."""
        self._derivations, self._most_atoms = derivations, most_atoms
        self._roots: list[int] = []
        self._open: dict[int, list[int]] = {}  # with the upright operands of each
        self._span, self._spanning = LabelledSpan(), list[int]()  # of the inputs

    def __len__(self) -> int:
        return len(self._open)

    def shows_equal(self, a: int, b: int, most_widening: int = _WIDENINGS[-1]) -> bool:
        """A window serves one such claim."""
        if (a ^ b) & 1 or not self.open_difference(a, b):
            return False
        for count in _WIDENINGS:
            if count > most_widening or not self.widen(count):
                break
            if can_be_set(self.circuit()) is False:
                return True
            if not count and self._reach_indices() and can_be_set(self.circuit()) is False:
                return True
        return False

    def open_difference(self, a: int, b: int) -> bool:
        """Open the atoms of a ^ b, newest first, until the rest is an XOR of what the window has.

        That opens all that only the code has, and what else is a function of the inputs of that.
        """
        rest = a ^ b
        for atom in filter(None, islice(self._derivations.atoms_in((a, b)), _MOST_STEPS)):
            self._roots.append(atom)
            rest ^= atom
            self._open_root(atom)
            if len(self._open) > _MOST_OPEN or len(self._roots) > self._most_atoms:
                return False
            is_trusted = len(self._span) <= _MOST_RELATED or not rest
            if is_trusted and (label := self._span.label_of(rest)) is not None:
                self._roots += (self._spanning[at] for at in set_bits(label))
                return True
        return False

    def widen(self, count: int) -> bool:
        """Open so many more forms, the newest first. Says whether any were left."""
        inputs = set(filter(self._can_open, self.inputs())) if count else set()
        if count and not inputs:
            return False
        for _ in range(count):
            if inputs:
                inputs.remove(form := max(inputs, key=self._derivations.age))
                operands = self._open[form] = self._operands(form)
                inputs.update(x for x in operands if x not in self._open and self._can_open(x))
        return True

    def _reach_indices(self) -> bool:
        """Open what lies between the window and the indices of its look-ups, if that is little.

        It may pass through a much older cell that shares some index bits. Says whether it did.
        """
        indices, found = LabelledSpan(), dict[int, list[int]]()

        def take_index(form: int) -> None:
            gate = self._derivations.of(form)[0]
            if isinstance(gate, AtomGate) and (gate.table, len(gate.operands)) != (MAJORITY, 3):
                for operand in gate.operands:
                    indices.add(upright(operand), 0)

        for form in self._open:
            take_index(form)
        waiting = set(self.inputs()) if len(indices) else set()
        while waiting and len(found) < _MOST_TO_INDICES:
            waiting.remove(form := max(waiting, key=self._derivations.age))
            if indices.label_of(form) is None and self._can_open(form):
                take_index(form)
                found[form] = self._operands(form)
                waiting.update(x for x in found[form] if x not in self._open)
        if waiting:
            return False
        self._open |= found
        return bool(found)

    def inputs(self) -> list[int]:
        used = [*self._roots, *(operand for each in self._open.values() for operand in each)]
        return [form for form in dict.fromkeys(used) if form not in self._open]

    def circuit(self) -> WindowCircuit:
        of, flat = self._derivations.of, FlatCircuit()
        forms = sorted([*self._open, *self.inputs()], key=self._derivations.age)
        sums = {0: 0}  # the value of each upright form, in the circuit
        span = LabelledSpan()  # an input may be the XOR of older ones, and of open gates
        unrelated = len(forms) - _MOST_RELATED if len(forms) > 2 * _MOST_RELATED else 0
        for at, form in enumerate(forms):
            derivation, is_complement = of(form)
            if form not in self._open:
                known = span.label_of(form)
                sums[form] = flat.new_input() if known is None else known
            elif isinstance(derivation, AtomGate):
                operands = [sums[upright(each)] ^ each & 1 for each in derivation.operands]
                sums[form] = flat.new_gate(derivation.table, operands) ^ is_complement
            else:
                sums[form] = xor_all(map(sums.__getitem__, self._open[form]))
            if at >= unrelated and len(span) < _MOST_RELATED:
                span.add(form, sums[form])
        return flat.circuit(xor_all(map(sums.__getitem__, self._roots)))

    def _can_open(self, form: int) -> bool:
        return self._derivations.of(form)[0] != UNKNOWN_BIT

    def _operands(self, form: int) -> list[int]:
        derivation = self._derivations.of(form)[0]
        parts = derivation.operands if isinstance(derivation, AtomGate) else derivation
        return list(filter(None, map(upright, parts)))

    def _admit(self, form: int) -> None:
        if self._span.add(form, 1 << len(self._spanning)):
            self._spanning.append(form)

    def _open_root(self, root: int) -> None:
        if root in self._open or not self._can_open(root):
            return
        self._open[root] = waiting = self._operands(root)
        if not has_hint(root):
            for operand in waiting:
                self._express(operand)
            return
        waiting = waiting.copy()
        while waiting and len(self._open) <= _MOST_OPEN:
            if not has_hint(form := waiting.pop()):
                self._admit(form)
            elif form not in self._open:
                self._open[form] = self._operands(form)
                waiting += self._open[form]

    def _express(self, wanted: int) -> None:
        """Open what lies between a form and the inputs so far, if nothing else does."""
        found: dict[int, list[int]] = {}
        waiting = [wanted]
        oldest = min(map(self._derivations.age, self._spanning), default=0)
        while waiting:
            form = waiting.pop()
            if form in found or form in self._open or self._span.label_of(form) is not None:
                continue
            is_too_far = len(found) > _MOST_SEARCHED or self._derivations.age(form) < oldest
            if is_too_far or not self._spanning or not self._can_open(form):
                self._admit(wanted)
                return
            found[form] = self._operands(form)
            waiting += found[form]
        self._open |= found
