"""Makes IR, folding and sharing as it goes."""

from __future__ import annotations

import operator
from collections.abc import Iterable, Sequence
from enum import IntEnum
from functools import reduce

from .nodes import (
    COMMUTATIVE,
    IMPURE,
    KNOWN_EARLY,
    LEAVES,
    VOID,
    Access,
    Apart,
    Attribute,
    Condition,
    Function,
    Node,
    Op,
    Origin,
    Region,
    Statement,
    Type,
)
from .rules import ALGEBRA, STRUCTURE
from .semantics import evaluate, possible_ones
from .taint import PUBLIC, SECRET, Crossing, Taint, crossed

ByteRef = tuple[Node, int] | None
"""One byte of a value, or None for zero."""

_NEVER_FOLDED = frozenset({Op.OPAQUE, Op.RUNS, Op.SIMD})
_PART = Op.PART  # looking up an enum's member is slow enough to show in `taint_of`


class Folding(IntEnum):
    """How much a builder simplifies.

    Rolling needs rounds that look alike, so it comes before the rules that tell them apart.
    """

    NONE = 0  # only operations on constants
    STRUCTURE = 1  # also common subexpressions, and rules that ignore constants' values
    FULL = 2


class Builder:
    """Makes one function.

    An operation on key-only values goes to the key `schedule`, and becomes an EARLY leaf here.
    """

    def __init__(self, folding: Folding = Folding.FULL, schedule: Builder | None = None) -> None:
        self.folding, self.schedule = folding, schedule
        # Of a schedule: no two round keys become one, which another direction's structure lacks.
        self.keeps_keys_apart = False
        self.origin = Origin()
        self.params: list[Node] = []
        self._bodies: list[list[Statement]] = [[]]
        self._shared: list[dict[object, Node]] = [{}]
        self._leaves: dict[object, Node] = {}

    def param(self, type: Type, taint: Taint = SECRET) -> Node:
        self.params.append(self._bound(type, type.mask, taint))
        return self.params[-1]

    def params_like(self, params: Sequence[Node]) -> list[Node]:
        return [self.param(param.type, param.taint) for param in params]

    def finish(self, results: Sequence[Node] = ()) -> Function:
        return Function(self.params, self._bodies[0], list(results))

    def leaf(self, op: Op, type: Type, attr: Attribute, ones: int | None = None) -> Node:
        found = self._leaves.get((op, type, attr))
        if found is None:
            found = Node(op, type, (), attr, type.mask if ones is None else ones, Origin())
            found.taint = _taint_of_leaf(found)
            self._leaves[op, type, attr] = found
        return found

    def const(self, type: Type, value: int) -> Node:
        return self.leaf(Op.CONST, type, value & type.mask, value & type.mask)

    def early(self, rows: Sequence[Node]) -> Node:
        """The leaf for these nodes of the key schedule, one for each trip of the open loop."""
        first = rows[0]
        if all(row is first for row in rows):
            if first.op is Op.CONST:
                return self.const(first.type, first.value)
            rows = rows[:1]
        ones = reduce(operator.or_, (row.ones for row in rows))
        return self.leaf(Op.EARLY, first.type, tuple(rows), ones)

    def rows(self, leaf: Node, count: int) -> Sequence[Node]:
        """The key schedule's nodes behind `leaf`, one for each of `count` trips."""
        assert self.schedule
        rows = leaf.rows if leaf.op is Op.EARLY else (self.schedule.const(leaf.type, leaf.value),)
        return rows if len(rows) == count else rows * count

    def make(self, op: Op, type: Type, args: Sequence[Node], attr: Attribute = None) -> Node:
        pure = op not in IMPURE
        may_fold = pure and op not in _NEVER_FOLDED and (not args or args[0].op in KNOWN_EARLY)
        if may_fold and all(arg.op in KNOWN_EARLY for arg in args):
            return self._precompute(op, type, args, attr)
        for scope in self._shared if not pure and op is Op.FENCE else ():
            scope.clear()
        if op in COMMUTATIVE and args[0].op in KNOWN_EARLY:
            args = args[::-1]
        node = Node(op, type, tuple(args), attr, 0, self.origin)
        if not self.folding or not (pure or (op is Op.LOAD and node.access.stable)):
            return self._place(node)
        for rules in (STRUCTURE, ALGEBRA)[: self.folding]:
            if op in rules and (simpler := rules[op](self, node)):
                return simpler
        key = (op, type, frozenset(args) if op in COMMUTATIVE else node.args, attr)
        for scope in self._shared:
            if key in scope:
                return scope[key]
        self._shared[-1][key] = self._place(node)
        return node

    def copy(self, node: Node, args: Sequence[Node] = ()) -> Node:
        """Another function's leaf, or its operation on these operands."""
        if node.op in LEAVES:
            return self.leaf(node.op, node.type, node.attr, node.ones)
        return self.make(node.op, node.type, args, node.attr)

    def binary(self, op: Op, a: Node, b: Node | int, attr: Attribute = None) -> Node:
        return self.make(op, a.type, (a, self.const(a.type, b) if isinstance(b, int) else b), attr)

    def unary(self, op: Op, a: Node, attr: Attribute = None) -> Node:
        return self.make(op, a.type, (a,), attr)

    def ror(self, a: Node, amount: int) -> Node:
        return self.unary(Op.ROR, a, amount % a.type.bits)

    def parts(self, type: Type, whole: Node, numbers: Iterable[int]) -> list[Node]:
        return [self.make(Op.PART, type, (whole,), number) for number in numbers]

    def opaque(self, a: Node, name: str, number: int = 0) -> Node:
        """The value `a`, kept apart from `a` itself and from its copies under other names."""
        return self.unary(Op.OPAQUE, a, Apart(name, number))

    def declassify(self, a: Node) -> Node:
        return self.unary(Op.OPAQUE, a, Crossing.DECLASSIFY)

    def xor_all(self, terms: Sequence[Node]) -> Node:
        return reduce(lambda a, b: self.binary(Op.XOR, a, b), terms)

    def shuffle(self, type: Type, picked: Sequence[ByteRef]) -> Node:
        sources = list(dict.fromkeys(ref[0] for ref in picked if ref))
        picks = tuple(ref and (sources.index(ref[0]), ref[1]) for ref in picked)
        return self.make(Op.SHUFFLE, type, sources, picks)

    def load(self, type: Type, base: Node, offset: Node, access: Access) -> Node:
        return self.make(Op.LOAD, type, (base, offset), access)

    def store(self, base: Node, offset: Node, value: Node, access: Access) -> None:
        self.make(Op.STORE, VOID, (base, offset, value), access)

    def access_parts(
        self, part: Type, base: Node, offset: Node, access: Access, stored: Iterable[Node] | None
    ) -> list[Node]:
        """Make one access as several narrower ones: loads, or stores of the `stored` parts."""
        places = [self.binary(Op.ADD, offset, at) for at in range(0, access.size, part.size)]
        access = access._replace(size=part.size)
        if stored is None:
            return [self.load(part, base, place, access) for place in places]
        for place, value in zip(places, stored, strict=False):
            self.store(base, place, value, access)
        return []

    def open(self, inits: Sequence[Node], ones: Sequence[int] | None = None) -> Region:
        """Start a region. `ones` promises which bits each param can ever have set."""
        masks = ones or [init.type.mask for init in inits]
        pairs = zip(inits, masks, strict=True)
        params = [self._bound(init.type, mask, init.taint) for init, mask in pairs]
        region = Region(list(inits), params)
        self._bodies[-1].append(region)
        self._bodies.append(region.body)
        self._shared.append({})
        return region

    def close(
        self,
        region: Region,
        nexts: Sequence[Node],
        *,
        enter: Condition | None = None,
        again: Condition | None = None,
        trips: int | None = None,
    ) -> list[Node]:
        self._bodies.pop()
        self._shared.pop()
        region.nexts, region.enter, region.again, region.trips = list(nexts), enter, again, trips
        region.results = [self._bound(p.type, p.ones, p.taint) for p in region.params]
        _settle_taints(region)
        return region.results

    def _bound(self, type: Type, ones: int, taint: Taint) -> Node:
        return Node(Op.PARAM, type, (), None, ones, self.origin, taint)

    def append(self, op: Op, type: Type, args: Sequence[Node], attr: Attribute) -> Node:
        """The operation as it is, with no folding."""
        return self._place(Node(op, type, tuple(args), attr, 0, self.origin))

    def _place(self, node: Node) -> Node:
        node.ones, node.taint = possible_ones(node), taint_of(node)
        self._bodies[-1].append(node)
        return node

    def _precompute(self, op: Op, type: Type, args: Sequence[Node], attr: Attribute) -> Node:
        count = max((len(arg.rows) for arg in args if arg.op is Op.EARLY), default=0)
        if not count:
            return self.const(type, evaluate(op, type, attr, [arg.value for arg in args]))
        assert self.schedule
        columns = [self.rows(arg, count) for arg in args]
        return self.early(
            [self.schedule.make(op, type, row, attr) for row in zip(*columns, strict=True)]
        )


