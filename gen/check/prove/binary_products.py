"""Matches the code's products in a binary field with the description's.

Each bit of a described product is an atom, which is also known by its quadratic. The code's partial
products, and all that is linear in them, are **withheld**: they get quadratics, and no forms. Once
a form is needed, the latest terms behind it that have described quadratics become those atoms.
"""

from collections.abc import Iterable, Iterator, Sequence
from operator import attrgetter

from ...symbolic.stops import Unmodelled
from ...symbolic.terms import Symbolic, Term, TermOp, remembered, set_bits
from .forms import ONE, UNKNOWN_BIT, Bits, Forms, has_stray, random_tags, xor_all
from .moves import constant_bits, padded
from .quadratics import ALWAYS, carryless_product, lifted, linear_result
from .spaced_products import SpacedProducts, has_gaps

_MULTIPLYING = (TermOp.AND, TermOp.CARRYLESS, TermOp.PRODUCT)
_MOST_UNMATCHED = 8  # partial products in one XOR. A cipher's own choices by masks have fewer


class BinaryProducts:
    """`done` has the forms of the terms that have been blasted."""

    def __init__(self, forms: Forms, done: dict[Term, Bits]) -> None:
        self._forms, self._done = forms, done
        self._tags = random_tags(b"carries" + forms.seed)
        self._described = {0: 0, ALWAYS: ONE}  # forms, by their quadratics
        self._has_product = False

    def product(self, term: Term, a: Bits, b: Bits) -> Bits:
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

    def to_blast(self, order: Iterable[Term], roots: Sequence[Symbolic]) -> Iterable[Term]:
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


class _Withheld:
    """Serves one run of the blaster."""

    def __init__(
        self, done: dict[Term, Bits], described: dict[int, int], spaced: SpacedProducts
    ) -> None:
        self._done, self._described, self._spaced = done, described, spaced
        self._quadratics: dict[Symbolic, Bits] = {}
        self._lifted: dict[Symbolic, Bits] = {}
        self._partial_products: set[Term] = set()

    def others(self, order: Iterable[Term], roots: Sequence[Symbolic]) -> Iterator[Term]:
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

    def _linear(self, term: Term) -> Bits | None:
        known = self._quadratics
        operands = [known[each] if each in known else self._lift(each) for each in term.args]
        return self._spaced.follow(term, operands) or linear_result(term, operands)

    def _partial_product(self, term: Term) -> Bits | None:
        """If it looks like one. A wrong guess only puts off the term's blasting."""
        a, b = map(self._forms_of, term.args)
        if term.op is TermOp.AND and not (_masks(a, b) or _masks(b, a)):
            return None
        if term.op is TermOp.PRODUCT and not (has_gaps(a) and has_gaps(b)):
            return None
        if not a or not b or has_stray(max(a + b)):
            return None
        a, b = map(self._lift, term.args)
        if term.op is TermOp.AND:
            return tuple(map(int.__and__, a, b))
        if term.op is TermOp.PRODUCT:
            return self._spaced.product(term, a, b)
        return carryless_product(a, b)

    def _release(self, wanted: Symbolic) -> list[Term]:
        """The withheld terms that must be blasted to give this one a form."""
        if wanted not in self._quadratics:
            return []
        unmatched = self._match(wanted)
        if len(self._partial_products.intersection(unmatched)) > _MOST_UNMATCHED:
            raise Unmodelled(
                "computes a product in a binary field that was not shown to be the description's"
            )
        for term in unmatched:
            del self._quadratics[term]
        return unmatched

    def _match(self, wanted: Symbolic) -> list[Term]:
        """Give forms to the latest terms behind it that are described, and list those between."""
        described, quadratics = self._described, self._quadratics
        unmatched, waiting = set[Term](), [wanted]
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

    def _forms_of(self, value: Symbolic) -> Bits:
        return constant_bits(value) if isinstance(value, int) else self._done[value]

    def _lift(self, value: Symbolic) -> Bits:
        if value not in self._lifted:
            self._lifted[value] = lifted(self._forms_of(value))
        return self._lifted[value]


def _masks(mask: Bits, word: Bits) -> bool:
    """Whether the first is copies of one bit, and neither is a constant."""
    copies = list(filter(None, mask))
    return len(copies) > 1 and len(set(copies)) == 1 and min(copies[0], max(word, default=0)) > ONE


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
