"""Byte strings, of a fixed size or of a length that is known only when the code runs."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cache
from typing import NoReturn, overload

from ..describe.ciphers import Permutation
from ..describe.recording import refuse
from ..describe.trace import Traced, trace
from ..describe.words import ByteOrder, check_order
from .arithmetic import is_multiple
from .expressions import (
    MESSAGE,
    MOST_BYTES,
    OUTPUT,
    Expr,
    Operation,
    Remainder,
    Walk,
    buffers_of,
    fixed,
    known,
)
from .mends import KEYSTREAM_MENDS
from .numbers import Number, number_of
from .running import alive, current_run, make, make_number

_SLACK = 8  # bytes that a string may run past its buffer, which is cheaper than cutting it


def size_of(value: object, what: str, least: int = 0) -> int:
    """Check a size that must be known before the code runs."""
    if not isinstance(value, int) or not least <= value <= MOST_BYTES:
        cut = ", and then a slice, as in Bytes(16)[:length]" * isinstance(value, Number)
        refuse(f"{what} is {value!r}; use a Python int from {least} to {MOST_BYTES}{cut}")
    return value


class Bytes:
    """A string of bytes. `Bytes(16)` is so many zeros, and `Bytes(b"...")` is a constant.

    `+` joins strings, and slices cut them. Python's own bytes serve wherever a string does.
    """

    __slots__ = ("_fixed", "_length", "_pieces")

    def __init__(self, value: bytes | int = b"") -> None:
        if isinstance(value, str | list | Bytes):
            refuse('Bytes() takes a number of zeros, or bytes, as in bytes.fromhex("00ff")')
        if not isinstance(value, bytes | bytearray):
            value = bytes(size_of(value, "the number of zeros"))
        self._fixed: Expr | None = fixed(bytes(value))
        self._length = known(size_of(len(value), "the constant's size"))
        self._pieces: Sequence[Expr] = ()

    @staticmethod
    def of(number: Number | int, size: int, order: ByteOrder = "big") -> Bytes:
        """The low `size` bytes of a number."""
        check_order(order)
        size_of(size, "the size")
        if isinstance(number, int) and number >= 0:
            return Bytes((number % 256**size).to_bytes(size, order))
        return whole(make(Operation.DIGITS, [number_of(number)], order, size))

    @property
    def length(self) -> Number:
        return Number(self._length)

    def __len__(self) -> int:
        return fixed_expr(self, "len()").size

    def resize(self, size: int) -> Bytes:
        """The first `size` bytes, or this string extended with zeros."""
        size_of(size, "the size")
        if self._fixed:
            return self[:size] + Bytes(max(size - len(self), 0))
        if self._length.most > size + _SLACK:
            return self[:size].resize(size)
        chain = chain_of(self)
        return whole(make(Operation.READ, [chain], writes_before(chain), size))

    def blocks(self, size: int) -> Iterator[Bytes]:
        """Its blocks, for a `for` loop. A short last one is extended with zeros."""
        size = size_of(size, "the block's size", least=1)
        parts = self._around_message(size) if current_run().in_pieces else [self]
        return (whole(block) for part in parts for block in part._walk(size))

    def whole_blocks(self, size: int) -> tuple[Bytes, Bytes]:
        """Cut it after its whole blocks. The rest has fewer than `size` bytes."""
        return self._split(Remainder(size_of(size, "the block's size", least=1)))

    def last_block(self, size: int) -> tuple[Bytes, Bytes]:
        """Cut it before its last block, which is empty only if the whole string is."""
        return self._split(Remainder(size_of(size, "the block's size", least=1), keeps_last=True))

    def plus(self, other: Bytes | bytes | Number | int, order: ByteOrder = "big") -> Bytes:
        """The sum, of both as numbers. It wraps, and has the size of this string."""
        check_order(order)
        own = fixed_expr(self, "plus()")
        added = Bytes.of(other, own.size, order) if isinstance(other, Number | int) else other
        return whole(make(Operation.SUM, [own, _like(own, added, "plus()")], order, own.size))

    def apply(self, function: Permutation) -> Bytes:
        """Put it through a function of words, which need not be invertible if `forward_only`."""
        if not isinstance(function, Permutation):
            refuse(f"apply() takes a Permutation(...), not a {type(function).__name__}")
        own, traced = fixed_expr(self, "apply()"), _traced(function)
        if own.size != traced.block_bytes:
            refuse(f"this string has {own.size} bytes, and the function takes {traced.block_bytes}")
        return whole(make(Operation.WORDS, [own], traced, own.size))

    def __add__(self, other: Bytes | bytes) -> Bytes:
        added = string_of(other)
        if not added._length.most or not self._length.most:
            return added if added._length.most else self
        if self._fixed and added._fixed:
            return whole(
                make(Operation.JOIN, [self._fixed, added._fixed], None, _total(self, added))
            )
        length = make_number(Operation.PLUS, self._length, added._length)
        return in_pieces([*_pieces_of(self), *_pieces_of(added)], length)

    def __radd__(self, other: bytes) -> Bytes:
        return string_of(other) + self

    def __getitem__(self, cut: slice) -> Bytes:
        if not isinstance(cut, slice) or cut.step is not None:
            refuse("a string is cut by a slice with no step; for one byte, write s[i : i + 1]")
        ends = cut.start, cut.stop
        if self._fixed and all(isinstance(end, int | None) for end in ends):
            span = range(len(self))[cut]
            if len(span) in (0, len(self)):
                return self if span else Bytes()
            return whole(make(Operation.CUT, [self._fixed], span.start, len(span)))
        start, stop = (self._index(end) for end in ends)
        head = self if stop is None else _cut_at(self, stop, keeps_head=True)
        return head if start is None else _cut_at(head, start, keeps_head=False)

    def _walk(self, size: int) -> Iterator[Expr]:
        chain = chain_of(self)
        walk = Walk(size, not is_multiple(self._length, size), writes_before(chain))
        return current_run().loop(chain, walk)

    def _around_message(self, size: int) -> list[Bytes]:
        """Parts with the same blocks, one of which is just the whole blocks of the message."""
        for at, (place, count) in enumerate(piece.args for piece in self._pieces):
            if (place.attr, count.op, count.attr) == (MESSAGE, Operation.LENGTH, MESSAGE):
                before, after = _joined(self._pieces[:at]), _joined(self._pieces[at + 1 :])
                if is_multiple(before._length, size):
                    # Blocks of one byte would leave no rest, so the last is kept back.
                    head, rest = _joined([self._pieces[at]])._split(Remainder(size, size == 1))
                    return [part for part in (before, head, rest + after) if part._length.most]
        return [self]

    def _index(self, end: object) -> Expr | None:
        if isinstance(end, int) and end < 0:
            return (self.length - -end)._expr
        return None if end is None else number_of(end)

    def _split(self, remainder: Remainder) -> tuple[Bytes, Bytes]:
        """Cut off the rest. From the last piece back, each gives as much as is `left` to take."""
        rest = left = make_number(Operation.REST, self._length, attr=remainder)
        if self._fixed:
            return self[: len(self) - rest.value], self[len(self) - rest.value :]
        heads, tails, length = [], [], make_number(Operation.MINUS, self._length, rest)
        for piece in reversed(self._pieces):
            place, count = piece.args
            is_first = piece is self._pieces[0]
            taken = left if is_first else make_number(Operation.SMALLER, count, left)
            kept = length if count is self._length else make_number(Operation.MINUS, count, taken)
            left = make_number(Operation.MINUS, left, taken)
            heads.append(_piece(place, kept))
            tails.append(_piece(_skip(place, kept), taken))
        return in_pieces(heads[::-1], length), in_pieces(tails[::-1], rest)

    def _bitwise(self, op: Operation, other: Bytes | bytes) -> Bytes:
        a, b = self, string_of(other)
        if not a._length.most or not b._length.most:  # as the rest after blocks of one byte is
            return Bytes()
        if a._fixed and b._fixed:
            return whole(make(op, [a._fixed, _like(a._fixed, b, f"this {op}")], None, len(a)))
        # A string of any length is met by one that is at least as long.
        short, long = (b, a) if a._fixed else (a, b)
        if not long._fixed or short._length.most > len(long):
            refuse(
                f"this {op} needs one string of a fixed size, and one that is never longer; "
                "use resize(), or cut it with whole_blocks()"
            )
        both = short.resize(len(long))._bitwise(op, long)
        return in_pieces([_piece(fixed_expr(both, op), short._length)], short._length)

    def __xor__(self, other: Bytes | bytes) -> Bytes:
        if hasattr(other, "__rxor__") and not isinstance(other, Bytes | int):
            return NotImplemented  # a keystream
        return self._bitwise(Operation.XOR, other)

    def __and__(self, other: Bytes | bytes) -> Bytes:
        return self._bitwise(Operation.AND, other)

    def __or__(self, other: Bytes | bytes) -> Bytes:
        return self._bitwise(Operation.OR, other)

    __rxor__, __rand__, __ror__ = __xor__, __and__, __or__

    def __iter__(self) -> NoReturn:
        refuse(
            "a string is secret, so Python cannot have its bytes; "
            "use slices, a loop over its blocks(size), or apply()"
        )

    def __eq__(self, other: object) -> NoReturn:
        refuse("strings are secret, so they cannot be compared; return the tag, which is checked")

    def __bool__(self) -> bool:
        return bool(self.length)

    def __repr__(self) -> str:
        if self._fixed and self._fixed.value is not None:
            return str(self._fixed.value.hex())
        return f"<{self.length!r} bytes>"


def whole(expr: Expr) -> Bytes:
    """The string that an expression of a fixed size gives."""
    string = Bytes.__new__(Bytes)
    string._fixed, string._length, string._pieces = expr, known(expr.size), ()
    return string


def in_pieces(pieces: Sequence[Expr], length: Expr) -> Bytes:
    string = Bytes.__new__(Bytes)
    string._fixed, string._length = None, length
    string._pieces = [piece for piece in pieces if piece.args[1].most]
    return string.resize(length.value) if length.is_constant else string


def _joined(pieces: Sequence[Expr]) -> Bytes:
    return sum((in_pieces([piece], piece.args[1]) for piece in pieces), Bytes())


def of_buffer(name: str, length: Expr) -> Bytes:
    return in_pieces([_piece(make(Operation.INPUT, (), name), length)], length)


def string_of(value: object) -> Bytes:
    if isinstance(value, bytes | bytearray):
        return Bytes(bytes(value))
    if not isinstance(value, Bytes):
        mend = "Bytes.of(number, size)" if isinstance(value, int | Number) else "Bytes, or bytes"
        found = type(value).__name__
        refuse(f"this needs a string, not {found}; {KEYSTREAM_MENDS.get(found, f'use {mend}')}")
    return value


def fixed_expr(value: object, user: str) -> Expr:
    expr = string_of(value)._fixed
    if expr is None:
        refuse(f"{user} needs a string of a fixed size, and this one's varies; use resize(size)")
    return alive([expr])[0]


def chain_of(string: Bytes) -> Expr:
    return make(Operation.CHAIN, [string._length, *_pieces_of(string)])


def writes_before(chain: Expr) -> int | None:
    """How many writes precede a reading of this chain, if their order can matter."""
    return None if buffers_of(chain).isdisjoint((MESSAGE, OUTPUT)) else current_run().writes


@overload
def choose(test: Number | bool, chosen: Bytes | bytes, otherwise: Bytes | bytes) -> Bytes: ...
@overload
def choose(test: Number | bool, chosen: Number | int, otherwise: Number | int) -> Number: ...
def choose(test: Number | bool, chosen: object, otherwise: object) -> Bytes | Number:
    """`chosen` if the test on lengths holds, and else `otherwise`. The code computes only one."""
    if isinstance(test, Bytes):
        refuse("strings are secret, so choose() can test only lengths; use & and ^ with a mask")
    holds = number_of(test)
    if holds.most > 1:  # a loop's routine is passed it as a size_t, which may be too narrow
        holds = make_number(Operation.LESS, known(0), holds)
    if isinstance(chosen, Number | int):
        return Number(make_number(Operation.CHOOSE, holds, *map(number_of, (chosen, otherwise))))
    both = string_of(chosen), string_of(otherwise)
    if holds.is_constant:
        return both[not holds.value]
    size = max(each._length.most for each in both)
    if size > MOST_BYTES:
        refuse("choose() takes no string of any length; choose between the results of its loops")
    arms = [fixed_expr(each.resize(size), "choose()") for each in both]
    length = make_number(Operation.CHOOSE, holds, *(each._length for each in both))
    picked = make(Operation.CHOOSE, [holds, *arms], None, size)
    return whole(picked) if length.is_constant else in_pieces([_piece(picked, length)], length)


@cache
def _traced(function: Permutation) -> Traced:
    return trace(function, "words")


def _total(*strings: Bytes) -> int:
    return sum(map(len, strings))


def _like(own: Expr, other: Bytes | bytes, user: str) -> Expr:
    expr = fixed_expr(other, user)
    if expr.size != own.size:
        refuse(
            f"{user} needs strings of one size, and has {own.size} and {expr.size} bytes; "
            "cut one with a slice, or extend it with resize()"
        )
    return expr


def _piece(place: Expr, count: Expr) -> Expr:
    return make(Operation.PIECE, [place, count])


def _skip(place: Expr, count: Expr) -> Expr:
    return make(Operation.SKIP, [place, count]) if count.most else place


def _pieces_of(string: Bytes) -> Sequence[Expr]:
    if string._fixed:
        return [_piece(string._fixed, string._length)] if len(string) else []
    return string._pieces


def _cut_at(string: Bytes, index: Expr, keeps_head: bool) -> Bytes:
    """The bytes before `index`, or those from there on."""
    heads, tails, left = [], [], index
    for piece in _pieces_of(string):
        place, count = piece.args
        taken = make_number(Operation.SMALLER, count, left)
        left = make_number(Operation.MINUS, left, taken)
        heads.append(_piece(place, taken))
        tails.append(_piece(_skip(place, taken), make_number(Operation.MINUS, count, taken)))
    before = make_number(Operation.SMALLER, string._length, index)
    if keeps_head:
        return in_pieces(heads, before)
    return in_pieces(tails, make_number(Operation.MINUS, string._length, before))
