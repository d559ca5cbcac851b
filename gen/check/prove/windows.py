"""Shows that two forms are equal, from a small window of the circuit behind them.

Forms outside the window are free, except for the XORs that hold between them. So a window can
prove a claim, but it may fail on one that is true. It is then widened.
"""

from collections.abc import Iterable

from ...symbolic.terms import set_bits
from .deciding import WindowCircuit, WindowGate, can_be_set
from .derivations import Derivations
from .forms import UNKNOWN_BIT, AtomGate, has_stray, upright
from .spans import LinearSpan

_MOST_STEPS = 20_000  # to find the atoms in which two forms differ
_MOST_OPEN = 3000
_MOST_SEARCHED = 600  # to express one operand by the window's inputs
_WIDENINGS = (0, 4, 16, 64, 256, 1024)
_MOST_RELATED = 128  # inputs among which XORs are sought. Each doubles the odds of a false one


def are_equal(derivations: Derivations, a: int, b: int) -> bool:
    if (a ^ b) & 1 or (atoms := derivations.atoms_in((a, b), _MOST_STEPS)) is None:
        return False
    window = Window(derivations, atoms)
    if not window.open_differences():
        return False
    for count in _WIDENINGS:
        if not window.widen(count):
            return False
        if can_be_set(window.circuit()) is False:
            return True
    return False


class Window:
    """Some open forms, whose derivations count, behind the XOR of the upright forms `roots`."""

    def __init__(self, derivations: Derivations, roots: list[int]) -> None:
        self._derivations, self._roots = derivations, roots
        self._open: dict[int, list[int]] = {}  # with the upright operands of each
        self._span = LinearSpan()

    def open_differences(self) -> bool:
        """Open the roots, all that holds a stray, and what else is a function of their inputs."""
        waiting = [form for form in self._roots if has_stray(form)]
        while waiting and len(self._open) < _MOST_OPEN:
            if (form := waiting.pop()) not in self._open:
                waiting += filter(has_stray, self._take_apart(form))
        if waiting:
            return False
        for form in self.inputs(self._open):
            self._span.add(form, 0)
        for root in self._roots:
            for operand in () if root in self._open else self._take_apart(root):
                self._express(operand)
        return True

    def widen(self, count: int) -> bool:
        """Open so many more forms, the newest first. Says whether any were left."""
        inputs = set(filter(self._can_open, self.inputs()))
        if count and not inputs:
            return False
        for _ in range(count):
            if inputs:
                inputs.remove(form := max(inputs, key=self._derivations.age))
                operands = self._take_apart(form)
                inputs.update(x for x in operands if x not in self._open and self._can_open(x))
        return True

    def inputs(self, roots: Iterable[int] | None = None) -> list[int]:
        used = [*(self._roots if roots is None else roots)]
        used += (operand for operands in self._open.values() for operand in operands)
        return [form for form in dict.fromkeys(used) if form not in self._open]

    def circuit(self) -> WindowCircuit:
        """Its signals are numbered by shape alone, so that like windows are decided once."""
        age, inputs = self._derivations.age, self.inputs()
        span, free, related = LinearSpan(), list[int](), {}
        gates = [form for form in self._open if isinstance(self._derivations.of(form)[0], AtomGate)]
        # An input may be the XOR of others, and of atoms that the window computes.
        candidates = sorted([*inputs, *gates], key=age)[-_MOST_RELATED:]
        for at, form in enumerate(candidates):
            if not span.add(form, 1 << at) and form not in self._open:
                related[form] = [candidates[n] for n in set_bits(span.label_of(form) or 0)]
        free = [form for form in inputs if form not in related]
        signals = {0: 0} | {form: 2 * number for number, form in enumerate(free, 1)}
        made = []
        for form in sorted([*self._open, *related], key=age):
            derivation, is_complement = self._derivations.of(form)
            if form in related or not isinstance(derivation, AtomGate):
                parts = related.get(form) or self._open[form]
                made.append(WindowGate(None, tuple(signals[part] for part in parts)))
                is_complement = False
            else:
                operands = (signals[upright(x)] | x & 1 for x in derivation.operands)
                made.append(WindowGate(derivation.table, tuple(operands)))
            signals[form] = 2 * (len(free) + len(made)) | is_complement
        made.append(WindowGate(None, tuple(signals[root] for root in self._roots)))
        return WindowCircuit(len(free), tuple(made))

    def _can_open(self, form: int) -> bool:
        return self._derivations.of(form)[0] != UNKNOWN_BIT

    def _operands(self, form: int) -> list[int]:
        derivation = self._derivations.of(form)[0]
        parts = derivation.operands if isinstance(derivation, AtomGate) else derivation
        return list(filter(None, map(upright, parts)))

    def _take_apart(self, form: int) -> list[int]:
        if self._can_open(form):
            self._open[form] = self._operands(form)
        return self._open.get(form, [])

    def _express(self, wanted: int) -> None:
        """Open what lies between a form and the inputs so far, if nothing else does."""
        found: dict[int, list[int]] = {}
        waiting = [wanted]
        while waiting:
            form = waiting.pop()
            if form in found or form in self._open or self._span.label_of(form) is not None:
                continue
            if len(found) > _MOST_SEARCHED or not self._can_open(form):
                self._span.add(wanted, 0)
                return
            found[form] = self._operands(form)
            waiting += found[form]
        self._open |= found
