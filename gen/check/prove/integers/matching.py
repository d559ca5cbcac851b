"""Shows that runs of the code's bits are those of a stated word. Samples say which to try."""

from collections.abc import Callable

from ....symbolic.terms import mask
from .bounds import constant_floor, is_within
from .combinations import IntegerSum, pieces
from .congruences import Congruences
from .quantities import BitWiring, Multiple, Quantity, stretches
from .sampling import bit_key, lanes_of_forms, lanes_of_run
from .stated import StatedWord, StatedWords

_MOST_STEPS = 5000  # down a chain of carries
_MOST_TRIED = 3  # words that have the samples of one run, and values of each


class RunMatcher:
    def __init__(self, words: StatedWords, tick: Callable[[], None]) -> None:
        self._words, self._tick = words, tick
        self._congruences: dict[int, Congruences] = {}
        self._twins: dict[tuple[Quantity, int, int], Quantity | None] = {}
        self._reductions: set[tuple[Quantity, int, StatedWord]] = set()

    def matched(self, wiring: BitWiring) -> BitWiring:
        """An equal wiring, in which each run that is shown to be a word's has that word's forms."""
        for (quantity, at, is_repeated), ones in list(wiring.strands.items()):
            if quantity.forms or is_repeated:
                continue
            for start, width in stretches(ones):
                low = start - at
                if low and quantity.most >> low == 1:
                    self._seek_reduction(quantity, low)
                if twin := self._twin(quantity, low, width):
                    run = mask(width) << start
                    wiring ^= BitWiring(0, {(quantity, at, False): run, (twin, start, False): run})
        return wiring

    def _twin(self, quantity: Quantity, low: int, width: int) -> Quantity | None:
        places = self._words.places.get(bit_key(quantity.samples >> low))
        if not places or (quantity, low, width) in self._twins:
            return self._twins.get((quantity, low, width))
        lanes, twin = lanes_of_run(quantity, low, width), None
        alike = [
            (word, place, forms)
            for word, place in reversed(places)
            if (forms := word.run(place, width)) and lanes_of_forms(forms) == lanes
        ]
        run = BitWiring.of(quantity).moved(-low, mask(width))
        for word, place, forms in alike[:_MOST_TRIED]:
            below, room = _bits_below(quantity, low, width, place, word)
            for value in word.values[: -_MOST_TRIED - 1 : -1]:
                goal = IntegerSum((-factor, part) for factor, part in [*below, (1 << place, run)])
                goal.add_meaning(1, value)
                if self._modulo(1 << place + width).is_small(goal, word, room):
                    twin = Quantity.spelled(forms)
                    twin.samples, twin.twin = lanes, (word, run)
                    break
            if twin:
                break
        if alike:
            self._twins[quantity, low, width] = twin
        return twin

    def _seek_reduction(self, quantity: Quantity, low: int) -> None:
        """See whether this top bit says if a number is a modulus 2^n - c or more.

        Let it be bit n of W. If c <= W < 2^n + modulus, then W - c less that bit times the modulus
        is the least residue of W - c.
        """
        for word in self._words.remainders.get(bit_key(quantity.samples >> low - 1), ()):
            if (quantity, low, word) in self._reductions:
                continue
            self._reductions.add((quantity, low, word))
            modulus, bits = word.modulus, len(word.forms)
            deficit, is_over = (1 << bits) - modulus, BitWiring.of(quantity).moved(-low)
            below, _ = _bits_below(quantity, low, bits, bits, word)
            residue = Quantity.sum([*below, (deficit, is_over), (-deficit, BitWiring(1, {}))])
            goal = IntegerSum()
            goal.add_meaning(-1, word.meaning)
            goal.add_meaning(1, residue)
            if self._modulo(modulus).is_small(goal, word) and is_within(
                [*below, (1 << bits, is_over)], deficit, (1 << bits) + modulus - 1
            ):
                self._words.add_value(word, residue)

    def _modulo(self, modulus: int) -> Congruences:
        if modulus not in self._congruences:
            self._congruences[modulus] = Congruences(modulus, self._words, self._tick)
        return self._congruences[modulus]


def _bits_below(
    quantity: Quantity, low: int, width: int, place: int, word: StatedWord
) -> tuple[list[Multiple], int]:
    """Guess the lower bits of a long number that has this run at that place, from its carries.

    Their sum is never negative, and the number that comes with it may be added without reaching the
    place. Nothing else about them is relied on.
    """
    below: list[Multiple] = []
    rest, room = IntegerSum(), mask(place)
    rest.add_floor(1 << place, quantity, low)
    for _ in range(_MOST_STEPS):
        if not room or not rest.floors:
            break
        quantity, floors = rest.take_newest()
        if quantity.twin and quantity.twin[0] is word:
            rest.add_twin(quantity.twin[1], floors)
        counted = {at: factor for at, factor in floors.items() if factor & mask(place + width)}
        highest = max(counted, default=0)
        is_dropped = highest and not quantity.forms and not pieces(quantity, counted)[-1][0]
        if is_dropped and constant_floor(quantity, highest) is not None:
            del counted[highest]
        *lower, (top_weight, top, _) = pieces(quantity, counted)
        whole = top_weight >> top
        if quantity.forms or not whole or whole << top != top_weight:
            continue
        missing = [
            (factor, BitWiring.of(quantity).moved(-start, mask(bits)))
            for weight, start, bits in lower
            if (factor := (whole << start) - weight)
        ]
        needed = sum(factor * part.bounds()[1] for factor, part in missing)
        if needed <= room and all(factor > 0 for factor, _ in missing):
            below += missing
            room -= needed
            rest.add_meaning(whole, quantity)
    return below, room
