"""Matches the code's products in a binary field with the description's.

Each bit of a described product is an atom, which is also known by its quadratic. The code's partial
products, and all that is linear in them, are **withheld**: they get quadratics, and no forms. Once
a form is needed, the latest terms behind it that have described quadratics become those atoms.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from operator import and_, attrgetter

from ...symbolic.stops import Unmodelled
from ...symbolic.terms import Symbolic, TermOp, WordTerm, remembered, set_bits
from .bits.forms import ONE, UNKNOWN_BIT, Bits, Forms, has_stray, random_tags, xor_all
from .bits.moves import constant_bits, padded
from .quadratics import ALWAYS, carryless_product, lifted, linear_result
from .spaced_products import SpacedProducts

_MULTIPLYING = (TermOp.AND, TermOp.CARRYLESS, TermOp.PRODUCT)
_MOST_UNMATCHED = 8  # partial products in one XOR. A cipher's own choices by masks have fewer


class BinaryProducts:
    """`done` has the forms of the terms that have been blasted."""

    def __init__(self, forms: Forms, done: dict[WordTerm, Bits]) -> None:
        self._forms, self._done = forms, done
        self._tags = random_tags(b"carries" + forms.seed)
        self._described = {0: 0, ALWAYS: ONE}  # forms, by their quadratics
        self._has_product = False

    def product(self, term: WordTerm, a: Bits, b: Bits) -> Bits:
        """The description's. What a constant bit of an operand adds to it needs no atom."""
        modulus, self._has_product = term.attr, True
        parts: list[list[int]] = [[] for _ in range(modulus.bit_length() - 1)]
        varying_a, varying_b = (tuple(0 if bit == ONE else bit for bit in each) for each in (a, b))
        for factor, bits in ((a, varying_b), (b, a)):
            constant = sum(1 << at for at, bit in enumerate(factor) if bit == ONE)
            for bit, places in zip(bits, _multiples(constant, modulus), strict=False):
                for at in places if bit else ():
                    parts[at].append(bit)
        products = _reduced(carryless_product(lifted(varying_a), lifted(varying_b)), modulus)
        return tuple(map(self._described_bit, products, parts))

    def to_blast(self, order: Iterable[WordTerm], roots: Sequence[Symbolic]) -> Iterable[WordTerm]:
        """Those of these terms that need blasting, each of which must be done before the next."""
        if not (self._has_product and self._forms.is_in_code):
            return order
        withheld = _Withheld(self._done, self._described, SpacedProducts(self._tags))
        return withheld.others(order, roots)

    def _described_bit(self, product: int, linear: list[int]) -> int:
        quadratic = product ^ lifted([xor_all(linear)])[0]
        if quadratic not in self._described:
            parts = [self._forms.atom(product & ONE, UNKNOWN_BIT)] if product else []
            self._described[quadratic] = self._forms.sum_of((*parts, *linear))
        return self._described[quadratic]


class _Factor:
    """A number that has forms, with the signs that it is an operand of a partial product."""

    __slots__ = ("bits", "has_gaps", "has_strays", "is_mask", "varies")

    def __init__(self, forms: Bits) -> None:
        greatest = max(forms, default=0)
        self.bits, self.varies, self.has_strays = lifted(forms), greatest > ONE, has_stray(greatest)
        self.is_mask = self.varies and forms.count(greatest) == len(forms) - forms.count(0) > 1
        self.has_gaps = not any(map(all, pairwise(forms)))


