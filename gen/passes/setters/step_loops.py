"""Writes a setter as loops over its steps, which keep their values in scratch memory.

Where kinds take turns, one table names the kind of each step, so that each has one copy of code.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

from ...ir.builder import Builder
from ...ir.nodes import (
    Access,
    Buffer,
    Function,
    Node,
    Op,
    Type,
)
from ...ir.rewriter import prune
from .case_loop import MOST_CASES, LoopCase, NumberReader, run_cases
from .costs import CoreTraits
from .counted_loop import CountedLoop
from .records import NumberColumn
from .step_order import Scratch, StepRun, interleaved, runs_of
from .steps import SetterStep, StepKind, cut_into_steps
from .straight import StraightSetter, copy_cone, remake, remaking

_MOST_SCRATCH = 256  # bytes, so that one byte names a place, and the stack stays modest
_COPIES = (1, 2, 3)  # how many steps may each make an operation that they share
_LOOP_BYTES = 16  # for a counter, a table's address and a branch
_STEP_TYPES = frozenset(Type(bits) for bits in (0, 8, 16, 32, 64))  # a store has 0


def in_steps(setter: StraightSetter, core: CoreTraits) -> Iterator[Function]:
    """The forms that are worth comparing."""
    for copies in _COPIES:
        for runs in _orders(cut_into_steps(setter, core, copies), core):
            cases = sum(run.kind is None for run in runs) + len({run.kind for run in runs})
            if cases <= MOST_CASES and (scratch := Scratch(runs)).size <= _MOST_SCRATCH:
                yield _StepLoopWriter(setter, core, scratch).write(runs)


def _orders(steps: Sequence[SetterStep], core: CoreTraits) -> Iterator[list[StepRun]]:
    """With a loop for each kind that is shorter so; and, for speed, only for kinds that store."""
    if not _STEP_TYPES.issuperset(step.result.type for step in steps):
        return
    numbers: dict[StepKind, int] = {}
    kinds = [numbers.setdefault(step.kind, len(numbers)) for step in steps]
    counts = Counter(kinds)
    paying = frozenset(at for kind, at in numbers.items() if _saving(kind, counts[at], core) > 0)
    storing = frozenset(at for kind, at in numbers.items() if kind[-1].op is Op.STORE)
    for looped in filter(None, dict.fromkeys((paying, paying & storing))):
        yield runs_of(steps, [kind if kind in looped else None for kind in kinds])


def _saving(kind: StepKind, count: int, core: CoreTraits) -> int:
    """About how many bytes a loop saves over straight code."""
    reads = sum(each.op is None for each in kind)
    work = [each for each in kind if each.op not in (Op.CONST, Op.PARAM)]
    code = sum(core.parts(each.type) or 1 for each in work) * core.instruction_bytes
    return (count - 1) * code - (reads + 2) * (count + 2 * core.instruction_bytes) - _LOOP_BYTES


class _StepColumns(NamedTuple):
    """What differs between the steps of one kind."""

    numbers: list[NumberColumn]
    reads: list[NumberColumn]
    result: list[NumberColumn]  # none for a store

    @property
    def all(self) -> list[NumberColumn]:
        return [*self.numbers, *self.reads, *self.result]


class _StepLoopWriter:
    def __init__(self, setter: StraightSetter, core: CoreTraits, scratch: Scratch) -> None:
        self.core, self.places, self.builder = core, scratch.places, Builder()
        self.params = setter.function.params
        self.builder.params_like(self.params)
        self.scratch = self.builder.leaf(Op.BUFFER, core.address, Buffer("schedule", scratch.size))

    def write(self, runs: Sequence[StepRun]) -> Function:
        for group in interleaved(runs):
            if len(group) > 1:
                self.in_turns(group)
            elif group[0].kind is None:
                self.straight(group[0].steps)
            else:
                steps = group[0].steps
                columns = self.columns(steps)
                loop = CountedLoop(self.builder, self.core, len(steps), [], columns.all, [])
                self.step(steps[0].kind, columns, loop.number)
                loop.close([])
        return prune(self.builder.finish())

    def load(self, type: Type, offset: Node) -> Node:
        return self.builder.load(type, self.scratch, offset, Access(type.size, native=True))

    def keep(self, value: Node, offset: Node) -> None:
        self.builder.store(self.scratch, offset, value, Access(value.type.size, native=True))

    def offset(self, number: int) -> Node:
        return self.builder.const(self.core.size, number)

    def straight(self, steps: Sequence[SetterStep]) -> None:
        rewriter = remaking(self.builder)
        rewriter.images = dict(zip(self.params, self.builder.params, strict=True))
        for step in steps:
            for source, _ in step.reads:
                if source not in rewriter.images and source.op is not Op.LOAD:
                    rewriter.images[source] = self.load(
                        source.type, self.offset(self.places[source])
                    )
            value = copy_cone(rewriter, step.result)
            if step.result in self.places:
                self.keep(value, self.offset(self.places[step.result]))

    def columns(self, steps: Sequence[SetterStep]) -> _StepColumns:
        size, places = self.core.size, self.places
        types = [each.type for each in steps[0].kind if each.op is Op.CONST]
        numbers = zip(*(step.numbers for step in steps), strict=True)
        reads = zip(*(step.reads for step in steps), strict=True)
        results = tuple(places[step.result] for step in steps if step.result.op is not Op.STORE)
        return _StepColumns(
            list(map(NumberColumn, types, numbers)),
            [
                NumberColumn(size, tuple(places[source] + at for source, at in each))
                for each in reads
            ],
            [NumberColumn(size, results)] if results else [],
        )

    def step(self, kind: StepKind, columns: _StepColumns, number: NumberReader) -> None:
        numbers, reads, made = iter(columns.numbers), iter(columns.reads), list[Node]()
        # The table is read first and in order, since a pointer may only step through it.
        values = {column: number(column) for column in columns.all}
        for op, type, attr, operands in kind:
            if op is None:
                made.append(self.load(type, values[next(reads)]))
            elif op is Op.CONST:
                made.append(values[next(numbers)])
            elif op is Op.PARAM:
                assert isinstance(attr, int)
                made.append(self.builder.params[attr])
            else:
                made.append(remake(self.builder, op, type, [made[at] for at in operands], attr))
        for column in columns.result:
            self.keep(made[-1], values[column])

    def in_turns(self, runs: Sequence[StepRun]) -> None:
        """Each kind is a case, and so is each run of straight code."""
        members: dict[object, list[SetterStep]] = defaultdict(list)
        names = [(at,) if run.kind is None else run.kind for at, run in enumerate(runs)]
        turns: list[int] = []
        for name, (kind, steps) in zip(names, runs, strict=True):
            members[name] += steps
            turns += [list(members).index(name)] * (1 if kind is None else len(steps))
        cases = [self.case(steps, isinstance(name, int)) for name, steps in members.items()]
        run_cases(self.builder, self.core, cases, turns)

    def case(self, steps: Sequence[SetterStep], are_alike: bool) -> LoopCase:
        if not are_alike:
            return LoopCase(lambda _: self.straight(steps))
        columns = self.columns(steps)
        return LoopCase(partial(self.step, steps[0].kind, columns), columns.all)
