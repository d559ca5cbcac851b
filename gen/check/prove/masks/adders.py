"""Finds the sums in a plain circuit, which masked code must spell as logic on whole words.

An adder starts from the words g = a & b and p = a ^ b. The carry out of its bit i is then
g[i] ^ p[i] & c, where c is the carry out of the bit below. A word is taken for those carries only
in the bits that are the very same polynomials in the bits of g and p, however it groups them.
"""

from collections.abc import Iterator, Sequence
from itertools import permutations, product, takewhile, zip_longest
from operator import attrgetter
from typing import NamedTuple

from ....symbolic.terms import (
    InputKind,
    Symbolic,
    TermOp,
    WordTerm,
    and_,
    field,
    in_order,
    mask,
    ones,
    remade,
    remembered,
    total,
    unknown,
    xor,
)
from ....symbolic.words import shifted_left
from .polynomials import ONE_BIT, ZERO_BIT, BitPolynomial, times
from .short_cuts import with_short_cuts

_BITS = 32
_SERIAL = attrgetter("serial")
_NETWORK_OPS = (TermOp.XOR, TermOp.AND, TermOp.SHIFT, TermOp.FIELD)
_MOST_STEPS = 160  # back from the carries to g and p: enough for a ripple of one bit a step
_MOST_XORS = 16  # back from p to its two addends
_MOST_MONOMIALS = _BITS  # in a carry, which has one for each bit that may generate it


class _LogicAdder(NamedTuple):
    """Its `passing` word is a ^ b, and its first generating word is a & b ^ passing & carry."""

    a: Symbolic
    b: Symbolic
    inner: int  # the bits of both that count. Where lanes end, no carry may leave
    carry: Symbolic
    passing: Symbolic


class _CarryWord(NamedTuple):
    """A word whose `bits` are an adder's carries out. Its other bits are those of the `rest`."""

    adder: _LogicAdder
    bits: int
    rest: Symbolic

    @property
    def operands(self) -> tuple[Symbolic, ...]:
        return *self.adder, self.rest


class LogicAdders:
    """Rewrites terms as equal ones, with a sum in place of each adder that it finds."""

    def __init__(self) -> None:
        self._done: dict[Symbolic, Symbolic] = {}
        self._sums: dict[Symbolic, Symbolic] = {}  # by the XOR with which an adder ends

    def summed(self, roots: Sequence[Symbolic]) -> list[Symbolic]:
        done = self._done
        for term, found in with_short_cuts(roots, done, _carries_taken):
            args = (self._carries(found),) if found else tuple(map(done.get, term.args, term.args))
            made = term if args == term.args else remade(term, args)
            made = self._sums.get(made, made)
            # A sum may seem to have bits that the logic lacks, for which its users have no room.
            done[term] = and_(made, term.ones) if ones(made) & ~term.ones else made
        return list(map(done.get, roots, roots))

    def _carries(self, found: _CarryWord) -> Symbolic:
        a, b, inner, carry, passing, rest = map(self._done.get, found.operands, found.operands)
        whole = total(and_(a, inner), and_(b, inner), carry)
        carries = field(xor(whole, passing), 1, _BITS)
        self._sums[xor(xor(passing, carry), shifted_left(carries, 1, _BITS))] = field(
            whole, 0, _BITS
        )
        return xor(and_(carries, found.bits), and_(rest, ones(rest) & ~found.bits))


def _carries_taken(term: WordTerm) -> _CarryWord | None:
    """Those that are its operand."""
    if not _takes_carries(term) or (word := _operands(term)[0]).ones >> _BITS:
        return None
    for step in takewhile(lambda each: each.op in _NETWORK_OPS, _network(word)):
        for generating, passing in _first_steps(step):
            if adder := _adder(generating, passing):
                bits = _bits_that_carry(word, generating, passing)
                rest = word if word.ones & ~bits else 0
                return _CarryWord(adder, bits, rest) if bits & word.ones else None
    return None


def _takes_carries(term: WordTerm) -> bool:
    """Whether it moves them to the bits that they enter, or takes the one for the next word."""
    if term.op is TermOp.FIELD:
        return bool(term.attr[0] == _BITS - 1)
    return term.op is TermOp.SHIFT and term.attr == 1


def _network(word: WordTerm, *ends: WordTerm) -> Iterator[WordTerm]:
    """Some terms behind it, newest first, but none of the `ends` or behind only those."""
    edge = {word}.difference(ends)
    for _ in range(_MOST_STEPS):
        if not edge:
            return
        edge.remove(newest := max(edge, key=_SERIAL))
        yield newest
        edge.update(arg for arg in _operands(newest) if arg not in ends)


def _first_steps(term: WordTerm) -> Iterator[tuple[WordTerm, WordTerm]]:
    """Each g and p for which it looks like p & g << 1. This is only a guess."""
    if term.op is not TermOp.AND or isinstance(term.args[1], int):
        return
    for moved, passing in permutations(_operands(term)):
        moved = _operands(moved)[0] if moved.op is TermOp.FIELD else moved
        if moved.op is TermOp.SHIFT and moved.attr == 1:
            yield _operands(moved)[0], passing


