"""Turns terms into the forms of their bits."""

import random
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import filterfalse

from ...symbolic.terms import InputKind, Symbolic, TermOp, UnknownInput, WordTerm, in_order
from .binary_products import BinaryProducts
from .bits.forms import ONE, SAMPLES, UNKNOWN_BIT, Bits
from .bits.moves import MOVES, constant_bits, padded
from .cells import CellForms
from .integers.reading import IntegerReader

_HALF = SAMPLES // 2
_TERMS_A_TICK = 2048
_GENUINE, _RANDOM = 24, 8  # of the samples: with the right tag, and with a tag that is all wrong


class Blaster:
    """`settle` sees each result that has gates or XORs behind it, and may give equal forms."""

    def __init__(
        self, forms: CellForms, settle: Callable[[WordTerm, Bits], Bits], tick: Callable[[], None]
    ) -> None:
        self.forms, self._settle, self._tick = forms, settle, tick
        self._integers = IntegerReader(forms, self._expand, tick)
        self.done = self._integers.done
        self.unknowns: dict[int, tuple[UnknownInput, int]] = {}  # by form, with the bit's number
        self._binary = BinaryProducts(forms, self.done)
        self._operations: dict[TermOp, Callable[..., Bits]] = {
            TermOp.UNKNOWN: self._unknown,
            TermOp.XOR: lambda term, a, b: self.xor(a, b),
            TermOp.AND: lambda term, a, b: self.and_(a, b),
            TermOp.OR: self._or,
            TermOp.SUM: self._sum,
            TermOp.PRODUCT: self._product,
            TermOp.CARRYLESS: self._carryless,
            TermOp.BINARY_PRODUCT: self._binary.product,
            TermOp.REMAINDER: self._remainder,
            TermOp.SELECT: self._select,
            TermOp.IS_ZERO: self._is_zero,
            TermOp.LOOKUP: lambda term, a: forms.lookup(term.attr, padded(a, term.attr.bits)),
        }

    def blast(self, roots: Iterable[Symbolic]) -> None:
        """Terms that are read as integers may get their forms only when those are asked for."""
        integers, roots = self._integers, list(roots)
        order = in_order(roots, integers if integers.is_reading else self.done)
        terms = self._binary.to_blast(self._ticking(order), roots)
        self._expand(filterfalse(integers.takes, terms) if integers.is_reading else terms)

    def _expand(self, terms: Iterable[WordTerm]) -> None:
        done = self.done
        for term in terms:
            args = [constant_bits(a) if isinstance(a, int) else done[a] for a in term.args]
            if move := MOVES.get(term.op):
                done[term] = move(term, *args)
            else:
                done[term] = self._settle(term, self._operations[term.op](term, *args))

    def bits(self, value: Symbolic, width: int) -> Bits:
        if isinstance(value, int):
            return padded(constant_bits(value), width)
        if value not in self.done:
            self.blast([value])
        return padded(self.done[value], width)

    def xor(self, a: Bits, b: Bits) -> Bits:
        width = max(len(a), len(b))
        return self.forms.xor(padded(a, width), padded(b, width))

    def and_(self, a: Sequence[int], b: Sequence[int]) -> Bits:
        return tuple(map(self.forms.majority, a, b, (0,) * len(a)))

    def sum(self, a: Bits, b: Bits, carry: int = 0, width: int | None = None) -> Bits:
        """With its carry out, unless a `width` cuts it."""
        width = width or max(len(a), len(b)) + 1
        a, b, carries, majority = padded(a, width), padded(b, width), [carry], self.forms.majority
        for x, y in zip(a[:-1], b[:-1], strict=True):
            carries.append(carry := majority(x, y, carry))
        return self.forms.xor(a, b, carries)

    def _ticking(self, terms: list[WordTerm]) -> Iterator[WordTerm]:
        for start in range(0, len(terms), _TERMS_A_TICK):
            self._tick()
            yield from terms[start : start + _TERMS_A_TICK]

    def _unknown(self, term: WordTerm) -> Bits:
        unknown: UnknownInput = term.attr
        bits = tuple(self.forms.atom(each, UNKNOWN_BIT) for each in _samples(unknown))
        self.unknowns.update((form, (unknown, at)) for at, form in enumerate(bits))
        return bits

    def _or(self, term: WordTerm, a: Bits, b: Bits) -> Bits:
        width = max(len(a), len(b))
        return tuple(map(self.forms.majority, padded(a, width), padded(b, width), (ONE,) * width))

    def _select(self, term: WordTerm, bit: Bits, if_set: Bits, if_clear: Bits) -> Bits:
        changes = self.xor(if_set, if_clear)
        return self.xor(if_clear, self.and_(changes, padded(bit, 1) * len(changes)))

    def _is_zero(self, term: WordTerm, a: Bits) -> Bits:
        if ONE in a:
            return (0,)
        found = 0
        for bit in a:
            found = self.forms.majority(found, bit, ONE)
        return (found ^ ONE,)

    def _sum(self, term: WordTerm, a: Bits, b: Bits, carry: Bits) -> Bits:
        result = self.sum(a, b, carry[0] if carry else 0)
        if not (carry or self.forms.is_in_code):
            self._integers.words.note_sum(a, b, result)
        return result

    def _product(self, term: WordTerm, a: Bits, b: Bits) -> Bits:
        def by_gates(width: int) -> Bits:
            return self._rows(a, b, min(width, term.ones.bit_length()))

        if self.forms.is_in_code:
            return by_gates(term.attr)
        return self._integers.words.product(a, b, term.attr, by_gates)

    def _remainder(self, term: WordTerm, a: Bits, b: Bits, c: Bits) -> Bits:
        return self._integers.words.remainder(a, b, c, term.attr)

    def _rows(self, a: Bits, b: Bits, width: int) -> Bits:
        result = tuple[int, ...]()
        if sum(bit > ONE for bit in b) > sum(bit > ONE for bit in a):
            a, b = b, a
        for at, bit in enumerate(b[:width]):
            if bit:
                row = self.and_(a[: width - at], (bit,) * len(a))
                result = self.sum(result, (0,) * at + row, width=min(width, at + len(a) + 1))
        return result

    def _carryless(self, term: WordTerm, a: Bits, b: Bits) -> Bits:
        result = tuple[int, ...]()
        for at, bit in enumerate(b):
            result = self.xor(result, (0,) * at + self.and_(a, (bit,) * len(a)))
        return result


def _samples(unknown: UnknownInput) -> list[int]:
    """The two halves of the samples differ only in their noise, which shows what is masked."""
    draw = random.Random(f"{unknown.name} {unknown.at}").getrandbits
    if unknown.secrecy is InputKind.NOISE:
        return [draw(SAMPLES) for _ in range(unknown.bits)]
    halves = [draw(_HALF) for _ in range(unknown.bits)]
    if unknown.secrecy is InputKind.FORGERY:  # most are wrong in just a bit or two
        single = _HALF - _GENUINE - _RANDOM
        halves = [
            1 << (8 * unknown.at + at) % single | draw(_RANDOM) << single
            for at in range(unknown.bits)
        ]
    return [half << _HALF | half for half in halves]
