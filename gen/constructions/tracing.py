"""Records what a mode's description does, for strings of any length.

A loop's body is run twice. Where the second trip uses a value from the first, and the first used
one from before the loop, the loop carries a variable. So a description needs no more than `for`.
"""

import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from types import FrameType

from ..describe.recording import caller, refuse
from ..errors import InputError
from .expressions import Expr, Operation, Walk, known, pieces_in
from .running import ModeRun, make_number

MOST_MODE_OPERATIONS = 20_000
_UNLIKE = (
    "the trips of this loop differ; move a first or last block out of the loop, and pass only "
    "Bytes of one fixed size from each trip to the next"
)
_ANY_LENGTH = (Operation.SKIP, Operation.PIECE, Operation.CHAIN)


@dataclass
class _Trip:
    """One run of a loop's body. Its first value is the block."""

    values: list[Expr]
    writes: list[Expr] = field(default_factory=list)


class Tracing(ModeRun):
    def __init__(self, in_pieces: bool) -> None:
        super().__init__()
        self.in_pieces = in_pieces
        self._left_early: str | None = None  # the place of such a loop
        self.effects: list[Expr] = []
        self.trip: _Trip | None = None
        self._operations = 0

    def made(self, expr: Expr) -> Expr:
        self.check_no_loop_was_left()
        self._operations += 1
        if self._operations > MOST_MODE_OPERATIONS:
            refuse(
                f"the mode runs more than {MOST_MODE_OPERATIONS:,} operations; "
                "check that this loop ends, or go through the string with blocks()"
            )
        if self.trip:
            self.trip.values.append(expr)
        return expr

    def check_no_loop_was_left(self) -> None:
        if self._left_early:
            raise InputError(
                f"{self._left_early}: this loop over blocks() is left early; let it run to its "
                "end, and cut off first any part of the string that it must not see"
            )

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
        self.check_no_loop_was_left()
        if self.trip:
            refuse(
                "this loop over blocks() lies in another; move it out, "
                "or take a fixed string apart by slicing it"
            )
        trips, plain_values, place = [], [], caller()
        for _ in range(2):
            self.trip = _Trip([Expr(Operation.VARIABLE, (), None, walk.block)])
            trips.append(self.trip)
            try:
                yield self.trip.values[0]
            except GeneratorExit:
                self._left_early = place
                raise
            plain_values.append(_plain_variables())
        self.trip = None
        if len(trips[0].values) == 1 and not trips[0].writes:
            refuse(
                "nothing is computed from these blocks, which only a for loop can go through; "
                "for the last one, use last_block()"
            )
        _check_unchanged(*plain_values)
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


def _plain_variables() -> dict[tuple[int, str], object]:
    """The description's numbers, texts and sizes of collections, by depth of call and by name."""
    frames: list[FrameType] = []
    frame: FrameType | None = sys._getframe(1)
    while frame and not (frames and frame.f_globals.get("__package__") == __package__):
        frames += [frame] * (frame.f_globals.get("__package__") != __package__)
        frame = frame.f_back
    return {
        (depth, name): value if isinstance(value, int | str | bytes) else len(value)
        for depth, each in enumerate(frames)
        for name, value in each.f_locals.items()
        if isinstance(value, int | str | bytes | list | tuple | dict | set)
    }


def _check_unchanged(
    first: dict[tuple[int, str], object], second: dict[tuple[int, str], object]
) -> None:
    for (depth, name), value in first.items():
        if second.get((depth, name), value) != value:
            refuse(
                f"`{name}` changes from trip to trip, and the code can carry only Bytes of a fixed "
                "size; keep a counter as Bytes, with plus(), and get a count from the length"
            )


class _LoopFinder:
    """Makes a LOOP from two trips of its body."""

    def __init__(self, first: _Trip, second: _Trip) -> None:
        self.first, self.second = first, second
        if (len(first.values), len(first.writes)) != (len(second.values), len(second.writes)):
            refuse(_UNLIKE)
        self.twins = dict(zip(first.values, second.values, strict=True))
        self.variables: dict[tuple[Expr, Expr], Expr] = {}  # by their first and next values
        # The body is a copy, since the description may have kept a value of either trip.
        self.copies = {one: Expr(one.op, (), one.attr, one.size, one.bounds) for one in self.twins}
        self.varying = {self.copies[first.values[0]]}

    def loop(self, chain: Expr, position: Expr, walk: Walk) -> Expr:
        for one, other in self.twins.items():
            if one.op is other.op is Operation.WORDS and one.attr is not other.attr:
                refuse(
                    "each trip of this loop makes a new Permutation; make it outside the function"
                )
            if (one.op, one.attr, one.size) != (other.op, other.attr, other.size):
                refuse(_UNLIKE)
            copy = self.copies[one]
            copy.args = self._operands(one.args, other.args)
            if not self.varying.isdisjoint(copy.args):
                self.varying.add(copy)
                if one.op in _ANY_LENGTH:
                    refuse("in a loop, a string that changes needs a fixed size; use resize()")
        writes = self._operands(self.first.writes, self.second.writes)
        inits, nexts = ([ends[at] for ends in self.variables] for at in (0, 1))
        bodies = [self.copies[each] for each in nexts]
        lists = [Expr(Operation.LIST, each) for each in (inits, bodies, writes)]
        loop = Expr(Operation.LOOP, (chain, position if writes else known(0), *lists), walk)
        self._hand_over(loop, nexts)
        return loop

    def _operands(self, firsts: Sequence[Expr], seconds: Sequence[Expr]) -> tuple[Expr, ...]:
        if len(firsts) != len(seconds):
            refuse(_UNLIKE)
        return tuple(map(self._operand, firsts, seconds))

    def _operand(self, one: Expr, other: Expr) -> Expr:
        if one in self.twins:
            return self.copies[one] if self.twins[one] is other else refuse(_UNLIKE)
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
            one.op, one.args = Operation.STALE, ()
            if nexts.count(one) == 1:
                other.op, other.args, other.attr = Operation.RESULT, (loop,), nexts.index(one)
            else:
                other.op, other.args = Operation.STALE, ()
