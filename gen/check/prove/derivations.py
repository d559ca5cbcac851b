"""The circuit behind any form, read from the history of forms."""

import heapq
from collections.abc import Iterable, Iterator

from .bits.forms import AtomGate, Bits, Derivation, Forms, upright


class Derivations:
    """Knows each form, up to its complement, by the first way in which it was made."""

    def __init__(self, forms: Forms) -> None:
        self._history = forms.history
        self._known: dict[int, tuple[int, int, Derivation]] = {0: (0, 0, ())}

    def catch_up(self) -> None:
        known = self._known
        for entry in self._history:
            for form, derivation in entry:
                if (key := upright(form)) not in known:
                    known[key] = len(known), form & 1, derivation
        self._history.clear()

    def __contains__(self, form: int) -> bool:
        return form in self._known

    def age(self, form: int) -> int:
        """Of an upright form. It is greater than that of each operand."""
        return self._known[form][0]

    def of(self, form: int) -> tuple[Derivation, bool]:
        """How an upright form was made, and whether it is the complement of a gate's result.

        An XOR's parts give it only up to complements, so they are to be made upright too.
        """
        _, is_complement, derivation = self._known[form]
        return derivation, bool(is_complement)

    def operands(self, form: int) -> Bits:
        """What an upright form was made from: a gate's operands, or an XOR's parts."""
        derivation = self._known[form][2]
        return derivation.operands if isinstance(derivation, AtomGate) else derivation

    def atoms_in(self, forms: Iterable[int]) -> Iterator[int | None]:
        """The upright atoms in the XOR of these forms, newest first, with None for other steps.

        Taking the newest form apart first lets all that the forms have in common cancel.
        """
        odd: set[int] = set()
        queue: list[tuple[int, int]] = []

        def toggle(parts: Iterable[int]) -> None:
            for form in filter(None, map(upright, parts)):
                if form in odd:
                    odd.remove(form)
                else:
                    odd.add(form)
                    heapq.heappush(queue, (-self._known[form][0], form))

        toggle(forms)
        while odd:
            if (form := heapq.heappop(queue)[1]) in odd:
                odd.remove(form)
                derivation = self._known[form][2]
                if not isinstance(derivation, AtomGate):
                    toggle(derivation)
                yield form if isinstance(derivation, AtomGate) else None
