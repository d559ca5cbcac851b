"""Runs the like stretches of rolled rounds one at a time, in code that will be masked.

A masked sum is some eighty instructions, so a loop around a few of them costs little. The state
lies in memory, and a table gives each stretch its cells and its rotation amounts.
"""

from collections.abc import Callable, Sequence

from ...ir.builder import Builder
from ...ir.nodes import (
    ADDITIVE,
    BYTE,
    KNOWN_EARLY,
    U32,
    Access,
    Buffer,
    Data,
    Function,
    Node,
    Op,
    Region,
    regions,
)
from ...ir.taint import PUBLIC, SECRET
from .cuts import in_turn
from .state_in_memory import StateInMemory, pure_rounds
from .store_loops import loop_over_stores
from .stretches import LikeStretch, StretchRoute, like_stretches, shortest_stretch_route

# In instructions of masked code, roughly as they were counted on Cortex-M3.
_SUM, _PRODUCT = 76, 7
_FOR_A_WORD, _FOR_AN_AMOUNT, _FOR_A_TRIP = 3, 5, 6  # what the loop adds to a stretch
_FOR_A_CELL = 4  # to fill it and to empty it
# Judgements.
_LONG_ROUNDS = 800  # instructions; for speed, shorter ones stay written out
_CHEAP_LOOP = 0.15  # of a stretch's own time
_SHORTEST_RUN = 4  # of words that a loop copies

_INSTRUCTION_BYTES = 4
_LONGEST_ROUTE = 128  # visits; the step back to the first is a signed byte

_RouteColumn = tuple[int, ...]  # of the table: a byte for each visit


def loop_over_stretches(function: Function, builder: Builder, compact: bool) -> Function:
    looper = _StretchLooper(function, builder, compact)
    if not looper.plans:
        return function
    again = Builder(schedule=builder.schedule)
    return loop_over_stores(looper.run(function), again, U32, _SHORTEST_RUN)


def _work(node: Node) -> int:
    if node.op in ADDITIVE:
        return _SUM * (len(node.args) // 2)
    is_product = node.op in (Op.AND, Op.OR) and all(arg.taint for arg in node.args)
    return _PRODUCT if is_product else 1


class _StretchPlan:
    """A loop over these stretches, and what it would take."""

    def __init__(self, stretches: Sequence[LikeStretch], route: StretchRoute) -> None:
        self.stretches, self.route = stretches, route
        self.cells = 1 + max(*map(max, route.visits), *route.ends.values())
        count = len(route.visits)
        self.offsets = [
            tuple(U32.size * c for c in each) for each in zip(*route.visits, strict=True)
        ]
        self.amounts = [*zip(*(each.amounts for each in stretches), strict=True)]
        self.repeats = count // len(stretches)
        self.steps = (*[1] * (count - 1), 1 - count & BYTE.mask)  # from each record to the next
        turns = [column * self.repeats for column in self.amounts if len(set(column)) > 1]
        self.columns = [*dict.fromkeys((*self.offsets, *turns, self.steps))]
        self.work = sum(map(_work, stretches[0].members))
        self.overhead = _FOR_A_WORD * len(self.offsets) + _FOR_AN_AMOUNT * len(turns) + _FOR_A_TRIP
        table = count * len(self.columns) // _INSTRUCTION_BYTES
        self.length = self.work + self.overhead + table + _FOR_A_CELL * self.cells

    def is_worthwhile(self, compact: bool) -> bool:
        fits = len(self.route.visits) <= _LONGEST_ROUTE and U32.size * (self.cells - 1) <= BYTE.mask
        written_out = self.work * len(self.stretches)
        is_cheap = written_out > _LONG_ROUNDS and self.overhead <= _CHEAP_LOOP * self.work
        return fits and self.length < written_out and (compact or is_cheap)


class _StretchLooper(StateInMemory):
    def __init__(self, function: Function, builder: Builder, compact: bool) -> None:
        super().__init__(function, builder, U32, U32)
        self.plans: dict[Region, _StretchPlan] = {}
        for loop in regions(function.body):
            is_plain = all((p.type, p.taint) == (U32, SECRET) for p in loop.params)
            if loop.params and is_plain and (body := pure_rounds(loop)):
                homes = self.homes(loop)
                plans = (
                    _StretchPlan(stretches, shortest_stretch_route(loop, stretches, homes))
                    for stretches in like_stretches(loop, body)
                )
                if good := [plan for plan in plans if plan.is_worthwhile(compact)]:
                    self.plans[loop] = min(good, key=lambda plan: plan.length)

    def buffer(self, name: str, size: int) -> Node:
        return self.builder.leaf(Op.BUFFER, U32, Buffer(name, size, has_one_mask=True))

    def region(self, old: Region) -> None:
        if plan := self.plans.get(old):
            with self.in_memory(old, plan.route.ends, plan.cells) as state:
                self.rounds(old, plan, state)
        else:
            super().region(old)

    def rounds(self, old: Region, plan: _StretchPlan, state: Node) -> None:
        builder, table = self.builder, Data(BYTE.bits, sum(plan.columns, ()))
        loop = builder.open([builder.leaf(Op.TABLE, U32, table)])

        def field(column: _RouteColumn, is_signed: bool = False) -> Node:
            at = builder.const(U32, plan.columns.index(column) * len(column))
            access = Access(1, stable=True, signed=is_signed, table=table, taint=PUBLIC)
            return builder.load(U32, loop.params[0], at, access)

        self.run_stretch(old, plan, state, field)
        following = builder.binary(Op.ADD, loop.params[0], field(plan.steps, is_signed=True))
        builder.close(loop, [following], trips=(old.trips or 0) * len(plan.stretches))

    def run_stretch(
        self, old: Region, plan: _StretchPlan, state: Node, field: Callable[[_RouteColumn], Node]
    ) -> None:
        """Make the operations of one stretch. A word is loaded only when it is first needed."""
        builder, first, access = self.builder, plan.stretches[0], Access(U32.size, native=True)
        offsets = dict(zip(first.inputs, plan.offsets, strict=False))
        amounts, made = iter(plan.amounts), dict[Node, Node]()

        def turned(word: Node) -> Node:
            if len(set(column := next(amounts))) > 1:
                return builder.binary(Op.ROR_BY, word, field(column * plan.repeats))
            return builder.ror(word, column[0]) if column[0] else word

        def operand(words: Sequence[Node]) -> Node:
            if words[0].op in KNOWN_EARLY:
                return in_turn(builder, words, old.trips or 0)
            if words[0] in offsets and words[0] not in made:
                made[words[0]] = builder.load(U32, state, field(offsets[words[0]]), access)
            return made.get(words[0]) or self.image(words[0])

        for at, node in enumerate(first.members):
            builder.origin = node.origin
            alike = zip(*(each.operands[at] for each in plan.stretches), strict=True)
            args = [turned(operand([word for word, _ in column])) for column in alike]
            made[node] = builder.copy(node, args)
        for (word, _), column in zip(first.outputs, plan.offsets[len(offsets) :], strict=True):
            builder.store(state, field(column), turned(made[word]), access)
