"""Works out how values flow between the repetitions of a piece of straight-line code."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from ...ir.nodes import COMMUTATIVE, KNOWN_EARLY, Node, Op

Column = tuple[Node, ...]
"""What one operand is in each trip. It stops short where the last trips do not matter."""


@dataclass(frozen=True)
class Inner:
    """The node at this position of the same trip."""

    position: int


@dataclass(frozen=True)
class Carried:
    """The loop's param of this number."""

    number: int


@dataclass(frozen=True)
class Outer:
    """One value from before the loop, or a leaf or stable load that differs in each trip."""

    column: Column


OperandSource = Inner | Carried | Outer


def is_stable_load(node: Node) -> bool:
    return node.op is Op.LOAD and node.access.stable


class _NotALoopError(Exception):
    pass


class Recurrence:
    """The wiring of one trip, which stands for them all."""

    def __init__(self, trips: Sequence[Sequence[Node]], escaping: Iterable[Node]) -> None:
        self.trips = trips
        self.operands: list[list[OperandSource]] = []  # of each node of the body
        self.inits: list[Node | None] = []  # None: any value will do
        self.nexts: list[OperandSource] = []
        self.exits: dict[Node, int] = {}  # the result that holds each node
        self.place = {n: (t, at) for t, trip in enumerate(trips) for at, n in enumerate(trip)}
        self.carried: list[Column] = []
        self.moves_left = max(len(trips[0]), 8)
        self.connect()
        self.keep(escaping)

    def connect(self) -> None:
        bodies = list(zip(*self.trips, strict=True))
        columns = [list(zip(*(node.args for node in alike), strict=True)) for alike in bodies]
        seen = Counter(column for each in columns for column in each)
        for alike, operands in zip(bodies, columns, strict=True):
            if alike[0].op in COMMUTATIVE and alike[0].args[1].op is Op.CONST:
                # A constant always stands second, even where later trips have a value first.
                a, b = operands
                swapped = [(b[0], *a[1:]), (a[0], *b[1:])]
                if sum(seen[each] for each in swapped) > sum(seen[each] - 1 for each in operands):
                    operands[:] = swapped
            self.operands.append([self.source(column) for column in operands])
        for column in self.carried:  # grows while we read it
            self.add_param(column[0], self.source(column[1:]))

    def add_param(self, init: Node | None, source: OperandSource) -> Carried:
        self.inits.append(init)
        self.nexts.append(source)
        self.moves_left -= not isinstance(source, Inner)
        if self.moves_left < 0:
            raise _NotALoopError
        return Carried(len(self.inits) - 1)

    def source(self, column: Column) -> OperandSource:
        if not column:
            raise _NotALoopError
        first, places = column[0], [self.place.get(node, (-1, 0)) for node in column]
        if any(node.type != first.type for node in column):
            raise _NotALoopError
        if all(place == (trip, places[0][1]) for trip, place in enumerate(places)):
            return Inner(places[0][1])
        if any(made >= trip for trip, (made, _) in enumerate(places)):
            raise _NotALoopError
        if all(node is first for node in column) or _streams(column):
            return Outer(column + column[-1:] * (len(self.trips) - len(column)))
        for number, known in enumerate(self.carried):
            if known[: len(column)] == column:
                return Carried(number)
        self.carried.append(column)
        return Carried(len(self.carried) - 1)

    def keep(self, escaping: Iterable[Node]) -> None:
        """Give each value that is used after the loop a param that ends up holding it."""
        delays: dict[OperandSource, int] = {source: at for at, source in enumerate(self.nexts)}
        for node in escaping:
            trip, position = self.place[node]
            source: OperandSource = Inner(position)
            for _ in range(len(self.trips) - trip):
                if source not in delays:
                    delays[source] = self.add_param(None, source).number
                number = delays[source]
                source = Carried(number)
            self.exits[node] = number


def find_recurrence(trips: Sequence[Sequence[Node]], escaping: Iterable[Node]) -> Recurrence | None:
    """The loop that these trips make.

    There is none if they are wired differently, or if moving values would outweigh the work.
    """
    try:
        return Recurrence(trips, escaping)
    except _NotALoopError:
        return None


def _streams(column: Column) -> bool:
    if all(map(is_stable_load, column)):
        return len({(node.args[0], node.access) for node in column}) == 1
    return all(node.op in KNOWN_EARLY for node in column)
