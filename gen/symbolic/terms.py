"""Terms: whole numbers that depend on unknowns. A number that is known stays a Python int.

Each function here remembers its results, so equal computations give the very same term. That
only saves work: nothing is wrong if two terms are equal without being one.
"""

from __future__ import annotations

import itertools
from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from enum import Enum, auto
from functools import cache
from typing import Any, NamedTuple, TypeVar, cast

Result = TypeVar("Result")


class TermOp(Enum):
    """Each comment gives the operands and, after a semicolon, the attribute."""

    UNKNOWN = auto()  # ; an UnknownInput
    XOR = auto()  # a, b
    AND = auto()
    OR = auto()
    SUM = auto()  # a, b, and a carry of one bit. Nothing wraps
    PRODUCT = auto()  # a, b; how many low bits are kept
    CARRYLESS = auto()  # a, b: their product as polynomials over GF(2)
    BINARY_PRODUCT = auto()  # a, b; a polynomial of higher degree, by which that is reduced
    REMAINDER = auto()  # a, b and c, of a b + c; the modulus
    FIELD = auto()  # a; its lowest bit, and how many bits
    SHIFT = auto()  # a; the distance to the left
    ROTATE = auto()  # a; the distance to the right, and the width
    JOIN = auto()  # parts, lowest first; the width of each
    SPREAD = auto()  # a bit; the width that it fills
    SELECT = auto()  # a bit, the result if it is set, and the other
    IS_ZERO = auto()  # a
    LOOKUP = auto()  # an index; the Entries

    __hash__ = object.__hash__  # Enum's own is slow


class InputKind(Enum):
    """What an unknown stands for."""

    SECRET = auto()  # keys and data
    PUBLIC = auto()  # a counter, an IV or a nonce, which may steer a branch or an address
    NOISE = auto()  # uninitialized state, on which no result may depend
    RANDOM = auto()  # the generator's bytes and one share of a key, of which the same holds
    FORGERY = auto()  # how a given tag differs from the right one

    __hash__ = object.__hash__


class UnknownInput(NamedTuple):
    name: str
    at: int  # which byte of the string of that name
    bits: int
    secrecy: InputKind


class Entries:
    """The values of a table, one for each index of `bits` bits."""

    __slots__ = ("bits", "ones", "values")

    def __init__(self, values: tuple[int, ...]) -> None:
        self.bits, self.ones = (len(values) - 1).bit_length(), 0
        self.values = values + (0,) * ((1 << self.bits) - len(values))
        for value in values:
            self.ones |= value


class WordTerm:
    """An operation on numbers. `ones` has a bit set wherever the result may."""

    __slots__ = ("args", "attr", "ones", "op", "serial")
    _serials = itertools.count()

    def __init__(self, op: TermOp, args: tuple[Symbolic, ...], attr: Any, ones: int) -> None:
        self.op, self.args, self.attr, self.ones = op, args, attr, ones
        self.serial = next(self._serials)

    def __repr__(self) -> str:
        return f"<{self.op.name}#{self.serial} {'' if self.attr is None else self.attr}>"


Symbolic = int | WordTerm
SymbolicBytes = tuple[Symbolic, ...]


def mask(bits: int) -> int:
    return (1 << bits) - 1


def ones(a: Symbolic) -> int:
    """The bits that may be set. It is also a bound on the value."""
    return a if isinstance(a, int) else a.ones


def _made(op: TermOp, args: tuple[Symbolic, ...], attr: Any, possible: int) -> Symbolic:
    return WordTerm(op, args, attr, possible) if possible else 0


@cache
def unknown(name: str, at: int, bits: int, secrecy: InputKind) -> WordTerm:
    return WordTerm(TermOp.UNKNOWN, (), UnknownInput(name, at, bits, secrecy), mask(bits))


@cache
def xor(a: Symbolic, b: Symbolic) -> Symbolic:
    if isinstance(a, int):
        return a ^ b if isinstance(b, int) else xor(b, a)
    if isinstance(b, int):
        if a.op is TermOp.XOR and isinstance(a.args[1], int):
            return xor(a.args[0], a.args[1] ^ b)
        return WordTerm(TermOp.XOR, (a, b), None, a.ones | b) if b else a
    if a.serial > b.serial:
        return xor(b, a)
    return 0 if a is b else WordTerm(TermOp.XOR, (a, b), None, a.ones | b.ones)


