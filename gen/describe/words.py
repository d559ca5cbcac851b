"""Symbolic words. Running a description on them records its IR."""

from __future__ import annotations

import itertools
import operator
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextvars import ContextVar
from types import FrameType
from typing import Any, Literal, NoReturn

from roundsmith.gen.errors import InputError
from roundsmith.gen.ir.builder import Builder, bytes_of, words_of
from roundsmith.gen.ir.nodes import Data, Node, Op, Origin, Type

WIDTHS = (8, 16, 32, 64)
ByteOrder = Literal["little", "big"]

tracing: ContextVar[Builder] = ContextVar("tracing")
_visits = itertools.count(1)


def caller() -> str:
    """The file and line of the description that is running."""
    frame: FrameType | None = sys._getframe(1)
    while frame and frame.f_globals.get("__package__") == __package__:
        frame = frame.f_back
    return f"{frame.f_code.co_filename}:{frame.f_lineno}" if frame else ""


def refuse(message: str) -> NoReturn:
    raise InputError(f"{caller()}: {message}")


def check_width(bits: object, what: str) -> int:
    if not isinstance(bits, int) or bits not in WIDTHS:
        refuse(f"{what} is {bits!r}; use 8, 16, 32 or 64")
    return bits


def check_order(order: object) -> None:
    if order not in ("little", "big"):
        refuse(f"the byte order is {order!r}; use 'little' or 'big'")


def _builder() -> Builder:
    builder = tracing.get(None)
    if builder is None:
        refuse("words exist only while a cipher's function runs; move this line into it")
    builder.origin = builder.origin._replace(place=caller())
    return builder


def _integer(value: Any, what: str) -> int:
    if isinstance(value, Word):
        refuse(f"{what} is a secret word, which is not supported; use a Python int")
    try:
        return operator.index(value)
    except TypeError:
        refuse(f"{what} is a {type(value).__name__}; use a Python int")


def _constant(builder: Builder, value: Any, bits: int) -> Node:
    number = _integer(value, "a constant")
    if not -(1 << bits) <= number < 1 << bits:
        refuse(f"{number:#x} does not fit in {bits} bits; mask it, or use a wider word")
    return builder.const(Type(bits), number)


class Word:
    """An unsigned secret of 8, 16, 32 or 64 bits. Arithmetic wraps."""

    __slots__ = ("_node",)

    def __init__(self, node: Node) -> None:
        self._node = node

    @property
    def bits(self) -> int:
        return self._node.type.bits

    def _binary(self, op: Op, other: Word | int, *, swapped: bool = False) -> Word:
        builder = _builder()
        if isinstance(other, Word) and other.bits != self.bits:
            refuse(
                f"mixed widths: {self.bits} and {other.bits} bits; "
                "convert one with split(), join() or resize()"
            )
        node = other._node if isinstance(other, Word) else _constant(builder, other, self.bits)
        pair = (node, self._node) if swapped else (self._node, node)
        return Word(builder.binary(op, *pair))

    def __add__(self, other: Word | int) -> Word:
        return self._binary(Op.ADD, other)

    def __sub__(self, other: Word | int) -> Word:
        return self._binary(Op.SUB, other)

    def __rsub__(self, other: int) -> Word:
        return self._binary(Op.SUB, other, swapped=True)

    def __xor__(self, other: Word | int) -> Word:
        return self._binary(Op.XOR, other)

    def __and__(self, other: Word | int) -> Word:
        return self._binary(Op.AND, other)

    def __or__(self, other: Word | int) -> Word:
        return self._binary(Op.OR, other)

    __radd__, __rxor__, __rand__, __ror__ = __add__, __xor__, __and__, __or__

    def __invert__(self) -> Word:
        return self ^ -1

    def __neg__(self) -> Word:
        return 0 - self

    def _shift(self, op: Op, amount: int) -> Word:
        if not 0 <= _integer(amount, "the shift amount") < self.bits:
            refuse(f"cannot shift {self.bits} bits by {amount}; use 0 to {self.bits - 1}")
        return Word(_builder().unary(op, self._node, int(amount)))

    def __lshift__(self, amount: int) -> Word:
        return self._shift(Op.SHL, amount)

    def __rshift__(self, amount: int) -> Word:
        return self._shift(Op.SHR, amount)

    def ror(self, amount: int) -> Word:
        """Rotate right."""
        return Word(_builder().ror(self._node, _integer(amount, "the rotation amount")))

    def rol(self, amount: int) -> Word:
        """Rotate left."""
        return self.ror(-_integer(amount, "the rotation amount"))

    def resize(self, bits: int) -> Word:
        """The low `bits` bits, or this word extended with zeros."""
        type = Type(check_width(bits, "the new width"))
        padded = [*bytes_of([self._node]), *[None] * type.size]
        return Word(_builder().shuffle(type, padded[: type.size]))

    def _branch(self, *_: object) -> NoReturn:
        refuse(
            "a Python `if` or comparison cannot depend on a secret word; "
            "select with masks, as in (a & mask) | (b & ~mask)"
        )

    __bool__ = __eq__ = __ne__ = __lt__ = __le__ = __gt__ = __ge__ = _branch

    def __index__(self) -> NoReturn:
        refuse("a secret word is not a Python int; to look it up in a list, use Table(values)")

    def __hash__(self) -> NoReturn:
        self.__index__()

    def _unsupported(self, *_: object) -> NoReturn:
        refuse("words have no *, /, % or secret shift amount; use +, -, ^, &, |, shifts or a Table")

    __mul__ = __rmul__ = __mod__ = __floordiv__ = __truediv__ = __pow__ = _unsupported
    __rlshift__ = __rrshift__ = _unsupported


