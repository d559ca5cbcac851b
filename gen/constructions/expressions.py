"""What a mode's description computes: a graph of operations on byte strings and their lengths."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from enum import StrEnum, auto
from typing import Any, NamedTuple

MOST_BYTES = 1024
"""Of a string that the code holds itself, and does not only point to."""


class Operation(StrEnum):
    """Each comment gives the operands and, after a semicolon, the attribute."""

    # Strings of a fixed size.
    CONSTANT = auto()  # ; its bytes
    KEY = auto()
    XOR = auto()
    AND = auto()
    OR = auto()
    JOIN = auto()  # parts
    CUT = auto()  # a; where the cut starts
    SUM = auto()  # a, b; their byte order. It wraps
    DIGITS = auto()  # a number; the byte order
    READ = auto()  # a chain, extended with zeros or cut by a few bytes; as a Walk's `after`
    CIPHER = auto()  # a block, a state or a nonce; the further arguments, or the block's number
    WORDS = auto()  # a; the traced function of its words
    FIELD_SUM = auto()  # a, b; the field
    FIELD_PRODUCT = auto()  # as FIELD_SUM
    FIELD_DOUBLE = auto()  # a; the field
    CHOOSE = auto()  # a number, then the string or number for when it is not zero, and the other
    VARIABLE = auto()  # ; the number of a value that a loop carries, or None for its block
    RESULT = auto()  # a loop; the number of a value that it carries
    STALE = auto()  # a value that was made in a loop, and is gone now
    # Strings of any length.
    INPUT = auto()  # ; the name of one of the caller's buffers
    SKIP = auto()  # an input, a fixed string or a SKIP, and how many of its bytes to pass over
    PIECE = auto()  # any of the same, and how many of its bytes to take
    CHAIN = auto()  # a length, and then the pieces that make it up
    # Public numbers.
    NUMBER = auto()  # ; its value
    LENGTH = auto()  # ; the name of a buffer
    PLUS = auto()
    MINUS = auto()  # a, and b, which is no larger
    TIMES = auto()  # a; the factor
    SHIFT = auto()  # a; how many bits to drop
    SMALLER = auto()
    REST = auto()  # a length; its Remainder
    LESS = auto()  # a, b: 1 or 0
    EQUAL = auto()  # as LESS
    # Loops and output.
    LIST = auto()  # of a loop's values
    LOOP = auto()  # see LoopParts; its Walk
    WRITE = auto()  # a chain, and its position in the output
    WRITE_XORED = auto()  # as WRITE, and the first counter block or the nonce; its Counting
    # Only the compiler makes these.
    ENTER = auto()  # a; the inner form to put it in
    LEAVE = auto()  # the inverse
    PREPARE = auto()  # a multiplier; the field's inner form
    HORNER = auto()  # a in that form, b, and a prepared c: (a + b) * c; the form
    REPEAT = auto()  # a chain, a position, inits, arguments; a Walk, and the loop's body
    ARGUMENT = auto()  # ; the number of a value that such a body is given


BITWISE_OPERATIONS = frozenset({Operation.XOR, Operation.AND, Operation.OR})
MESSAGE, OUTPUT = "in", "out"  # these two buffers may be one


class Remainder(NamedTuple):
    """What is left after the whole blocks. If it `keeps_last`, that is 1 to `block` bytes."""

    block: int
    keeps_last: bool = False

    def of(self, length: int) -> int:
        return (length - 1) % self.block + 1 if self.keeps_last and length else length % self.block


class Walk(NamedTuple):
    """How a loop goes through its string."""

    block: int
    pads: bool  # the last block may be short, and is then extended with zeros
    after: int | None  # how many writes come before, if it reads the message or the output


class Counting(NamedTuple):
    """How the blocks of a keystream are numbered."""

    counter_bytes: int  # of a block cipher: so many at the block's end count, big-endian
    first: int  # of a stream cipher: the number of the first block


class Expr:
    """One operation and its result. A string has a `size`, and a number has `bounds`."""

    __slots__ = ("args", "attr", "bounds", "op", "size", "value")

    def __init__(
        self,
        op: Operation,
        args: Sequence["Expr"] = (),
        attr: Hashable = None,
        size: int = 0,
        bounds: tuple[int, int] | None = None,
    ) -> None:
        self.op, self.args, self.size, self.bounds = op, tuple(args), size, bounds
        self.attr: Any = attr
        self.value: Any = attr if op in (Operation.CONSTANT, Operation.NUMBER) else None

    @property
    def least(self) -> int:
        assert self.bounds
        return self.bounds[0]

    @property
    def most(self) -> int:
        assert self.bounds
        return self.bounds[1]

    @property
    def is_constant(self) -> bool:
        return self.op in (Operation.CONSTANT, Operation.NUMBER)

    def __repr__(self) -> str:
        return f"<{self.op} {'' if self.attr is None else self.attr} {self.bounds or self.size}>"


class LoopParts(NamedTuple):
    """The operands of a LOOP. The last two are its body, in terms of its variables."""

    chain: Expr
    position: Expr  # in the output, if it writes
    inits: Sequence[Expr]
    nexts: Sequence[Expr]
    writes: Sequence[Expr]

    @classmethod
    def of(cls, loop: Expr) -> "LoopParts":
        chain, position, inits, nexts, writes = loop.args
        return cls(chain, position, inits.args, nexts.args, writes.args)


class ModeGraph(NamedTuple):
    """One function of a mode: its writes in order, and the tag or digest that it gives."""

    writes: Sequence[Expr]
    result: Expr

    @property
    def roots(self) -> list[Expr]:
        return [*self.writes, self.result]

    @property
    def only_keystream(self) -> Expr | None:
        """Its one write, if that XORs the whole message with a keystream."""
        if [write.op for write in self.writes] != [Operation.WRITE_XORED]:
            return None
        place = pieces_in(self.writes[0].args[0])[0].args[0]
        return self.writes[0] if (place.op, place.attr) == (Operation.INPUT, MESSAGE) else None


def fixed(value: bytes) -> Expr:
    return Expr(Operation.CONSTANT, (), value, len(value))


def known(value: int) -> Expr:
    return Expr(Operation.NUMBER, (), value, bounds=(value, value))


def reachable(
    roots: Iterable[Expr], operands: Callable[[Expr], Sequence[Expr]] = lambda expr: expr.args
) -> Iterator[Expr]:
    """Every expression up to the `roots`, each after its operands."""
    done: set[Expr] = set()
    stack = list(roots)[::-1]
    while stack:
        if stack[-1] in done:
            stack.pop()
        elif missing := [arg for arg in operands(stack[-1]) if arg not in done]:
            stack += reversed(missing)
        else:
            done.add(stack[-1])
            yield stack.pop()


def origin_of(place: Expr) -> Expr:
    """The input or the fixed string that a PIECE or a SKIP lies in."""
    while place.op in (Operation.PIECE, Operation.SKIP):
        place = place.args[0]
    return place


def pieces_in(chain: Expr) -> Sequence[Expr]:
    return chain.args[1:]


def buffers_under(roots: Iterable[Expr]) -> set[str]:
    """The names of the caller's buffers that these depend on."""
    return {each.attr for each in reachable(roots) if each.op is Operation.INPUT}


def buffers_of(chain: Expr) -> set[str]:
    """The names of the caller's buffers that a chain has pieces of."""
    origins = map(origin_of, pieces_in(chain))
    return {each.attr for each in origins if each.op is Operation.INPUT}
