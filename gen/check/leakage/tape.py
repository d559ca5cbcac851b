"""A call's data flow as straight-line code, with all that is the same in every trace folded away.

No secret steers generated code, so one pass through it fixes the operations of every trace.
"""

import operator
import random
from array import array
from collections.abc import Callable, Hashable
from enum import IntEnum
from functools import cache
from typing import NamedTuple

from ...simulation.image import Span

MASK = 0xFFFF_FFFF
_PART_BITS = 64  # of the fingerprint of one byte
_ALL_PARTS = (1 << 4 * _PART_BITS) - 1


class TapeOp(IntEnum):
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


_MEANINGS: dict[TapeOp, Callable[[int, int], int]] = {
    TapeOp.XOR: operator.xor,
    TapeOp.AND: operator.and_,
    TapeOp.OR: operator.or_,
    TapeOp.ADD: operator.add,
    TapeOp.SUBTRACT: operator.sub,
    TapeOp.MULTIPLY: operator.mul,
    TapeOp.LEFT: lambda a, b: a << min(b, 32),
    TapeOp.RIGHT: operator.rshift,
    TapeOp.BELOW: operator.lt,
}
_NEUTRAL = {TapeOp.AND: MASK, TapeOp.MULTIPLY: 1} | dict.fromkeys(
    (TapeOp.XOR, TapeOp.OR, TapeOp.ADD, TapeOp.SUBTRACT, TapeOp.LEFT, TapeOp.RIGHT), 0
)
_COMMUTING = (TapeOp.XOR, TapeOp.AND, TapeOp.OR, TapeOp.ADD, TapeOp.MULTIPLY)


def _method(op: TapeOp) -> "Callable[[TapeWord, TapeWord | int], TapeWord]":
    return lambda self, other: _apply(
        op, self, TapeWord(other) if isinstance(other, int) else other
    )


class TapeWord:
    """A word of 32 bits in every trace. `value` is its value in the guiding trace."""

    __slots__ = ("node", "tape", "value")

    def __init__(self, value: int, tape: "Tape | None" = None, node: int = 0) -> None:
        self.value, self.tape, self.node = value & MASK, tape, node

    __xor__ = _method(TapeOp.XOR)
    __and__ = _method(TapeOp.AND)
    __or__ = _method(TapeOp.OR)
    __add__ = _method(TapeOp.ADD)
    __sub__ = _method(TapeOp.SUBTRACT)
    __mul__ = _method(TapeOp.MULTIPLY)
    __lshift__ = _method(TapeOp.LEFT)
    __rshift__ = _method(TapeOp.RIGHT)
    below = _method(TapeOp.BELOW)

    def __invert__(self) -> "TapeWord":
        return self ^ MASK

    @property
    def varies(self) -> bool:
        return self.tape is not None


ZERO = TapeWord(0)


def _apply(op: TapeOp, a: TapeWord, b: TapeWord) -> TapeWord:
    value, tape = _MEANINGS[op](a.value, b.value), a.tape or b.tape
    if tape is None or (a is b and op in (TapeOp.XOR, TapeOp.SUBTRACT)):
        return TapeWord(value)
    if a.tape is None and op in _COMMUTING:
        a, b = b, a
    if b.tape is None:
        if _NEUTRAL.get(op) == b.value:
            return a
        if op is TapeOp.AND and not b.value:
            return ZERO
    return tape.append(op, tape.node(a), tape.node(b), value)


class TapeTable(NamedTuple):
    """Constant bytes, read `size` at a time."""

    start: int
    data: bytes
    size: int

    @property
    def addresses(self) -> Span:
        return Span(self.start, len(self.data) - self.size + 1)


@cache
def _parts_of(constant: int) -> int:
    """All ones in the part of each byte that is not zero."""
    ones = (1 << _PART_BITS) - 1
    return sum(ones << _PART_BITS * at for at in range(4) if constant >> 8 * at & 0xFF)


