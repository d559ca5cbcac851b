"""Reads the code's arithmetic on the description's factors as wirings, in place of gates."""

from collections.abc import Callable, Iterable
from functools import reduce
from operator import xor

from ....symbolic.stops import Unmodelled
from ....symbolic.terms import Symbolic, TermOp, WordTerm, in_order, mask, set_bits
from ..bits.forms import ONE, Bits, Forms
from .bounds import tighten
from .matching import RunMatcher
from .quantities import BitWiring, Quantity, trailing_zeros
from .sampling import LANE_BITS, bit_key, sample
from .stated import StatedWords

_MOST_OVERLAID = 6  # strands, which a shift by way of XORs may cancel again
_MOST_ROWS_AS_GATES = 24  # a rotation by a secret may multiply a few bytes by a power of two
_STARTS = frozenset({TermOp.SUM, TermOp.PRODUCT, TermOp.AND})
_LOGIC = frozenset({TermOp.XOR, TermOp.OR, TermOp.AND})
_MOVES = frozenset({TermOp.FIELD, TermOp.SHIFT, TermOp.ROTATE, TermOp.JOIN, TermOp.SPREAD})


class UnmatchedProduct(Unmodelled):
    """The bits of a product are needed, and it is none of the description's."""


class _FormsOnDemand(dict[WordTerm, Bits]):
    def __init__(self, supply: Callable[[WordTerm], None]) -> None:
        self._supply = supply

    def __missing__(self, term: WordTerm) -> Bits:
        self._supply(term)
        return self[term]


