"""Matches the bits of sums that the code groups in another way, undoes, or makes limb by limb.

Bit i of a sum is the top bit of a number modulo 2^(i+1). Two such numbers are equal if their
addends cancel. If their lower bits differ, the samples of the top ones agree only by chance.
"""

from collections.abc import Callable, Container

from ...symbolic.terms import Symbolic, WordTerm
from .addends import AddendTotal, Addition
from .bits.forms import ONE, Bits, has_stray, upright

_LONGEST = 256  # bits, up to which limbs are joined


class RegroupedSums:
    def __init__(self, bits_of: Callable[[Symbolic, int], Bits]) -> None:
        self._bits_of = bits_of
        self._unindexed: list[tuple[WordTerm, Bits]] = []
        self._places: dict[int, tuple[Addition, int]] = {}  # of each upright bit of a result
        self._added = {0}  # the upright bits of addends
        self._carried: dict[int, Addition] = {}  # by the upright carry out, which is its top bit

    def note(self, term: WordTerm, result: Bits) -> None:
        """Take in a SUM of either side, and again if the sweep has replaced some of its bits."""
        self._unindexed.append((term, result))

    def compare(self, form: int, described: int) -> bool | None:
        """Whether two upright forms are equal, or None if sums do not tell. Only True is sure."""
        a, b = self._word_up_to(form), self._word_up_to(described)
        if not (a and b):
            return None
        are_carries = self.is_carry_out(form) and self.is_carry_out(described)
        are_in_line, width = len(a) == len(b), min(len(a), len(b))
        a, b = a[-width:], b[-width:]  # a sum with low zeros in an addend may skip those limbs
        if not _look_alike(a, b):
            # A comparison can be made in many ways.
            return False if are_in_line and not are_carries else None
        difference = AddendTotal(self._places, width)
        difference.add(a, 1)
        difference.add(b, -1)
        for each in difference.sums():
            difference.open(*each)
            if difference.is_zero():
                return True
        # Regrouping changes what a sum carries out.
        return False if are_in_line and are_carries else None

    def undone(self, form: int, samples: Container[int]) -> int | None:
        """The equal bit of an addend, if all other addends cancel, as they do in decryption.

        It is sought only if `samples` has those of each upright bit of the sum, up to this one.
        """
        word = self._word_up_to(form)
        if not word or not all(upright(bit & ONE) in samples for bit in word):
            return None
        total = AddendTotal(self._places, len(word))
        total.add(word, 1)
        for at, (addition, times) in enumerate(total.sums()):
            if not (at and _look_alike(addition.result[: len(word)], word)):  # which is the goal
                total.open(addition, times)
                top = total.top_bit()
                if top is not None and top != form and not has_stray(top):
                    return top
        return None

    def is_carry_out(self, form: int) -> bool:
        """Of an upright form that has been compared."""
        place = self._places.get(form)
        return place is not None and place[1] + 1 == len(place[0].result)

    def _word_up_to(self, form: int) -> Bits:
        """The low bits of the sum that made an upright form, or their complements. It is last."""
        for term, result in self._unindexed:
            self._index(term, result)
        self._unindexed.clear()
        if form not in self._places:
            return ()
        addition, at = self._places[form]
        flip = addition.result[at] ^ form
        return tuple(bit ^ flip for bit in addition.result[: at + 1])

    def _index(self, term: WordTerm, result: Bits) -> None:
        a, b = (self._bits_of(each, len(result)) for each in term.args[:2])
        while len(result) > 1 and not (result[-1] or any(a[-2:] + b[-2:])):
            result, a, b = result[:-1], a[:-1], b[:-1]  # zeros above the carry out
        self._added.update(map(upright, a + b))
        [carry], below = self._bits_of(term.args[2], 1), 0
        if carry > ONE and (low := self._carried.get(upright(carry))):
            flip, below = low.result[-1] ^ carry, len(low.result) - 1
            result, a, b = (
                tuple(bit ^ flip for bit in lower[:-1]) + upper
                for lower, upper in ((low.result, result), (low.a, a), (low.b, b))
            )
            carry = low.carry ^ flip
        addition = Addition(term, result, a, b, carry)
        for at in range(below, len(result)):
            bit = upright(result[at])
            if bit in self._added and bit not in self._places:  # it is older than this sum
                continue
            first, place = self._places.setdefault(bit, (addition, at))
            if first.term is term and place == at:
                self._places[bit] = addition, at
        if result and not (a[-1] or b[-1]) and len(result) < _LONGEST:
            carry_out = upright(result[-1])
            if self._carried.setdefault(carry_out, addition).term is term:
                self._carried[carry_out] = addition


def _look_alike(a: Bits, b: Bits) -> bool:
    """Whether their samples are those of one number, or of a number and its complement."""
    return len(a) == len(b) and {(x ^ y) & ONE for x, y in zip(a, b, strict=True)} in ({0}, {ONE})
