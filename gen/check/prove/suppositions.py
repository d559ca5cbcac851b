"""Proves things only for the inputs on which one bit has a given value.

Code may branch on whether a tag is right, since it returns that. So each answer is a case.
"""

from collections.abc import Sequence

from ...symbolic.terms import Symbolic, WordTerm, select
from .algebra import Algebra, Mismatch
from .bits.forms import ONE


class Supposing:
    """Answers as `algebra` does, but for the inputs on which the bit `holds` is set."""

    def __init__(self, algebra: Algebra, holds: Symbolic = 1) -> None:
        self._algebra, self.holds = algebra, holds

    def constant(self, term: WordTerm) -> int | None:
        if (value := self._algebra.constant(term)) is not None or self.holds == 1:
            return value
        width = term.ones.bit_length()
        guesses = dict.fromkeys((self._sampled(term, width), 0, term.ones))
        return next((each for each in guesses if not self.mismatch([term], [each], width)), None)

    def mismatch(
        self, found: Sequence[Symbolic], wanted: Sequence[Symbolic], width: int
    ) -> tuple[int, Mismatch] | None:
        excused = [select(self.holds, *pair) for pair in zip(found, wanted, strict=True)]
        return self._algebra.mismatch(excused, wanted, width)

    def _sampled(self, term: WordTerm, width: int) -> int:
        """Its value in a sample where the bit is set, if there is one."""
        bits = self._algebra.likely_bits
        sample = max((bits(self.holds, 1)[0] & ONE).bit_length() - 1, 0)
        return sum((bit >> sample & 1) << at for at, bit in enumerate(bits(term, width)))
