"""Shows that a combination is zero modulo some number, as a polynomial. All of it is exact.

Sums are opened down to products. Those are grouped by the bits of their multipliers, and what each
such bit multiplies, its **row**, must be zero in turn. So the degree never passes two, and a chain
of products takes time in proportion to its length.
"""

from collections import defaultdict
from collections.abc import Callable
from math import gcd

from ....symbolic.terms import mask
from .bounds import constant_floor
from .combinations import IntegerSum
from .quantities import BitWiring, Quantity
from .sampling import LANE_BITS
from .stated import StatedWord, StatedWords

_MOST_OPENED = 200  # terms of a row

_Flat = dict[int, int]
"""Coefficients by variable: a form, or a negative number for a floor. 0 stands for one."""

_CongruenceRow = dict[int | BitWiring, int]
_RowKey = frozenset[tuple[int | BitWiring, int]]


class _NotZero(Exception):
    """Something is left that nothing can cancel."""


class Congruences:
    """Modulo one number, which need not be prime."""

    def __init__(self, modulus: int, words: StatedWords, tick: Callable[[], None]) -> None:
        self._modulus, self._words, self._tick = modulus, words, tick
        self._variables: dict[int, int] = {}
        self._zero_rows: set[_RowKey] = set()
        self._flats: dict[tuple[BitWiring, object], _Flat] = {}
        self._runs: dict[tuple[Quantity, int, int], BitWiring] = {}
        self._word: StatedWord | None = None

    def is_small(self, goal: IntegerSum, word: StatedWord, most: int = 0) -> bool:
        """Whether the goal's least residue is at most `most`. It is meant to show `word`."""
        self._word, waiting, met = word, [goal], set[_RowKey]()
        try:
            while waiting:
                self._tick()
                rows = self._distinct(self._rows(waiting.pop(), most))
                for row in self._distinct([self._in_runs(each) for each in rows]):
                    if (key := frozenset(row.items())) not in met and key not in self._zero_rows:
                        met.add(key)
                        waiting.append(_combination(row))
                most = 0
        except _NotZero:
            return False
        self._zero_rows |= met
        return True

    def _rows(self, goal: IntegerSum, most: int) -> list[_CongruenceRow]:
        """Rows such that, if all are zero, the goal is at most `most`."""
        rows: dict[int, _CongruenceRow] = defaultdict(lambda: defaultdict(int))
        multipliers: set[int] = set()
        while goal.floors or goal.products or self._open_word(goal, multipliers, is_any=True):
            self._open_sums(goal)
            self._group_products(goal, rows, multipliers)
        for variable, factor in goal.bits.items():
            rows[variable][0] += factor
        left = {variable: self._reduced(row) for variable, row in rows.items()}
        rest = [(v, row) for v, row in left.items() if row and v not in multipliers]
        monomials = [(v, w, factor) for v, row in rest for w, factor in row.items()]
        if any(v < 0 or not isinstance(w, int) or w < 0 for v, w, _ in monomials):
            raise _NotZero
        half = self._modulus // 2
        signed = [(factor + half) % self._modulus - half for _, _, factor in monomials]
        least = (goal.constant + sum(each for each in signed if each < 0)) % self._modulus
        if least + sum(map(abs, signed)) > most:
            raise _NotZero
        return [row for variable, row in left.items() if row and variable in multipliers]

    def _open_sums(self, goal: IntegerSum) -> None:
        modulus = self._modulus
        while goal.floors:
            quantity, floors = goal.take_newest()
            if quantity.twin and quantity.twin[0] is self._word:
                goal.add_twin(quantity.twin[1], floors)
            elif quantity.forms:
                goal.add_bits(quantity, floors, self._variables)
            else:
                for place, factor in floors.items():
                    if not (factor := factor % modulus):
                        continue
                    if place:
                        _add_carry(goal, factor, quantity, place)
                    else:
                        goal.add_meaning(factor, quantity)

    def _open_word(self, goal: IntegerSum, kept: set[int], *, is_any: bool) -> bool:
        """Get rid of the newest word's lowest bit, by what the word means. Says if there was one.

        Unless `is_any`, a word that is a product of unknowns stays.
        """
        known, modulus = self._words.by_lowest_bit, self._modulus
        found = [
            (word.meaning.serial, form)
            for form in goal.bits.keys() & known.keys()
            if goal.bits[form] % modulus and form not in kept
            if not (word := known[form]).modulus % modulus and (is_any or not word.meaning.depth)
        ]
        if not found:
            return False
        word = known[form := max(found)[1]]
        factor = goal.bits[form] % modulus * (1 if form == word.forms[0] else -1)
        goal.add(-factor, self._words.wiring(word.forms))
        goal.add_meaning(factor, word.meaning)
        return True

    def _group_products(
        self, goal: IntegerSum, rows: dict[int, _CongruenceRow], multipliers: set[int]
    ) -> None:
        """The multiplier of a product is the operand with fewer products behind it."""
        products = [
            (x, y, rest) if x.depth <= y.depth else (y, x, rest)
            for (x, y), factor in goal.products.items()
            if (rest := factor % self._modulus)
        ]
        goal.products.clear()
        for multiplier in {b for b, a, _ in products if b.depth < a.depth}:
            multipliers.update(filter(None, self._flat(multiplier)))
        for b, a, factor in products:
            if not a.depth and multipliers.issuperset(filter(None, self._flat(a))):
                a, b = b, a
            if a.depth or multipliers.issuperset(filter(None, self._flat(b))):
                for variable, weight in self._flat(b).items():
                    if variable:
                        rows[variable][a] += factor * weight
                    else:
                        goal.add(factor * weight, a)
            else:
                _multiply_out(goal, rows, multipliers, factor, self._flat(a), self._flat(b))

    def _flat(self, wiring: BitWiring) -> _Flat:
        """In bits and floors alone."""
        if (wiring, self._word) not in self._flats:
            goal = IntegerSum([(1, wiring)])
            while goal.floors or self._open_word(goal, set(), is_any=False):
                self._open_sums(goal)
            if any(factor % self._modulus for factor in goal.products.values()):
                raise _NotZero
            terms = {0: goal.constant, **goal.bits}.items()
            flat = {v: factor % self._modulus for v, factor in terms if factor % self._modulus}
            self._flats[wiring, self._word] = flat
        return self._flats[wiring, self._word]

    def _in_runs(self, row: _CongruenceRow) -> _CongruenceRow:
        """With each sum opened that is used whole. A row with 5 x then looks like one with x."""
        opened: _CongruenceRow = defaultdict(int)
        waiting = list(row.items())
        for each, factor in waiting:
            if isinstance(each, int):
                opened[each] += factor
                continue
            opened[0] += factor * each.constant
            for weight, quantity, low, width in each.runs():
                is_whole = not low and not quantity.most >> width
                if is_whole and quantity.parts and len(waiting) < _MOST_OPENED:
                    waiting += ((part, factor * weight * x) for x, part in quantity.parts)
                    continue
                if (run := (quantity, low, width)) not in self._runs:
                    self._runs[run] = BitWiring.of(quantity).moved(-low, mask(width))
                opened[self._runs[run]] += factor * weight
        return self._reduced(opened)

    def _reduced(self, row: _CongruenceRow) -> _CongruenceRow:
        modulus = self._modulus
        return {each: rest for each, factor in row.items() if (rest := factor % modulus)}

    def _distinct(self, rows: list[_CongruenceRow]) -> list[_CongruenceRow]:
        """Rows of which all are multiples. Each has a one, if it had a unit."""
        modulus, found = self._modulus, list[tuple[int | BitWiring, _CongruenceRow]]()
        others = []
        for row in rows:
            if any(
                row == self._reduced({each: row[lead] * x for each, x in base.items()})
                for lead, base in found
                if lead in row
            ):
                continue
            lead = next((each for each, x in row.items() if gcd(x, modulus) == 1), None)
            if lead is None:
                others.append(row)
            else:
                inverse = pow(row[lead], -1, modulus)
                found.append((lead, {each: x * inverse % modulus for each, x in row.items()}))
        return [*(row for _, row in found), *others]


