"""The IR: typed values in SSA form, inside structured regions."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Container, Iterator, Sequence
from dataclasses import dataclass, field
from enum import IntEnum, StrEnum, auto
from typing import NamedTuple

from ..circuits.circuit import Netlist
from ..errors import CheckError
from .taint import PUBLIC, SECRET, Crossing, Taint, Wire


class Kind(StrEnum):
    WORD = auto()
    SIZE = auto()
    ADDRESS = auto()


class Type(NamedTuple):
    """A value's type: `lanes` words of `bits` each, held in one integer with lane 0 lowest."""

    bits: int
    lanes: int = 1
    kind: Kind = Kind.WORD

    @property
    def mask(self) -> int:
        return (1 << self.bits * self.lanes) - 1

    @property
    def size(self) -> int:
        return self.bits * self.lanes // 8

    def splat(self, lane: int) -> int:
        return lane * (self.mask // ((1 << self.bits) - 1))


BYTE, U32, U64 = Type(8), Type(32), Type(64)
VOID = Type(0)


class Op(StrEnum):
    """An operation. Each comment gives its operands and, after a semicolon, its attribute."""

    PARAM = auto()  # bound by a function or region
    # Leaves stand in no body: they are valid wherever they are used.
    CONST = auto()  # ; value
    EARLY = auto()  # ; rows of the key schedule: one, or one for each trip of the enclosing loop
    BUFFER = auto()  # ; buffer, whose address this is
    TABLE = auto()  # ; table, whose address this is
    # Lane by lane.
    ADD = auto()  # a, b; offsets, if it also works on rotated registers
    SUB = auto()  # as ADD
    MUL = auto()  # a, b
    XOR = auto()
    AND = auto()
    OR = auto()
    ROR = auto()  # a; amount
    SHL = auto()  # as ROR
    SHR = auto()  # as ROR
    MIX = auto()  # a; amounts: the XOR of those right rotations of a
    GF_DOUBLE = auto()  # a byte; polynomial: times x, modulo x^8 plus that
    LOOKUP = auto()  # an index, whole or as two bytes, which may be secret; table
    SHUFFLE = auto()  # sources; picks
    GATHER = auto()  # sources; picks, of bits. Tracing lowers it, with the words of odd widths
    RESIZE = auto()  # a, cut or zero-extended, between sizes and words
    OPAQUE = auto()  # a; reason: the same value, which no rule sees through or merges with a
    RUNS = auto()  # 32-bit words, each of which gives a run of the slices of one long word
    # On whole registers.
    LANE_ADD = auto()  # a, b; lane_sum
    LANE_SUB = auto()  # as LANE_ADD
    HALVES = auto()  # the low half of a with the high half of b
    REVERSE = auto()  # the bytes of a, reversed
    DOUBLE = auto()  # a; amount: so many low bits, copied over the next
    ROR_BY = auto()  # a, an amount of any width: all of a, rotated right by that
    ROL_BY = auto()  # as ROR_BY, to the left
    SHIFT_BY = auto()  # a, an amount: to the right
    SPREAD = auto()  # a; amount: the number of the bit that fills the result
    WIDE_ADD = auto()  # the parts of a, then of b, lowest first; read through PART
    WIDE_SUB = auto()  # as WIDE_ADD
    WIDE_ROR = auto()  # a word, or its bytes; step: rotated by one bit
    WIDE_SHIFT = auto()  # as WIDE_ROR, shifted
    WIDE_MUL = auto()  # a, b: their product, twice as wide
    PART = auto()  # a wide value; part
    SIMD = auto()  # those of the operation; simd
    # Memory and calls.
    BROADCAST = auto()  # a pointer to keys. PART 0 is past them, and each other repeats one
    LOAD = auto()  # base, offset; access
    STORE = auto()  # base, offset, value; access
    CALL = auto()  # arguments; callee, a function of this module
    # No value is shared across it, and no burst of skips spans it.
    FENCE = auto()  # the key structure to use from here on, if that changes


class Across(StrEnum):
    """A SIMD operation that no lane-by-lane Op describes. Each comment gives the operands."""

    SPLAT = auto()  # a word, or the two halves of a long one
    PERMUTE = auto()  # indices, then the bytes that they pick; an index past those gives zero
    ZIP = auto()  # a, b: their lanes alternately, as two PARTs
    UNZIP = auto()  # a, b: their even lanes, and their odd ones, as two PARTs
    REPEAT = auto()  # a: one of its bytes, in every lane
    LOW_PRODUCTS = auto()  # a, b: those of their first eight bytes, with no carries
    HIGH_PRODUCTS = auto()  # as LOW_PRODUCTS, of the last eight


LEAVES = frozenset({Op.CONST, Op.EARLY, Op.BUFFER, Op.TABLE})
EFFECTS = frozenset({Op.STORE, Op.CALL, Op.FENCE})
IMPURE = EFFECTS | {Op.LOAD}
SECRET_ROTATIONS = frozenset({Op.ROR_BY, Op.ROL_BY})
COMMUTATIVE = frozenset({Op.ADD, Op.MUL, Op.XOR, Op.AND, Op.OR, Op.LANE_ADD})
KNOWN_EARLY = frozenset({Op.CONST, Op.EARLY})
ADDITIVE = frozenset({Op.ADD, Op.SUB, Op.LANE_ADD, Op.LANE_SUB, Op.WIDE_ADD, Op.WIDE_SUB})
BITWISE = frozenset({Op.XOR, Op.AND, Op.OR})
MOVES = frozenset({Op.ROR, Op.SHL, Op.SHR})
JOINS = frozenset({Op.OR, Op.XOR, Op.ADD})  # alike on operands with no bit in common

RANDOM = "random"
"""The user's generator, as CALL names it."""


class Access(NamedTuple):
    """A little-endian memory access of `size` bytes."""

    size: int
    stable: bool = False  # nothing writes there during the call, so a load may move or repeat
    native: bool = False  # our own aligned storage, whose byte order is the machine's
    signed: bool = False  # a load's top bit fills the rest
    table: Data | None = None  # the constant table read, which may lie in another address space
    strict: bool = False  # the address may be misaligned, but no instruction's access may be
    taint: Taint = SECRET  # of what a load reads


class KeyedBytes(NamedTuple):
    """Bytes of a table that a built-in key decides. They are zero until the file is written."""

    offset: int
    size: int
    source: Node | Callable[[bytes], bytes]  # a node of the key schedule, or a function of the key


class Data(NamedTuple):
    """A constant table."""

    bits: int
    values: tuple[int, ...]
    alignment: int = 0  # 0: that of its entries
    in_flash: bool = False  # where flash is a separate address space
    within: Data | None = None  # a larger table that holds this one, `offset` bytes in
    offset: int = 0
    circuit: Netlist | None = None  # one that the description gave for these values
    keyed: tuple[KeyedBytes, ...] = ()

    @property
    def size(self) -> int:
        return len(self.values) * self.bits // 8

    @property
    def contents(self) -> bytes:
        return b"".join(value.to_bytes(self.bits // 8, "little") for value in self.values)

    @property
    def home(self) -> Data:
        return self.within or self

    def columns(self, bits: int, count: int) -> list[Data]:
        """A table for each of the lowest `count` parts of the entries."""
        shifts, mask = range(0, count * bits, bits), (1 << bits) - 1
        return [Data(bits, tuple(value >> by & mask for value in self.values)) for by in shifts]


class Buffer(NamedTuple):
    """Scratch memory on the stack."""

    name: str
    size: int
    taint: Taint = PUBLIC  # of its address: the copy that it belongs to, if any
    in_clear: bool = False  # even in masked code, where any other holds shares
    has_one_mask: bool = False  # for all its words. Only its own function uses it, by whole words


Offsets = tuple[int, ...]
"""The rotation offsets at which a sum is still right: no carry crosses the register's end."""

Picks = tuple[tuple[int, int] | None, ...]
"""For each byte of a SHUFFLE or bit of a GATHER, an operand and a place in it; None for zero."""


class LaneSum(NamedTuple):
    """The lanes that one instruction adds or subtracts separately."""

    bits: int
    offsets: Offsets = ()


class BitStep(IntEnum):
    """The direction of a move by one bit, as an amount to the right."""

    LEFT = -1
    RIGHT = 1


class SimdOp(NamedTuple):
    """What an Op.SIMD does."""

    kind: Op | Across
    amount: int | None = None  # of a rotation or a shift; or which byte to repeat


class Apart(NamedTuple):
    """Why an OPAQUE value is kept apart. Those with different reasons are never merged."""

    name: str
    number: int = 0


REPEATED = "again"
"""Names an operand that is kept apart only so that its operation is made again. It is no copy."""


class Mark(StrEnum):
    """The instructions that the fault and leakage tests excuse, and list."""

    WINDOW = auto()  # before the arguments have a second copy
    MASKING = auto()  # handles an input before it is masked
    REVEALED = auto()  # handles an output after its shares are joined


class Origin(NamedTuple):
    """Where a node came from: for errors, for rolling, and for labels in the output."""

    place: str = ""
    label: str = ""
    visit: int = 0  # differs between rounds, even if their labels are alike
    mark: str = ""  # a Mark
    wire: Wire | None = None  # in masked code: the value or, for a STORE, the one it overwrites
    step: int = 0  # differs between the parts of a round at which a loop may begin


NOWHERE = Origin()


_Named = Access | Apart | Buffer | Crossing | Data | LaneSum | SimdOp
Attribute = _Named | int | str | tuple[int, ...] | tuple["Node", ...] | Picks | None
"""The part of an operation that is fixed at compile time."""


class Node:
    """One operation and its result. `ones` has a bit set wherever the result may.

    `attr` is for copying an attribute. To read one, use its name below, which has its type.
    `serial` rises in the order of making, and serves only to break ties.
    """

    __slots__ = ("args", "attr", "ones", "op", "origin", "serial", "taint", "type")
    _serials = itertools.count()

    value: int  # CONST
    rows: tuple[Node, ...]  # EARLY
    buffer: Buffer  # BUFFER
    table: Data  # TABLE, LOOKUP
    offsets: Offsets | None  # ADD, SUB
    amount: int  # ROR, SHL, SHR, DOUBLE, SPREAD
    amounts: tuple[int, ...]  # MIX
    polynomial: int  # GF_DOUBLE
    picks: Picks  # SHUFFLE, GATHER
    reason: Apart | Crossing  # OPAQUE
    lane_sum: LaneSum  # LANE_ADD, LANE_SUB
    step: BitStep  # WIDE_ROR, WIDE_SHIFT
    part: int  # PART
    simd: SimdOp  # SIMD
    access: Access  # LOAD, STORE
    callee: str  # CALL

    def __init__(
        self,
        op: Op,
        type: Type,
        args: tuple[Node, ...] = (),
        attr: Attribute = None,
        ones: int = 0,
        origin: Origin = NOWHERE,
        taint: Taint = PUBLIC,
    ) -> None:
        self.op, self.type, self.args, self.attr = op, type, args, attr
        self.ones, self.origin, self.taint = ones, origin, taint
        self.serial = next(self._serials)

    def __repr__(self) -> str:
        operands = " ".join(f"%{arg.serial}" for arg in self.args)
        return f"<%{self.serial} = {self.op}.{self.type.bits}x{self.type.lanes} {operands}>"


# Each typed name is the slot `attr` itself, so that reading it costs no call.
for _name in Node.__annotations__:
    setattr(Node, _name, vars(Node)["attr"])


class Relation(StrEnum):
    """Unsigned comparisons."""

    EQ = "=="
    NE = "!="
    LT = "<"
    GE = ">="


class Condition(NamedTuple):
    """A comparison of public values: a region's params, or values from outside it."""

    left: Node
    relation: Relation
    right: Node
    upper: tuple[tuple[Node, Node], ...] = ()  # of split values: their further parts, rising

    @property
    def pairs(self) -> tuple[tuple[Node, Node], ...]:
        return (self.left, self.right), *self.upper

    def unsplit(self) -> tuple[Node, Relation, Node]:
        """For a target that compares single registers, and so must not be given further parts."""
        if self.upper:
            raise CheckError("invalid IR: this target cannot compare values that are split")
        return self.left, self.relation, self.right


@dataclass(eq=False)
class Region:
    """A loop or a conditional.

    `params` start as `inits`. Unless `enter` fails, the body runs and they become `nexts`; that
    repeats while `again` holds or, without one, `trips` times. `results` are their last values.
    """

    inits: list[Node]
    params: list[Node]
    body: list[Statement] = field(default_factory=list)
    nexts: list[Node] = field(default_factory=list)
    results: list[Node] = field(default_factory=list)
    enter: Condition | None = None
    again: Condition | None = None
    trips: int | None = None  # known only for rolled rounds

    @property
    def loops(self) -> bool:
        return self.again is not None or self.trips is not None

    @property
    def tested(self) -> list[Node]:
        conditions = [c for c in (self.enter, self.again) if c]
        return [node for c in conditions for pair in c.pairs for node in pair]

    @property
    def args(self) -> list[Node]:
        """The values that the region itself reads, apart from its body."""
        return [*self.inits, *self.nexts, *self.tested]


Statement = Node | Region


@dataclass(eq=False)
class Function:
    params: list[Node]
    body: list[Statement]
    results: list[Node]


def is_not(node: Node) -> bool:
    return (
        node.op is Op.XOR and node.args[1].op is Op.CONST and node.args[1].value == node.type.mask
    )


def is_mask(node: Node) -> bool:
    return node.op is Op.AND and node.args[1].op is Op.CONST


def is_pure(statement: Statement) -> bool:
    """Whether it is an operation that depends on its operands alone, and has no effect."""
    return isinstance(statement, Node) and statement.op not in IMPURE


def rotation_amounts(node: Node) -> tuple[int, ...]:
    """The amounts of a MIX, or the one of a ROR."""
    return node.amounts if node.op is Op.MIX else (node.amount,)


def statements(body: list[Statement]) -> Iterator[Statement]:
    """Every statement at every depth, with each region before its body."""
    for statement in body:
        yield statement
        if isinstance(statement, Region):
            yield from statements(statement.body)


def nodes(body: list[Statement]) -> Iterator[Node]:
    return (statement for statement in statements(body) if isinstance(statement, Node))


def regions(body: list[Statement]) -> Iterator[Region]:
    return (statement for statement in statements(body) if isinstance(statement, Region))


def operands(body: list[Statement]) -> Iterator[Node]:
    """Every value that an operation or a region reads, at every depth, once for each use."""
    return (arg for statement in statements(body) for arg in statement.args)


def has_lookups(function: Function) -> bool:
    return any(node.op is Op.LOOKUP for node in nodes(function.body))


def carried_sources(region: Region) -> Iterator[tuple[Node, tuple[Node, ...]]]:
    """Yield each param and result of a region, with the values that it is made from."""
    ends = zip(region.inits, region.nexts, strict=True)
    for param, result, end in zip(region.params, region.results, ends, strict=True):
        yield from ((param, end), (result, (param,)))


def post_order(
    wanted: Node, needs: Callable[[Node], Sequence[Node]], done: Container[Node]
) -> Iterator[Node]:
    """The nodes up to `wanted` that are not `done`, each after those that it `needs`.

    The caller adds each to `done`. There is no recursion, since a chain may span all the rounds.
    """
    stack = [wanted]
    while stack:
        if stack[-1] in done:
            stack.pop()
        elif missing := [node for node in needs(stack[-1]) if node not in done]:
            stack += reversed(missing)
        else:
            yield stack.pop()