class IntegerReader:
    """A term that is read gets its forms when all its bits are matched, or else when asked for.

    `done` holds the forms of terms, and `expand` puts there the gates of some terms, in order.
    """

    def __init__(
        self, forms: Forms, expand: Callable[[Iterable[WordTerm]], None], tick: Callable[[], None]
    ) -> None:
        self.words = StatedWords(forms)
        self.done: dict[WordTerm, Bits] = _FormsOnDemand(self._make_gates)
        self._forms, self._expand = forms, expand
        self._matcher = RunMatcher(self.words, tick)
        self._wirings: dict[WordTerm, BitWiring] = {}
        self._odd_parts: dict[BitWiring, BitWiring] = {}
        self._rows: dict[WordTerm, int] = {}  # of each product, if it were made of gates

    def __contains__(self, term: object) -> bool:
        return term in self.done or term in self._wirings

    @property
    def is_reading(self) -> bool:
        return self._forms.is_in_code and bool(self.words.operands)

    def takes(self, term: WordTerm) -> bool:
        """Read a term of the code whose operands are read or done, if it is such arithmetic."""
        if term.op not in _STARTS and self._wirings.keys().isdisjoint(term.args):
            return False
        wiring = self._read(term)
        return wiring is not None and self._keeps(term, self._matcher.matched(wiring))

    def _make_gates(self, term: WordTerm) -> None:
        needed = in_order([term], self.done)
        if not self._is_cheap(needed):
            raise UnmatchedProduct(
                "computes a product or a remainder that was not shown to be the description's"
            )
        self._expand(needed)

    def _is_cheap(self, needed: list[WordTerm]) -> bool:
        return sum(self._rows.get(term, 0) for term in needed) <= _MOST_ROWS_AS_GATES

    def _keeps(self, term: WordTerm, wiring: BitWiring) -> bool:
        if all(quantity.forms for quantity, _, _ in wiring.strands):
            if not wiring.is_plain and all(map(self._has_forms, term.args)):
                return False
            self.done[term] = self._spelled(wiring)
            if wiring.is_plain:
                self._wirings[term] = wiring
            return True
        if not wiring.is_plain and len(wiring.strands) > _MOST_OVERLAID:
            return False
        self._wirings[term] = wiring
        if (
            self._looks_like_factor(wiring)
            and self._is_cheap(in_order([term], self.done))
            and self.words.operands.issuperset(self.done[term])
        ):
            del self._wirings[term]
        return True

    def _has_forms(self, value: Symbolic) -> bool:
        return isinstance(value, int) or value in self.done

    def _looks_like_factor(self, wiring: BitWiring) -> bool:
        """A sum that the description multiplies must be in the same forms here."""
        keys = self.words.factor_keys
        return bool(keys) and all(
            bit_key(quantity.samples >> (at if is_repeated else place - at)) in keys
            for (quantity, at, is_repeated), ones in wiring.strands.items()
            for place in set_bits(ones)
        )

    def _spelled(self, wiring: BitWiring) -> Bits:
        width = wiring.ones.bit_length()
        layers = [[ONE * (wiring.constant >> place & 1) for place in range(width)]]
        for (quantity, at, is_repeated), ones in wiring.strands.items():
            if not wiring.is_plain:
                layers.append([0] * width)
            for place in set_bits(ones):
                layers[-1][place] ^= quantity.forms[at if is_repeated else place - at]
        return tuple(layers[0]) if wiring.is_plain else self._forms.xor(*layers)

    def _read(self, term: WordTerm) -> BitWiring | None:
        if term.op in _MOVES:
            return _moved(term, *map(self._wiring, term.args))
        if term.op in (TermOp.SUM, TermOp.PRODUCT):
            # In a field, a product with one wrong operand must not be left to the gates.
            counted = any if term.op is TermOp.PRODUCT and self.words.remainders else all
            unknown = [each for each in term.args if isinstance(each, WordTerm)]
            if not counted(map(self._is_arithmetic, unknown)):
                return None
            operands = [self._plain(each) for each in term.args]
            if term.op is TermOp.SUM:
                return self._sum(operands)
            whole = self._product(term, *operands)
            return whole and whole.moved(0, mask(term.attr))
        if term.op is TermOp.AND and isinstance(term.args[1], WordTerm):
            return self._masked(term) if all(map(self._is_arithmetic, term.args)) else None
        if term.op in _LOGIC and not self._wirings.keys().isdisjoint(term.args):
            return _logic(term.op, *map(self._wiring, term.args))
        return None

    def _is_arithmetic(self, value: Symbolic) -> bool:
        if isinstance(value, int) or value in self._wirings:
            return True
        return self.words.operands.issuperset(self.done[value])

    def _wiring(self, value: Symbolic) -> BitWiring:
        if isinstance(value, int):
            return BitWiring(value, {})
        return self._wirings.get(value) or self.words.wiring(self.done[value])

    def _plain(self, value: Symbolic) -> BitWiring:
        if (wiring := self._wiring(value)).is_plain:
            return wiring
        assert isinstance(value, WordTerm)
        return self.words.wiring(self.done[value])

    def _sum(self, operands: list[BitWiring]) -> BitWiring | None:
        operands = [each for each in operands if each.ones]
        ones = [each.ones for each in operands]
        if sum(ones) == reduce(xor, ones, 0):
            return reduce(xor, operands, BitWiring(0, {}))
        bits = {each.only_bit() for each in operands if each.strands}
        if len(bits) == 1 and (bit := bits.pop()):
            if_set = sum(each.constant ^ each.varying for each in operands)
            return BitWiring.chosen(bit, sum(each.constant for each in operands), if_set)
        zeros = min(map(trailing_zeros, ones))
        total = Quantity.sum((1, each.moved(-zeros)) for each in operands)
        if self.words.remainders and any(each.constant & each.varying for each in operands):
            tighten(total)
        return _sampled(total, zeros)

    def _product(self, term: WordTerm, a: BitWiring, b: BitWiring) -> BitWiring | None:
        a, b = (a, b) if a.strands else (b, a)
        if not b.strands and (bit := a.only_bit()):
            return BitWiring.chosen(
                bit, a.constant * b.constant, (a.constant ^ a.varying) * b.constant
            )
        zeros = trailing_zeros(a.ones), trailing_zeros(b.ones)
        if not b.strands and b.constant.bit_count() == 1:
            return a.moved(zeros[1])
        self._rows[term] = min(a.ones.bit_count(), b.ones.bit_count())
        return _sampled(Quantity.product(*map(self._odd_part, (a, b))), sum(zeros))

    def _odd_part(self, wiring: BitWiring) -> BitWiring:
        """Always the same object, so that the rows of one product are seen to be alike."""
        if wiring not in self._odd_parts:
            self._odd_parts[wiring] = wiring.moved(-trailing_zeros(wiring.ones))
        return self._odd_parts[wiring]

    def _masked(self, term: WordTerm) -> BitWiring | None:
        """A number under a mask of one bit is their product."""
        a, b = map(self._wiring, term.args)
        for value, other in ((a, b), (b, a)):
            if not other.strands:
                return value.moved(0, other.constant)
            bit = other.only_bit() if value.is_plain and other.is_plain else None
            if bit and not value.ones & ~other.varying:
                flipped = value.ones & other.constant
                if flipped in (0, value.ones):
                    is_set = BitWiring.chosen(bit, int(flipped > 0), int(not flipped))
                    return self._product(term, value, is_set)
        return None


def _sampled(quantity: Quantity, zeros: int) -> BitWiring | None:
    if quantity.most >> LANE_BITS - 1:
        return None
    sample(quantity)
    return BitWiring.of(quantity).moved(zeros)


def _moved(term: WordTerm, *operands: BitWiring) -> BitWiring | None:
    a, attr = operands[0], term.attr
    match term.op:
        case TermOp.FIELD:
            return a.moved(-attr[0], mask(attr[1]))
        case TermOp.SHIFT:
            return a.moved(attr)
        case TermOp.ROTATE:
            a = a.moved(0, kept := mask(attr[1]))
            return a.moved(-attr[0]) ^ a.moved(attr[1] - attr[0], kept)
        case TermOp.JOIN:
            placed = (x.moved(at * attr, mask(attr) << at * attr) for at, x in enumerate(operands))
            return reduce(xor, placed)
    a = a.moved(0, 1)
    if not a.strands:
        return BitWiring(a.constant * mask(attr), {})
    bit = a.only_bit() if a.is_plain else None
    return bit and BitWiring.chosen(bit, a.constant * mask(attr), (1 - a.constant) * mask(attr))


def _logic(op: TermOp, a: BitWiring, b: BitWiring) -> BitWiring | None:
    if op is TermOp.XOR or (op is TermOp.OR and not a.ones & b.ones):
        return a ^ b
    if b.strands:
        return None
    return a.moved(0, b.constant) if op is TermOp.AND else a.moved(0, ~b.constant) ^ b