@cache
def and_(a: Symbolic, b: Symbolic) -> Symbolic:
    if isinstance(a, int):
        return a & b if isinstance(b, int) else and_(b, a)
    if isinstance(b, int):
        return _made(TermOp.AND, (a, b), None, a.ones & b) if a.ones & ~b else a
    if a.serial > b.serial:
        return and_(b, a)
    return a if a is b else _made(TermOp.AND, (a, b), None, a.ones & b.ones)


@cache
def or_(a: Symbolic, b: Symbolic) -> Symbolic:
    if isinstance(a, int):
        return a | b if isinstance(b, int) else or_(b, a)
    if not a.ones & ones(b):
        return xor(a, b)
    if isinstance(b, int):
        return WordTerm(TermOp.OR, (a, b), None, a.ones | b) if a.ones & ~b else b
    if a.serial > b.serial:
        return or_(b, a)
    return a if a is b else WordTerm(TermOp.OR, (a, b), None, a.ones | b.ones)


def not_(a: Symbolic, bits: int) -> Symbolic:
    return xor(a, (1 << bits) - 1)


@cache
def total(a: Symbolic, b: Symbolic, carry: Symbolic = 0) -> Symbolic:
    """The whole sum, whose top bit is the carry out. `carry` is one bit."""
    if isinstance(a, int):
        if not isinstance(b, int):
            return total(b, a, carry)
        if isinstance(carry, int):
            return a + b + carry
    elif isinstance(b, WordTerm) and a.serial > b.serial:
        return total(b, a, carry)
    if carry == b == 0:
        return a
    any_ones = ones(a) | ones(b) | ones(carry)
    possible = mask((ones(a) + ones(b) + ones(carry)).bit_length()) & -(any_ones & -any_ones)
    return WordTerm(TermOp.SUM, (a, b, carry), None, possible)


@cache
def add(a: Symbolic, b: Symbolic, bits: int) -> Symbolic:
    return field(total(a, b, 0), 0, bits)


@cache
def subtract(a: Symbolic, b: Symbolic, bits: int) -> Symbolic:
    return field(total(a, not_(b, bits), 1), 0, bits)


def is_less(a: Symbolic, b: Symbolic, bits: int) -> Symbolic:
    """One if a < b, as unsigned numbers."""
    return xor(field(total(a, not_(b, bits), 1), bits, 1), 1)


@cache
def product(a: Symbolic, b: Symbolic, bits: int) -> Symbolic:
    """The low `bits` of the product."""
    if isinstance(a, int):
        return a * b & mask(bits) if isinstance(b, int) else product(b, a, bits)
    if isinstance(b, WordTerm) and a.serial > b.serial:
        return product(b, a, bits)
    return _made(TermOp.PRODUCT, (a, b), bits, mask(min(bits, (a.ones * ones(b)).bit_length())))


@cache
def carryless(a: Symbolic, b: Symbolic) -> Symbolic:
    if isinstance(a, WordTerm) and isinstance(b, WordTerm):
        width = a.ones.bit_length() + b.ones.bit_length() - 1
        return WordTerm(TermOp.CARRYLESS, (a, b), None, mask(width))
    if not isinstance(b, int):
        return carryless(b, a)
    result: Symbolic = 0
    for at in set_bits(b):
        result = xor(result, shift_left(a, at))
    return result


def carryless_remainder(a: Symbolic, modulus: int) -> Symbolic:
    """Of polynomials over GF(2). The modulus has at least half the degree of `a`."""
    degree = modulus.bit_length() - 1
    while ones(a) >> degree:
        low, high = split(a, degree, 2)
        a = xor(low, carryless(high, modulus & mask(degree)))
    return a


@cache
def binary_product(a: Symbolic, b: Symbolic, modulus: int) -> Symbolic:
    """In a binary field."""
    if isinstance(a, int) and isinstance(b, int):
        return carryless_remainder(carryless(a, b), modulus)
    width = min(ones(a).bit_length() + ones(b).bit_length(), modulus.bit_length()) - 1
    return a and b and WordTerm(TermOp.BINARY_PRODUCT, (a, b), modulus, mask(width))


