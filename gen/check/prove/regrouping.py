"""Matches the bits of sums that the code groups in another way, or makes limb by limb.

Bit i of a sum is the top bit of a number modulo 2^(i+1). Two such numbers are equal if their
addends cancel. If their lower bits differ, the samples of the top ones agree only by chance.
"""

from collections import Counter
from collections.abc import Callable
from typing import NamedTuple

from ...symbolic.terms import Symbolic, WordTerm
from .bits.forms import ONE, Bits, upright

_MOST_OPENED = 32  # sums, for one comparison
_LONGEST = 256  # bits, up to which limbs are joined


class _Addition(NamedTuple):
    """The result is congruent to a + b + carry. All three numbers are equally long."""

    term: WordTerm
    result: Bits
    a: Bits
    b: Bits
    carry: int


class RegroupedSums:
    def __init__(self, bits_of: Callable[[Symbolic, int], Bits]) -> None:
        self._bits_of = bits_of
        self._unindexed: list[tuple[WordTerm, Bits]] = []
        self._places: dict[int, tuple[_Addition, int]] = {}  # of each upright bit of a result
        self._carried: dict[int, _Addition] = {}  # by the upright carry out, which is its top bit

    def note(self, term: WordTerm, result: Bits) -> None:
        """Take in a SUM of either side, and again if the sweep has replaced some of its bits."""
        self._unindexed.append((term, result))

    def compare(self, form: int, described: int) -> bool | None:
        """Whether two upright forms are equal, or None if sums do not tell. Only True is sure."""
        for term, result in self._unindexed:
            self._index(term, result)
        self._unindexed.clear()
        if form not in self._places or described not in self._places:
            return None
        places = self._places[form], self._places[described]
        a, b = (_with_upright_top(addition.result[: at + 1]) for addition, at in places)
        are_carries = all(at + 1 == len(addition.result) for addition, at in places)
        if len(a) != len(b):
            return None
        if any((x ^ y) & ONE for x, y in zip(a, b, strict=True)):
            return None if are_carries else False  # a comparison can be made in many ways
        if self._cancel(a, b):
            return True
        return False if are_carries else None  # regrouping changes what a sum carries out

    def _index(self, term: WordTerm, result: Bits) -> None:
        a, b = (self._bits_of(each, len(result)) for each in term.args[:2])
        [carry], below = self._bits_of(term.args[2], 1), 0
        if carry > ONE and (low := self._carried.get(upright(carry))):
            flip, below = low.result[-1] ^ carry, len(low.result) - 1
            result, a, b = (
                tuple(bit ^ flip for bit in lower[:-1]) + upper
                for lower, upper in ((low.result, result), (low.a, a), (low.b, b))
            )
            carry = low.carry ^ flip
        addition = _Addition(term, result, a, b, carry)
        for at in range(below, len(result)):
            bit = upright(result[at])
            if bit in (0, upright(a[at]), upright(b[at])):
                continue
            first, place = self._places.setdefault(bit, (addition, at))
            if first.term is term and place == at:
                self._places[bit] = addition, at
        if result and not (a[-1] or b[-1]) and len(result) < _LONGEST:
            carry_out = upright(result[-1])
            if self._carried.setdefault(carry_out, addition).term is term:
                self._carried[carry_out] = addition

    def _cancel(self, a: Bits, b: Bits) -> bool:
        """Whether a - b is zero, once the newest sums in it are replaced by their addends."""
        width = len(a)
        sums: dict[Bits, tuple[_Addition, int]] = {}  # each with its coefficient
        weights = Counter[int]()  # of upright forms, and of the constant

        def add_bits(word: Bits, times: int) -> None:
            for at, bit in enumerate(word):
                weights[ONE] += (bit & 1) * times << at
                weights[upright(bit)] += (-times if bit & 1 else times) << at

        def add(word: Bits, times: int) -> None:
            addition, at = self._places.get(upright(word[-1]), (None, 0))
            if addition and at == width - 1:
                known = addition.result[:width]
                if word != known and _complement(word) == known:
                    word, times = known, -times
                    weights[ONE] += times
                if word == known:
                    if times := times + sums.pop(word, (addition, 0))[1]:
                        sums[word] = addition, times
                    return
            add_bits(word, times)

        add(a, 1)
        add(b, -1)
        for _ in range(_MOST_OPENED):
            if sums:
                addition, times = sums.pop(max(sums, key=lambda word: sums[word][0].term.serial))
                add(addition.a[:width], times)
                add(addition.b[:width], times)
                add_bits((addition.carry,), times)
        return not sums and not any(form and each % 2**width for form, each in weights.items())


def _complement(word: Bits) -> Bits:
    return tuple(bit ^ ONE for bit in word)


def _with_upright_top(word: Bits) -> Bits:
    return _complement(word) if word[-1] & 1 else word
