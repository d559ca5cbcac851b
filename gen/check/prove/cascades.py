"""Notices when the code has parted from the description for good.

A bit may have the samples of one of the description's by chance, and miss being equal to it. But
after a true difference every later bit misses too, and each is made from those that missed before.
"""

from .bits.forms import has_stray, upright
from .derivations import Derivations

_LONGEST_CHAIN = 3


class Cascade:
    def __init__(self, derivations: Derivations) -> None:
        self._derivations = derivations
        self._chains: dict[int, int] = {}  # for each miss, the most in a row that lead to it

    def is_hopeless(self, missed: int) -> bool:
        """Take in an upright form that has missed, and say whether to give up."""
        longest, waiting, seen = 0, [missed], {missed}
        for form in waiting:
            for operand in map(upright, self._derivations.operands(form)):
                if operand in self._chains:
                    longest = max(longest, self._chains[operand])
                elif operand not in seen and has_stray(operand):
                    seen.add(operand)
                    waiting.append(operand)
        self._chains[missed] = longest + 1
        return longest >= _LONGEST_CHAIN