def constant(value: int, bits: int) -> Word:
    """A known word, for where a Python int will not do: rotating it, or joining it to others."""
    return Word(_constant(_builder(), value, check_width(bits, "the width")))


def split(word: Word, bits: int, order: ByteOrder = "little") -> list[Word]:
    """Cut `word` into narrower ones: least significant first, or most if `order` is "big"."""
    check_order(order)
    if not isinstance(word, Word):
        refuse(f"split() takes a word, not a {type(word).__name__}; see constant()")
    if check_width(bits, "the parts' width") > word.bits:
        refuse(f"cannot split {word.bits} bits into parts of {bits}; use join() or resize()")
    parts = words_of(_builder(), Type(bits), bytes_of([word._node], order), order)
    return [Word(part) for part in parts]


def join(words: Iterable[Word], order: ByteOrder = "little") -> Word:
    """The inverse of `split`."""
    check_order(order)
    parts = list(words)
    if not all(isinstance(part, Word) for part in parts):
        refuse("join() takes only words; wrap a Python int in constant(value, bits)")
    bits = check_width(sum(part.bits for part in parts), "the joined width")
    memory = bytes_of([part._node for part in parts], order)
    return Word(words_of(_builder(), Type(bits), memory, order)[0])


class Table:
    """Constants that a word may index. Entries have `bits` bits; by default, as the index has."""

    def __init__(self, values: Sequence[int], bits: int | None = None) -> None:
        self._values = tuple(_integer(value, "a table entry") for value in values)
        self._bits = None if bits is None else check_width(bits, "the entries' width")
        if not self._values or min(self._values) < 0:
            refuse("a table needs at least one entry, and none may be negative")

    def __getitem__(self, index: Word) -> Word:
        if not isinstance(index, Word):
            refuse("a Table is indexed by a word; for a Python int, use a plain list")
        bits, reach = self._bits or index.bits, index._node.ones
        if max(self._values) >> bits:
            refuse(f"an entry does not fit in {bits} bits; say Table(values, bits=...)")
        if reach >= len(self._values):
            refuse(
                f"the index can reach {reach}, but the table has {len(self._values)} entries; "
                "mask the index with &"
            )
        data = Data(bits, self._values[: reach + 1])
        return Word(_builder().make(Op.LOOKUP, Type(bits), (index._node,), data))


def rounds(count: int) -> Iterator[int]:
    """Like `range(count)`, and marks each round, for labels and for rolling into loops."""
    builder = _builder()
    outer = builder.origin
    try:
        for index in range(count):
            builder.origin = Origin(label=f"round {index}", visit=next(_visits))
            yield index
    finally:
        builder.origin = outer