def _operands(term: WordTerm) -> list[WordTerm]:
    return [arg for arg in term.args if isinstance(arg, WordTerm)]


def _adder(generating: WordTerm, passing: WordTerm) -> _LogicAdder | None:
    """One of which these are shown to be the first two words."""
    if (generating.ones | passing.ones) >> _BITS:
        return None
    parts = permutations(generating.args) if generating.op is TermOp.XOR else [(generating, 0)]
    for part, rest in parts:
        if (carry := _carry_in(part, passing)) and (pair := _pair(rest, passing)):
            return _LogicAdder(*pair, carry, passing)
    pair = _pair(generating, passing)
    return pair and _LogicAdder(*pair, 0, passing)


def _carry_in(part: Symbolic, passing: WordTerm) -> Symbolic:
    """A bit whose AND with p is that part, or else zero."""
    factors = part.args if isinstance(part, WordTerm) else ()
    return next((bit for bit in factors if ones(bit) == 1 and and_(passing, bit) is part), 0)


def _pair(generating: Symbolic, passing: WordTerm) -> tuple[Symbolic, Symbolic, int] | None:
    """Two words that have that AND and that XOR, once they are cut to the bits that follow."""
    if isinstance(generating, int):
        return None if generating else (passing, 0, mask(_BITS))
    for (both, kept), (half, inner) in product(_uncut(generating), _uncut(passing)):
        if both.op is TermOp.AND and _constant_xor(half, *both.args) == 0:
            (a, b), wanted = both.args, inner
        elif (constant := _constant_xor(half, both)) is not None:
            a, b, wanted = both, constant, inner & constant
        else:
            continue
        if not (kept ^ wanted) & both.ones:
            return a, b, inner
    return None


def _uncut(term: WordTerm) -> Iterator[tuple[WordTerm, int]]:
    """Each way to write it as a term AND a constant."""
    kept = mask(_BITS)
    yield term, kept
    while term.op is TermOp.AND and isinstance(bits := term.args[1], int):
        term, kept = _operands(term)[0], kept & bits
        yield term, kept


def _constant_xor(*values: Symbolic) -> int | None:
    """Their XOR, if all the terms in it soon cancel."""
    odd, constant = set[WordTerm](), 0
    for _ in range(_MOST_XORS):
        for each in values:
            if isinstance(each, int):
                constant ^= each
            else:
                odd ^= {each}
        if not odd:
            return constant
        odd.remove(newest := max(odd, key=_SERIAL))
        if newest.op is not TermOp.XOR:
            break
        values = newest.args
    return None


def _bits_that_carry(word: WordTerm, generating: WordTerm, passing: WordTerm) -> int:
    """Those that are the carries out. With stand-ins for g and p, all adders alike are one term."""
    stand_ins: dict[Symbolic, Symbolic] = {
        each: and_(unknown("adder", at, _BITS, InputKind.NOISE), each.ones)
        for at, each in enumerate((generating, passing))
    }
    for term in reversed([*_network(word, generating, passing)]):
        if term.op not in _NETWORK_OPS or not all(a in stand_ins for a in _operands(term)):
            return 0
        stand_ins[term] = remade(term, [stand_ins.get(a, a) for a in term.args])
    return _right_bits(stand_ins[word], stand_ins[generating], stand_ins[passing])


@remembered
def _right_bits(word: Symbolic, generating: Symbolic, passing: Symbolic) -> int:
    known: dict[WordTerm, list[BitPolynomial]] = {}

    def bits(value: Symbolic) -> list[BitPolynomial]:
        if isinstance(value, WordTerm):
            return known[value]
        return [ONE_BIT if value >> at & 1 else ZERO_BIT for at in range(value.bit_length())]

    for term in in_order([word, generating, passing]):
        known[term] = _polynomials(term, *map(bits, term.args))
        if any(len(each) > _MOST_MONOMIALS for each in known[term]):
            return 0
    right, carry = mask(_BITS), ZERO_BIT
    columns = zip_longest(bits(word), bits(generating), bits(passing), fillvalue=ZERO_BIT)
    for at, (found, g, p) in enumerate(columns):
        carry = g ^ times(p, carry)
        right &= ~((found != carry) << at)
    return right


def _polynomials(term: WordTerm, *operands: list[BitPolynomial]) -> list[BitPolynomial]:
    """Of the bits of a stand-in, or of one of the `_NETWORK_OPS`."""
    match term.op:
        case TermOp.XOR:
            return [a ^ b for a, b in zip_longest(*operands, fillvalue=ZERO_BIT)]
        case TermOp.AND:
            return list(map(times, *operands))
        case TermOp.SHIFT:
            return [ZERO_BIT] * int(term.attr) + operands[0]
        case TermOp.FIELD:
            return operands[0][term.attr[0] : sum(term.attr)]
    assert term.op is TermOp.UNKNOWN
    return [frozenset([1 << _BITS * term.attr.at + at]) for at in range(_BITS)]