class _Withheld:
    """Serves one run of the blaster."""

    def __init__(
        self, done: dict[WordTerm, Bits], described: dict[int, int], spaced: SpacedProducts
    ) -> None:
        self._done, self._described, self._spaced = done, described, spaced
        self._quadratics: dict[Symbolic, Bits] = {}
        self._factors: dict[Symbolic, _Factor] = {}
        self._partial_products: set[WordTerm] = set()

    def others(self, order: Iterable[WordTerm], roots: Sequence[Symbolic]) -> Iterator[WordTerm]:
        quadratics = self._quadratics
        for term in order:
            if not quadratics.keys().isdisjoint(term.args):
                if (bits := self._linear(term)) is not None:
                    quadratics[term] = bits
                    continue
                for operand in term.args:
                    yield from self._release(operand)
            if term.op in _MULTIPLYING and (bits := self._partial_product(term)) is not None:
                quadratics[term] = bits
                self._partial_products.add(term)
            else:
                yield term
        for root in roots:
            yield from self._release(root)

    def _linear(self, term: WordTerm) -> Bits | None:
        known = self._quadratics
        operands = []
        for each in term.args:
            if each in known:
                operands.append(known[each])
            elif factor := self._factor(each):
                operands.append(factor.bits)
            else:
                return None
        return self._spaced.follow(term, operands) or linear_result(term, operands)

    def _partial_product(self, term: WordTerm) -> Bits | None:
        """If it looks like one. A wrong guess only puts off the term's blasting."""
        a, b = map(self._factor, term.args)
        if not (a and b) or a.has_strays or b.has_strays:  # strays may lead to an earlier fault
            return None
        if term.op is TermOp.AND:
            is_masking = (a.is_mask and b.varies) or (b.is_mask and a.varies)
            return tuple(map(and_, a.bits, b.bits)) if is_masking else None
        if term.op is TermOp.PRODUCT:
            return self._spaced.product(term, a.bits, b.bits) if a.has_gaps and b.has_gaps else None
        return carryless_product(a.bits, b.bits)

    def _release(self, wanted: Symbolic) -> list[WordTerm]:
        """The withheld terms that must be blasted to give this one a form."""
        if wanted not in self._quadratics:
            return []
        unmatched = self._match(wanted)
        if not self._partial_products.isdisjoint(unmatched):
            self._refresh(unmatched)
            unmatched = self._match(wanted)
        if len(self._partial_products.intersection(unmatched)) > _MOST_UNMATCHED:
            raise Unmodelled(
                "computes a product in a binary field that was not shown to be the description's"
            )
        for term in unmatched:
            del self._quadratics[term]
        return unmatched

    def _match(self, wanted: Symbolic) -> list[WordTerm]:
        """Give forms to the latest terms behind it that are described, and list those between."""
        described, quadratics = self._described, self._quadratics
        unmatched, waiting = set[WordTerm](), [wanted]
        while waiting:
            term = waiting.pop()
            if isinstance(term, int) or term not in quadratics or term in unmatched:
                continue
            if all(map(described.__contains__, quadratics[term])):
                self._done[term] = tuple(map(described.__getitem__, quadratics.pop(term)))
            else:
                unmatched.add(term)
                waiting += term.args
        return sorted(unmatched, key=attrgetter("serial"))

    def _refresh(self, terms: list[WordTerm]) -> None:
        """An earlier product may be a part of this one, and is an atom by now."""
        for term in terms:
            if term not in self._partial_products:
                self._quadratics[term] = self._linear(term) or self._quadratics[term]

    def _factor(self, value: Symbolic) -> _Factor | None:
        """None for a term that is read as an integer, and so has no forms yet."""
        if value not in self._factors:
            if isinstance(value, WordTerm) and value not in self._done:
                return None
            forms = constant_bits(value) if isinstance(value, int) else self._done[value]
            self._factors[value] = _Factor(forms)
        return self._factors[value]


def _reduced(polynomial: Bits, modulus: int) -> Bits:
    *low_powers, degree = set_bits(modulus)
    bits = list(polynomial)
    while len(bits) > degree:
        top = bits.pop()
        for power in low_powers:
            bits[len(bits) - degree + power] ^= top
    return padded(tuple(bits), degree)


@remembered
def _multiples(constant: int, modulus: int) -> list[list[int]]:
    """The powers of x in the constant's product with 1, with x, and so on."""
    multiples = []
    for _ in range(modulus.bit_length() - 1):
        multiples.append(set_bits(constant))
        constant = min(constant << 1, constant << 1 ^ modulus)
    return multiples