def _add_carry(goal: IntegerSum, factor: int, quantity: Quantity, place: int) -> None:
    """A floor that has not cancelled must be constant, unless it is part of an operand."""
    if (value := constant_floor(quantity, place)) is not None:
        goal.constant += factor * value
    elif quantity.depth:
        raise _NotZero
    else:
        variable = -quantity.serial * LANE_BITS - place
        goal.bits[variable] = goal.bits.get(variable, 0) + factor


def _multiply_out(
    goal: IntegerSum,
    rows: dict[int, _CongruenceRow],
    multipliers: set[int],
    factor: int,
    a: _Flat,
    b: _Flat,
) -> None:
    """Each monomial goes to one row, whichever way round it comes. A bit is its own square."""
    for v, x in a.items():
        x *= factor
        rank = v not in multipliers, v
        for w, y in b.items():
            if not v or not w or v == w > 0:
                if v or w:
                    goal.bits[v or w] = goal.bits.get(v or w, 0) + x * y
                else:
                    goal.constant += x * y
            elif rank < (w not in multipliers, w):
                rows[v][w] += x * y
            else:
                rows[w][v] += x * y


def _combination(row: _CongruenceRow) -> IntegerSum:
    goal = IntegerSum()
    for each, factor in row.items():
        if isinstance(each, BitWiring):
            goal.add(factor, each)
        elif each:
            goal.bits[each] = factor
        else:
            goal.constant += factor
    return goal