def _taint_of_leaf(leaf: Node) -> Taint:
    if leaf.op is Op.EARLY:
        return reduce(operator.or_, (row.taint for row in leaf.rows))
    return leaf.buffer.taint if leaf.op is Op.BUFFER else PUBLIC


def taint_of(node: Node) -> Taint:
    """The least taint that an operation must have, given its operands'."""
    attr = node.attr
    taint = attr.taint if type(attr) is Access else PUBLIC
    for arg in node.args:
        taint |= arg.taint
    if node.op is _PART and node.part and node.args[0].op is Op.BROADCAST:
        return taint | SECRET  # a round key; only part 0 is a pointer
    return crossed(attr, taint) if type(attr) is Crossing else taint


def _settle_taints(region: Region) -> None:
    """Give each param the taint of its next value, which is known only once the body is made."""
    while True:
        ends = zip(region.params, region.inits, region.nexts, strict=True)
        raised = [(p, p.taint | init.taint | end.taint) for p, init, end in ends]
        if all(param.taint == taint for param, taint in raised):
            return
        for (param, taint), result in zip(raised, region.results, strict=True):
            param.taint = result.taint = taint
        _spread_taints(region.body)


def _spread_taints(body: list[Statement]) -> None:
    for statement in body:
        if isinstance(statement, Region):
            _spread_taints(statement.body)
            _settle_taints(statement)
        else:
            statement.taint |= taint_of(statement)


def bytes_of(words: Sequence[Node], order: str = "little") -> list[ByteRef]:
    """The bytes of `words`, as they would lie in memory."""
    step = 1 if order == "little" else -1
    return [(word, at) for word in words for at in range(word.type.size)[::step]]


def words_of(
    builder: Builder, type: Type, memory: Sequence[ByteRef], order: str = "little"
) -> list[Node]:
    step = 1 if order == "little" else -1
    starts = range(0, len(memory), type.size)
    return [builder.shuffle(type, memory[at : at + type.size][::step]) for at in starts]


def part_of(builder: Builder, word: Node, type: Type, first: int = 0) -> Node:
    """A word of this type, from the bytes of `word` that begin at `first`, and then zeros."""
    if type == word.type and not first:
        return word
    padded = [*bytes_of([word])[first:], *[None] * type.size]
    return builder.shuffle(type, padded[: type.size])
