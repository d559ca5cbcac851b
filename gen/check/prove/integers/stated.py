"""The description's products and remainders. Their bits are fresh atoms, with the right samples."""

from collections import defaultdict
from collections.abc import Callable

from ..bits.forms import MAJORITY, ONE, UNKNOWN_BIT, AtomGate, Bits, Forms
from ..bits.moves import padded
from .multiples import reduced_addends, summed
from .quantities import BitWiring, Quantity, trailing_zeros
from .sampling import LANE_BITS, bit_key, lanes_of_form, lanes_of_forms, samples_of_bits, values_of

_MOST_ONES_FOR_GATES = 2  # of a constant factor. Such a product is one sum, and mixes with others
_MOST_BITS_FOR_GATES = 8  # of a product that the sweep can follow, above its low zeros
_OPEN_BITS = 6  # of a longer one. They may be a rotation's amount, or equal some sum's


class StatedWord:
    """The `forms` spell the least residue of `meaning`.

    Each of the `values` is that residue; or, if the modulus is a power of two, congruent to it.
    """

    def __init__(self, forms: Bits, meaning: Quantity, modulus: int) -> None:
        self.forms, self.meaning, self.modulus = forms, meaning, modulus
        self.values: list[Quantity] = []

    def run(self, place: int, width: int) -> Bits | None:
        """So many bits from that place up. Past a remainder's width they are zeros."""
        is_cut = self.modulus.bit_count() == 1
        if is_cut and place + width > len(self.forms):
            return None
        return padded(self.forms[place:], width)


class StatedWords:
    def __init__(self, forms: Forms) -> None:
        self._forms = forms
        self.operands: set[int] = set()  # their forms, and the complements of those
        self.factor_keys: set[int] = set()  # the keys of the bits that a cipher multiplies
        self.by_lowest_bit: dict[int, StatedWord] = {}  # if that is an atom; and by its complement
        self.remainders: dict[int, list[StatedWord]] = defaultdict(list)  # by the top bit's key
        self.places: dict[int, list[tuple[StatedWord, int]]] = defaultdict(list)  # by a bit's key
        self._residue_bits: set[int] = set()
        self._wirings: dict[Bits, BitWiring] = {}
        self._results: dict[tuple[BitWiring, BitWiring, BitWiring, int], Bits] = {}

    def wiring(self, forms: Bits) -> BitWiring:
        while forms and not forms[-1]:
            forms = forms[:-1]
        if forms not in self._wirings:
            self._wirings[forms] = made = BitWiring.of_forms(forms)
            for quantity, _, _ in made.strands if len(forms) < LANE_BITS else ():
                quantity.samples = lanes_of_forms(quantity.forms)
        return self._wirings[forms]

    def product(self, a: Bits, b: Bits, width: int, by_gates: Callable[[int], Bits]) -> Bits:
        """The low bits of a product. `by_gates` gives any number of those."""
        a, b = sorted((a[:width], b[:width]), reverse=True, key=lambda forms: max(forms, default=0))
        factor, modulus = self.wiring(b), 1 << width
        rows = width if factor.strands else factor.constant.bit_count()
        if not self.wiring(a).strands or rows <= 1:
            return by_gates(width)
        zeros = trailing_zeros(factor.ones)
        if rows <= _MOST_ONES_FOR_GATES or width - zeros <= _MOST_BITS_FOR_GATES:
            result = self._result(a, b, (), modulus, lambda: by_gates(width))
        else:
            result = self._result(a, b, (), modulus, None, low=by_gates(zeros + _OPEN_BITS))
        self.factor_keys.update(bit_key(lanes_of_form(form)) for form in a + b)
        if not factor.strands and factor.constant & 1:  # decryption may undo it
            self._note_operands(result)
            undone = Quantity.sum([(pow(factor.constant, -1, modulus), self.wiring(result))])
            self.add_value(StatedWord(padded(a, width), undone, modulus), undone)
        return result

    def remainder(self, a: Bits, b: Bits, c: Bits, modulus: int) -> Bits:
        """Of a b + c."""
        number, factor = (a, self.wiring(b)) if self.wiring(a).strands else (b, self.wiring(a))
        is_multiple = not (factor.strands or any(c))
        if is_multiple and (addends := reduced_addends(number, factor.constant, modulus)):
            total = Quantity.sum((1, self.wiring(each)) for each in addends)
            result = self._result(a, b, c, modulus, lambda: summed(self._forms, addends), total)
        else:
            result = self._result(a, b, c, modulus, None)
        self._residue_bits.update(form for form in result if form > ONE)
        return result

    def note_sum(self, a: Bits, b: Bits, result: Bits) -> None:
        """A sum with a remainder is long, and a sweep of its carries would be slow."""
        if self._residue_bits and not self._residue_bits.isdisjoint(a + b):
            self._note_operands(a + b)
            total = Quantity.sum([(1, self.wiring(a)), (1, self.wiring(b))])
            self.add_value(StatedWord(result, total, 1 << len(result)), total)

    def add_value(self, word: StatedWord, value: Quantity) -> None:
        """The code's results are compared with a word once it has a value."""
        for place, form in enumerate(() if word.values else word.forms):
            if key := bit_key(lanes_of_form(form)):
                self.places[key].append((word, place))
        word.values.append(value)

    def _result(
        self,
        a: Bits,
        b: Bits,
        c: Bits,
        modulus: int,
        by_gates: Callable[[], Bits] | None,
        residue: Quantity | None = None,
        low: Bits = (),
    ) -> Bits:
        x, y, z = map(self.wiring, (a, b, c))
        if known := self._results.get((x, y, z, modulus)) or self._results.get((y, x, z, modulus)):
            return known
        self._note_operands(a + b + c)
        meaning = Quantity.sum([(1, BitWiring.of(Quantity.product(x, y))), (1, z)])
        is_cut = not modulus & modulus - 1
        zeros = trailing_zeros(x.ones) + trailing_zeros(y.ones) if is_cut and not c else 0
        forms = by_gates() if by_gates else self._atoms(a, b, c, modulus, meaning, zeros, low)
        word = StatedWord(padded(forms, (modulus - 1).bit_length()), meaning, modulus)
        if not by_gates and word.forms[0] > ONE:
            self.by_lowest_bit |= {word.forms[0]: word, word.forms[0] ^ ONE: word}
        if residue or is_cut or meaning.most < modulus:
            self.add_value(word, residue or meaning)
        if not is_cut:
            self.remainders[bit_key(lanes_of_form(word.forms[-1]))].append(word)
        self._results[x, y, z, modulus] = word.forms
        return word.forms

    def _atoms(
        self, a: Bits, b: Bits, c: Bits, modulus: int, meaning: Quantity, zeros: int, low: Bits
    ) -> Bits:
        """The first ones are copies of the `low` forms, which a window can open."""
        operands = zip(*map(values_of, (a, b, c)), strict=True)
        width = min(modulus - 1, meaning.most).bit_length()
        samples = samples_of_bits([(x * y + z) % modulus for x, y, z in operands], width)
        if meaning.least == meaning.most:
            return tuple(samples)
        gates = [AtomGate(MAJORITY, (form, form, 0)) for form in low] + [UNKNOWN_BIT] * width
        return (0,) * zeros + tuple(map(self._forms.atom, samples[zeros:], gates[zeros:]))

    def _note_operands(self, forms: Bits) -> None:
        self.operands.update(form ^ flip for form in (0, *forms) for flip in (0, ONE))
