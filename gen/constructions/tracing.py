"""Records what a mode's description does, for strings of any length.

A loop's body is run twice. Where the second trip uses a value from the first, and the first used
one from before the loop, the loop carries a variable. So a description needs no more than `for`.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from ..describe.recording import refuse
from .expressions import Expr, Operation, Walk, known, pieces_in
from .running import ModeRun, make_number

MOST_MODE_OPERATIONS = 20_000
_UNLIKE = (
    "the trips of this loop differ in more than their strings; move a first or last block out of "
    "the loop, and keep a counter as Bytes, with plus()"
)
_ANY_LENGTH = (Operation.SKIP, Operation.PIECE, Operation.CHAIN)


@dataclass
class _Trip:
    """One run of a loop's body. Its first value is the block."""

    values: list[Expr]
    writes: list[Expr] = field(default_factory=list)


class Tracing(ModeRun):
    def __init__(self) -> None:
        super().__init__()
        self.effects: list[Expr] = []
        self.trip: _Trip | None = None
        self._operations = 0

    def made(self, expr: Expr) -> Expr:
        self._operations += 1
        if self._operations > MOST_MODE_OPERATIONS:
            refuse(
                f"the mode runs more than {MOST_MODE_OPERATIONS:,} operations; "
                "check that this loop ends, or go through the string with blocks()"
            )
        if self.trip:
            self.trip.values.append(expr)
        return expr

    def write(self, write: Expr) -> None:
        length, *pieces = write.args[0].args
        if not self.trip:
            self.effects.append(write)
            self._wrote(length)
            return
        is_fixed = len(pieces) == 1 and pieces[0].args[0].size == length.least == length.most
        if write.op is not Operation.WRITE or not is_fixed:
            refuse("a loop can write only strings of a fixed size; move this write out of it")
        del self.trip.values[self.trip.values.index(pieces[0]) :]
        self.trip.writes.append(pieces[0].args[0])

    def loop(self, chain: Expr, walk: Walk) -> Iterator[Expr]:
        if self.trip:
            refuse(
                "this loop lies in another, or follows one that was left early; "
                "take a fixed string apart by slicing it, and let each loop run to its end"
            )
        trips = []
        for _ in range(2):
            self.trip = _Trip([Expr(Operation.VARIABLE, (), None, walk.block)])
            trips.append(self.trip)
            yield self.trip.values[0]
        self.trip = None
        loop = _LoopFinder(*trips).loop(chain, self.position, walk)
        if written := sum(each.size for each in trips[0].writes):
            if written != walk.block or walk.pads or len(pieces_in(chain)) > 1:
                refuse(
                    "a loop that writes must go through whole blocks of one buffer, and write "
                    f"{walk.block} bytes in each trip; cut the rest off with whole_blocks()"
                )
            self.effects.append(loop)
            self._wrote(chain.args[0])

    def _wrote(self, length: Expr) -> None:
        self.writes += 1
        self.position = make_number(Operation.PLUS, self.position, length)


class _LoopFinder:
    """Makes a LOOP from two trips of its body."""

    def __init__(self, first: _Trip, second: _Trip) -> None:
        self.first, self.second = first, second
        if (len(first.values), len(first.writes)) != (len(second.values), len(second.writes)):
            refuse(_UNLIKE)
        self.twins = dict(zip(first.values, second.values, strict=True))
        self.variables: dict[tuple[Expr, Expr], Expr] = {}  # by their first and next values
        self.varying = {first.values[0]}

    def loop(self, chain: Expr, position: Expr, walk: Walk) -> Expr:
        for one, other in self.twins.items():
            if (one.op, one.attr, one.size) != (other.op, other.attr, other.size):
                refuse(_UNLIKE)
            one.args = self._operands(one.args, other.args)
            if not self.varying.isdisjoint(one.args):
                self.varying.add(one)
                if one.op in _ANY_LENGTH:
                    refuse("in a loop, a string that changes needs a fixed size; use resize()")
        writes = self._operands(self.first.writes, self.second.writes)
        inits, nexts = ([ends[at] for ends in self.variables] for at in (0, 1))
        lists = [Expr(Operation.LIST, each) for each in (inits, nexts, writes)]
        loop = Expr(Operation.LOOP, (chain, position if writes else known(0), *lists), walk)
        self._hand_over(loop, nexts)
        return loop

    def _operands(self, firsts: Sequence[Expr], seconds: Sequence[Expr]) -> tuple[Expr, ...]:
        if len(firsts) != len(seconds):
            refuse(_UNLIKE)
        return tuple(map(self._operand, firsts, seconds))

    def _operand(self, one: Expr, other: Expr) -> Expr:
        if one in self.twins:
            return one if self.twins[one] is other else refuse(_UNLIKE)
        if one is other or (one.is_constant and other.is_constant and one.value == other.value):
            return one
        if other not in self.twins or not one.size or one.size != other.size:
            refuse(_UNLIKE)
        variable = Expr(Operation.VARIABLE, (), len(self.variables), one.size)
        self.varying.add(self.variables.setdefault((one, other), variable))
        return self.variables[one, other]

    def _hand_over(self, loop: Expr, nexts: Sequence[Expr]) -> None:
        """The description goes on with the second trip's values, so those become the results."""
        for one, other in self.twins.items():
            if nexts.count(one) == 1:
                other.op, other.args, other.attr = Operation.RESULT, (loop,), nexts.index(one)
            else:
                other.op, other.args = Operation.STALE, ()
