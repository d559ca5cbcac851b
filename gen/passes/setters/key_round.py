"""Finds the round of a key schedule from the layout of its results.

If the structure repeats every so many bytes, then the value at one place corresponds to the value
so many bytes on, and so do their operands. That needs no marks, and no order of the operations.
"""

from collections import deque
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ...ir.nodes import Attribute, Node, Op, Type
from .straight import StraightSetter, is_constant_xor

_WIDEST_RECORD = 128  # slots


class Edge(NamedTuple):
    """The value of a role, `distance` rounds before."""

    role: int
    distance: int


class RoundRole(NamedTuple):
    """One operation of the round. An operand is an edge, a constant, or the same in all rounds.

    A constant stands for any constant, since each round may have its own.
    """

    op: Op
    type: Type
    attr: Attribute
    operands: tuple[Edge | Node, ...]
    example: Node  # its value in round 0
    is_optional: bool = False  # it adds a constant to a stored value, which few rounds may have

    @property
    def edges(self) -> list[Edge]:
        return [each for each in self.operands if isinstance(each, Edge)]

    @property
    def xors_constant(self) -> bool:
        return self.op is Op.XOR and is_hole(self.operands[1])


def is_hole(operand: Edge | Node) -> bool:
    return isinstance(operand, Node) and operand.op is Op.CONST


class KeyRound(NamedTuple):
    """The roles, each after its operands of the same round. Round 0 lies amid the others."""

    roles: list[RoundRole]
    offsets: dict[int, int]  # of each role that is a store, in round 0
    step: int  # bytes from one round's stores to the next's
    first: int  # the earliest round that may store anything

    @property
    def state(self) -> set[int]:
        """The roles on which later rounds build. The others only give stored keys their form."""
        state = set(range(len(self.roles)))
        while (read := {edge.role for role in state for edge in self.roles[role].edges}) != state:
            state = read
        return state


class _NoRoundError(Exception):
    pass


def key_rounds(setter: StraightSetter, fraction: float) -> Iterator[KeyRound]:
    """The rounds that fit the slots so far through the schedule, the shortest first."""
    in_time, offsets = list(setter.stores), sorted(setter.stores)
    middle, shapes = offsets.index(in_time[int(fraction * len(in_time))]), setter.shapes
    for count in range(1, min(len(offsets) // 3, _WIDEST_RECORD) + 1):
        start = min(max(middle - count // 2, count), len(offsets) - 2 * count)
        record, stride = offsets[start : start + count], offsets[start + count] - offsets[start]
        sides = [
            by
            for by in (stride, -stride)
            if all(shapes.get(at + by) == shapes[at] for at in record)
        ]
        if not sides:
            continue
        is_rising = _last_time(setter, record, sides[0]) > _last_time(setter, record, 0)
        step = sides[0] if is_rising else -sides[0]
        if -step not in sides:
            record = [at + step for at in record]
        try:
            yield _RoundFinder(setter, record, step).round()
        except _NoRoundError:
            continue


def _last_time(setter: StraightSetter, record: Sequence[int], shift: int) -> int:
    stores = (setter.stores.get(at + shift) for at in record)
    return max((setter.time[store] for store in stores if store), default=-1)


def is_alike(node: Node, other: Node | RoundRole) -> bool:
    return node.op is other.op and node.type == other.type and node.attr == other.attr


class _RoundFinder:
    def __init__(self, setter: StraightSetter, record: Sequence[int], step: int) -> None:
        self.setter, self.record, self.step, self.first = setter, record, step, 0
        while 0 <= self.time_of(self.first - 1) < self.time_of(self.first):
            self.first -= 1
        self.following: dict[Node, Node] = {}  # what each value is one round later
        self.numbers: dict[Node, int] = {}

    def time_of(self, round: int) -> int:
        return _last_time(self.setter, self.record, round * self.step)

    def stores(self, round: int) -> list[Node | None]:
        return [self.setter.stores.get(at + round * self.step) for at in self.record]

    def round(self) -> KeyRound:
        earlier = _cone([s for at in range(self.first, 0) for s in self.stores(at)], set())
        own = sorted(_cone(self.stores(0), earlier), key=self.setter.time.__getitem__)
        if any(node.op is Op.LOAD for node in own):  # rounds that only read the key repeat no state
            raise _NoRoundError
        for at in range(0, self.first, -1):
            self.pair(self.stores(at - 1), self.stores(at))
        operations = [node for node in own if node.op is not Op.STORE]
        self.numbers = {node: at for at, node in enumerate(operations)}
        roles = [
            RoundRole(n.op, n.type, n.attr, (*map(self.operand, n.args),), n) for n in operations
        ]
        offsets = {}
        for store in (node for node in own if node.op is Op.STORE):
            if (value := store.args[2]).op is Op.CONST:
                raise _NoRoundError
            added = self.operand(value), Node(Op.CONST, value.type, attr=0)
            roles.append(RoundRole(Op.XOR, value.type, None, added, value, is_optional=True))
            offsets[len(roles)] = store.args[1].value
            roles.append(
                RoundRole(Op.STORE, store.type, store.attr, (Edge(len(roles) - 1, 0),), store)
            )
        return KeyRound(roles, offsets, self.step, self.first)

    def pair(self, before: Sequence[Node | None], after: Sequence[Node | None]) -> None:
        """Follow two records down, for as long as their operations agree."""
        pairs = deque((a.args[2], b.args[2]) for a, b in zip(before, after, strict=True) if a and b)
        while pairs:
            a, b = pairs.popleft()
            if a.op is Op.CONST or a in self.following:
                continue
            if is_constant_xor(b) and not is_constant_xor(a) and a is not b:
                pairs.append((a, b.args[0]))
                continue
            self.following[a] = b
            if is_constant_xor(a) and not is_constant_xor(b):
                pairs.append((a.args[0], b))
            elif is_alike(a, b):
                pairs.extend(zip(a.args, b.args, strict=False))

    def operand(self, node: Node) -> Edge | Node:
        if node.op is Op.CONST or self.following.get(node) is node:
            return node
        for distance in range(-self.first + 1):
            if node in self.numbers:
                return Edge(self.numbers[node], distance)
            if node not in self.following:
                break
            node = self.following[node]
        raise _NoRoundError


def _cone(stores: Sequence[Node | None], outside: set[Node]) -> set[Node]:
    """The stores and the operations that they need, short of those `outside`."""
    cone: set[Node] = set()
    pending = [store for store in stores if store]
    while pending:
        if (node := pending.pop()).args and node not in cone and node not in outside:
            cone.add(node)
            pending += node.args
    return cone