def _moves_bytes(op: int, constant: int) -> bool:
    """Whether each byte of the result is one of the operand's, or zero."""
    if op == TapeOp.AND:
        return not _parts_of(constant) & _parts_of(constant ^ MASK)
    return op in (TapeOp.LEFT, TapeOp.RIGHT) and constant in (8, 16, 24)


def _moved(op: int, parts: int, constant: int) -> int:
    if op == TapeOp.AND:
        return parts & _parts_of(constant)
    by = _PART_BITS * constant // 8
    return parts << by & _ALL_PARTS if op == TapeOp.LEFT else parts >> by


class Tape:
    """The recorded operations, in order. Node 0 is the constant zero."""

    def __init__(self) -> None:
        self.ops, self.left, self.right = array("B"), array("I"), array("I")
        self.sources: list[Hashable] = []
        self.tables: list[TapeTable] = []
        self.guards: dict[int, tuple[int, str]] = {}  # by node: its value, and the complaint
        self._constants: dict[int, int] = {}
        self._guide = random.Random(0)
        self.node(ZERO)

    def append(self, op: TapeOp, left: int, right: int, value: int) -> TapeWord:
        self.ops.append(op)
        self.left.append(left)
        self.right.append(right)
        return TapeWord(value, self, len(self.ops) - 1)

    def node(self, word: TapeWord) -> int:
        if word.tape:
            return word.node
        if word.value not in self._constants:
            self._constants[word.value] = self.append(TapeOp.CONSTANT, word.value, 0, 0).node
        return self._constants[word.value]

    def source(self, name: Hashable) -> TapeWord:
        self.sources.append(name)
        return self.append(TapeOp.SOURCE, len(self.sources) - 1, 0, self._guide.getrandbits(32))

    def look_up(self, table: TapeTable, address: TapeWord) -> TapeWord:
        if table not in self.tables:
            self.tables.append(table)
        value = int.from_bytes(table.data[address.value - table.start :][: table.size], "little")
        return self.append(TapeOp.LOOK_UP, address.node, self.tables.index(table), value)

    def fingerprints(self) -> list[int]:
        """Give each node 64 bits, which XOR as the nodes do. Equal ones mean equal values."""
        generator, found = random.Random(0), [0]
        for op, left, right in zip(self.ops[1:], self.left[1:], self.right[1:], strict=True):
            found.append(
                found[left] ^ found[right] if op == TapeOp.XOR else generator.getrandbits(64)
            )
        return found

    def secret_parts(self, is_secret: Callable[[Hashable], bool]) -> list[int]:
        """Like `fingerprints`, but zero for whatever no secret source goes into.

        Each byte is followed on its own, so that a public byte is still known for one after it has
        been stored under a secret mask, and unmasked again.
        """
        generator, found = random.Random(0), list[int]()
        used = list[int]()  # for each node, all ones in the parts of the bytes that may not be zero
        for op, left, right in zip(self.ops, self.left, self.right, strict=True):
            fresh: int = 0
            room = _ALL_PARTS
            if op == TapeOp.CONSTANT:
                part, room = 0, _parts_of(left)
            elif op == TapeOp.SOURCE:
                part, fresh = 0, is_secret(self.sources[left])
            elif op == TapeOp.LOOK_UP:
                part, fresh = 0, found[left]
            elif op == TapeOp.XOR or (op == TapeOp.OR and not used[left] & used[right]):
                part, room = found[left] ^ found[right], used[left] | used[right]
            elif self.ops[right] == TapeOp.CONSTANT and _moves_bytes(op, self.left[right]):
                part, room = (_moved(op, each[left], self.left[right]) for each in (found, used))
            else:
                part, fresh = 0, found[left] or found[right]
            found.append(generator.getrandbits(4 * _PART_BITS) if fresh else part)
            used.append(room)
        return list(map(hash, found))

    def assume(self, word: TapeWord, complaint: str) -> None:
        """Have every trace checked for the guiding trace's value."""
        self.guards.setdefault(word.node, (word.value, complaint))
