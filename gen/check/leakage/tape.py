"""A call's data flow as straight-line code, with all that is the same in every trace folded away.

No secret steers generated code, so one pass through it fixes the operations of every trace.
"""

import operator
import random
from array import array
from collections.abc import Callable, Hashable
from enum import IntEnum
from typing import NamedTuple

from ...simulation.image import Span

MASK = 0xFFFF_FFFF


class Op(IntEnum):
    CONSTANT = 0
    SOURCE = 1  # a word that each trace brings
    LOOK_UP = 2  # its operands are an address and the number of a table
    XOR = 3
    AND = 4
    OR = 5
    ADD = 6
    SUBTRACT = 7
    MULTIPLY = 8
    LEFT = 9  # shifts by 32 or more give zero
    RIGHT = 10
    BELOW = 11  # 1 or 0


_MEANINGS: dict[Op, Callable[[int, int], int]] = {
    Op.XOR: operator.xor,
    Op.AND: operator.and_,
    Op.OR: operator.or_,
    Op.ADD: operator.add,
    Op.SUBTRACT: operator.sub,
    Op.MULTIPLY: operator.mul,
    Op.LEFT: lambda a, b: a << min(b, 32),
    Op.RIGHT: operator.rshift,
    Op.BELOW: operator.lt,
}
_NEUTRAL = {Op.AND: MASK, Op.MULTIPLY: 1} | dict.fromkeys(
    (Op.XOR, Op.OR, Op.ADD, Op.SUBTRACT, Op.LEFT, Op.RIGHT), 0
)
_COMMUTING = (Op.XOR, Op.AND, Op.OR, Op.ADD, Op.MULTIPLY)


def _method(op: Op) -> "Callable[[Word, Word | int], Word]":
    return lambda self, other: _apply(op, self, Word(other) if isinstance(other, int) else other)


class Word:
    """32 bits in every trace. `value` is their value in one trace, which shows the way."""

    __slots__ = ("node", "tape", "value")

    def __init__(self, value: int, tape: "Tape | None" = None, node: int = 0) -> None:
        self.value, self.tape, self.node = value & MASK, tape, node

    __xor__ = _method(Op.XOR)
    __and__ = _method(Op.AND)
    __or__ = _method(Op.OR)
    __add__ = _method(Op.ADD)
    __sub__ = _method(Op.SUBTRACT)
    __mul__ = _method(Op.MULTIPLY)
    __lshift__ = _method(Op.LEFT)
    __rshift__ = _method(Op.RIGHT)
    below = _method(Op.BELOW)

    def __invert__(self) -> "Word":
        return self ^ MASK

    @property
    def varies(self) -> bool:
        return self.tape is not None


ZERO = Word(0)


def _apply(op: Op, a: Word, b: Word) -> Word:
    value, tape = _MEANINGS[op](a.value, b.value), a.tape or b.tape
    if tape is None or (a is b and op in (Op.XOR, Op.SUBTRACT)):
        return Word(value)
    if a.tape is None and op in _COMMUTING:
        a, b = b, a
    if b.tape is None:
        if _NEUTRAL.get(op) == b.value:
            return a
        if op is Op.AND and not b.value:
            return ZERO
    return tape.append(op, tape.node(a), tape.node(b), value)


class Table(NamedTuple):
    """Constant bytes, read `size` at a time."""

    start: int
    data: bytes
    size: int

    @property
    def addresses(self) -> Span:
        return Span(self.start, len(self.data) - self.size + 1)


class Tape:
    """Nodes in the order of their making. Node 0 is the constant zero."""

    def __init__(self) -> None:
        self.ops, self.left, self.right = array("B"), array("I"), array("I")
        self.sources: list[Hashable] = []
        self.tables: list[Table] = []
        self.guards: dict[int, tuple[int, str]] = {}  # by node: its value, and the complaint
        self._constants: dict[int, int] = {}
        self._guide = random.Random(0)
        self.node(ZERO)

    def append(self, op: Op, left: int, right: int, value: int) -> Word:
        self.ops.append(op)
        self.left.append(left)
        self.right.append(right)
        return Word(value, self, len(self.ops) - 1)

    def node(self, word: Word) -> int:
        if word.tape:
            return word.node
        if word.value not in self._constants:
            self._constants[word.value] = self.append(Op.CONSTANT, word.value, 0, 0).node
        return self._constants[word.value]

    def source(self, name: Hashable) -> Word:
        self.sources.append(name)
        return self.append(Op.SOURCE, len(self.sources) - 1, 0, self._guide.getrandbits(32))

    def look_up(self, table: Table, address: Word) -> Word:
        if table not in self.tables:
            self.tables.append(table)
        value = int.from_bytes(table.data[address.value - table.start :][: table.size], "little")
        return self.append(Op.LOOK_UP, address.node, self.tables.index(table), value)

    def fingerprints(self) -> list[int]:
        """64 bits for each node, which XOR as the nodes do. Equal ones mean equal values."""
        generator, found = random.Random(0), [0]
        for op, left, right in zip(self.ops[1:], self.left[1:], self.right[1:], strict=True):
            found.append(found[left] ^ found[right] if op == Op.XOR else generator.getrandbits(64))
        return found

    def assume(self, word: Word, complaint: str) -> None:
        """Have every trace checked for the guiding trace's value."""
        self.guards.setdefault(word.node, (word.value, complaint))