@cache
def remainder(a: Symbolic, b: Symbolic, c: Symbolic, modulus: int) -> Symbolic:
    """Of a b + c."""
    if isinstance(a, int) and isinstance(b, int) and isinstance(c, int):
        return (a * b + c) % modulus
    if 0 in (a, b) and ones(c) < modulus:
        return c
    if (b, c) == (1, 0) and ones(a) < modulus:
        return a
    return WordTerm(TermOp.REMAINDER, (a, b, c), modulus, mask((modulus - 1).bit_length()))


@cache
def field(a: Symbolic, low: int, bits: int) -> Symbolic:
    """So many `bits` of `a`, from bit `low` up."""
    if isinstance(a, int):
        return a >> low & mask(bits)
    possible = a.ones >> low & mask(bits)
    if not possible or (not low and possible == a.ones):
        return possible and a
    if a.op is TermOp.FIELD:
        return field(a.args[0], a.attr[0] + low, min(bits, a.attr[1] - low))
    if a.op is TermOp.JOIN:
        first, inside = divmod(low, a.attr)
        if inside + bits <= a.attr:
            return field(a.args[first], inside, bits)
        if not inside and not bits % a.attr:
            return join(a.attr, *a.args[first : first + bits // a.attr])
    return WordTerm(TermOp.FIELD, (a,), (low, bits), possible)


@cache
def shift_left(a: Symbolic, by: int) -> Symbolic:
    """No bit is lost: cut the result with `field`."""
    if isinstance(a, int):
        return a << by
    return WordTerm(TermOp.SHIFT, (a,), by, a.ones << by) if by else a


@cache
def rotate_right(a: Symbolic, by: int, bits: int) -> Symbolic:
    by %= bits
    turned = (ones(a) >> by | ones(a) << bits - by) & mask(bits)
    if isinstance(a, int):
        return turned
    if a.op is TermOp.ROTATE and a.attr[1] == bits:
        return rotate_right(a.args[0], a.attr[0] + by, bits)
    return WordTerm(TermOp.ROTATE, (a,), (by, bits), turned) if by else a


@cache
def join(width: int, *parts: Symbolic) -> Symbolic:
    """The number whose digits of `width` bits are the `parts`, lowest first."""
    possible, is_known = 0, True
    for part in reversed(parts):
        if isinstance(part, int):
            possible = (possible << width) + part
        else:
            possible, is_known = (possible << width) + part.ones, False
    if is_known:
        return possible
    if not possible >> width:
        return parts[0]
    if isinstance(first := parts[0], WordTerm) and first.op is TermOp.FIELD:
        source, low = first.args[0], first.attr[0]
        if field(source, low + width, width) == parts[1]:  # a quick test, which most joins fail
            whole = field(source, low, width * len(parts))
            if split(whole, width, len(parts)) == parts:
                return whole
    return WordTerm(TermOp.JOIN, parts, width, possible)


@cache
def split(a: Symbolic, width: int, count: int) -> SymbolicBytes:
    """The inverse of `join`."""
    if isinstance(a, WordTerm) and a.op is TermOp.JOIN and a.attr == width and count <= len(a.args):
        return a.args[:count]
    return tuple(field(a, at * width, width) for at in range(count))


@cache
def spread(bit: Symbolic, bits: int) -> Symbolic:
    if isinstance(bit, int):
        return bit * mask(bits)
    return bit if bits == 1 else _made(TermOp.SPREAD, (bit,), bits, mask(bits))


def sign_extend(a: Symbolic, bits: int, wider: int) -> Symbolic:
    return xor(a, shift_left(spread(field(a, bits - 1, 1), wider - bits), bits))


@cache
def select(bit: Symbolic, if_set: Symbolic, if_clear: Symbolic) -> Symbolic:
    if isinstance(bit, int) or if_set == if_clear:
        return if_set if bit else if_clear
    return WordTerm(TermOp.SELECT, (bit, if_set, if_clear), None, ones(if_set) | ones(if_clear))


@cache
def is_zero(a: Symbolic) -> Symbolic:
    return int(not a) if isinstance(a, int) else WordTerm(TermOp.IS_ZERO, (a,), None, 1)


@cache
def entries(values: tuple[int, ...]) -> Entries:
    return Entries(values)


@cache
def lookup(table: Entries, index: Symbolic) -> Symbolic:
    assert not ones(index) >> table.bits
    if isinstance(index, int):
        return table.values[index]
    return _made(TermOp.LOOKUP, (index,), table, table.ones)


def moved_by(a: Symbolic, amount: Symbolic, move: Callable[[Symbolic, int], Symbolic]) -> Symbolic:
    """A shift or a rotation by an amount that may be unknown: one `move` for each of its bits."""
    if isinstance(amount, int):
        return move(a, amount)
    for at in set_bits(amount.ones):
        a = select(field(amount, at, 1), move(a, 1 << at), a)
    return a


def set_bits(number: int) -> list[int]:
    found = []
    while number:
        found.append((number & -number).bit_length() - 1)
        number &= number - 1
    return found


_MAKERS: dict[TermOp, Callable[..., Symbolic]] = {
    TermOp.XOR: lambda attr, a, b: xor(a, b),
    TermOp.AND: lambda attr, a, b: and_(a, b),
    TermOp.OR: lambda attr, a, b: or_(a, b),
    TermOp.SUM: lambda attr, a, b, carry: total(a, b, carry),
    TermOp.PRODUCT: lambda attr, a, b: product(a, b, attr),
    TermOp.CARRYLESS: lambda attr, a, b: carryless(a, b),
    TermOp.BINARY_PRODUCT: lambda attr, a, b: binary_product(a, b, attr),
    TermOp.REMAINDER: lambda attr, a, b, c: remainder(a, b, c, attr),
    TermOp.FIELD: lambda attr, a: field(a, *attr),
    TermOp.SHIFT: lambda attr, a: shift_left(a, attr),
    TermOp.ROTATE: lambda attr, a: rotate_right(a, *attr),
    TermOp.JOIN: join,
    TermOp.SPREAD: lambda attr, bit: spread(bit, attr),
    TermOp.SELECT: lambda attr, bit, a, b: select(bit, a, b),
    TermOp.IS_ZERO: lambda attr, a: is_zero(a),
    TermOp.LOOKUP: lookup,
}


def in_order(roots: Iterable[Symbolic], done: Container[WordTerm] = ()) -> list[WordTerm]:
    """The terms that the `roots` need, down to those that are `done`, each after its operands."""
    found = {root for root in roots if isinstance(root, WordTerm) and root not in done}
    waiting = list(found)
    for term in waiting:
        for arg in term.args:
            if isinstance(arg, WordTerm) and arg not in found and arg not in done:
                found.add(arg)
                waiting.append(arg)
    return sorted(waiting, key=lambda term: term.serial)


def unknowns_in(roots: Iterable[Symbolic]) -> Iterator[WordTerm]:
    return (term for term in in_order(roots) if term.op is TermOp.UNKNOWN)


def remade(term: WordTerm, operands: Sequence[Symbolic]) -> Symbolic:
    """The same operation on other operands."""
    return _MAKERS[term.op](term.attr, *operands) if operands else term


def substitute(roots: Sequence[Symbolic], values: dict[WordTerm, Symbolic]) -> list[Symbolic]:
    """The `roots` with these values for some terms. `values` gains all that is computed."""
    for term in in_order(roots, values):
        args = [arg if isinstance(arg, int) else values[arg] for arg in term.args]
        values[term] = remade(term, args)
    return [root if isinstance(root, int) else values[root] for root in roots]


_CACHES: list[Any] = [each for each in list(globals().values()) if hasattr(each, "cache_clear")]


def remembered(function: Callable[..., Result]) -> Callable[..., Result]:
    """Makes a function of terms remember its results, until `forget`."""
    _CACHES.append(cache(function))
    return cast("Callable[..., Result]", _CACHES[-1])


def remembered_count() -> int:
    return sum(each.cache_info().currsize for each in _CACHES)


def forget() -> None:
    """Frees the memory of all that is remembered. No older term may be used afterwards."""
    for each in _CACHES:
        each.cache_clear()
