"""Joins segments into a function that runs until it pauses, and later goes on from there.

Whatever outlives a segment lies in memory. The number of the next segment is tested in a loop, so
a fault in it leads to the wrong segment, but never out of the loop's own code.
"""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from math import isqrt

from ...abi.signatures import local
from ...ir.nodes import (
    LEAVES,
    U32,
    Access,
    Buffer,
    Node,
    Op,
    Origin,
    Region,
    Relation,
    Statement,
    Type,
    operands,
    statements,
)
from ...ir.rewriter import Rewriter
from ...ir.taint import PUBLIC, Taint
from ...program.program import Program, Setting, Var, whole_words
from .segments import CodeSegment, Segments

_RESUME = local("resume", "Runs until the next pause.", "record")


class Resumable:
    """A function of a record, which holds the places named in `fields` at those offsets.

    The other places are in the first of its `buffers`, which begins with "source".
    """

    def __init__(self, segments: Segments, setting: Setting, fields: Mapping[str, int]) -> None:
        self._segments, self._fields = segments, fields
        self._program = program = Program(setting, _RESUME)
        self._numbers = {each: at for at, each in enumerate([*segments.all, segments.pause])}
        self.end = self._numbers[segments.pause]  # "resume" holds this once all is done
        self._shared = {value for each in segments.all for value in _taken_over(each)}
        self._offsets, size = self._lay_out()
        self._locals = program.buffer("locals", size)
        self._dispatch()
        self.function = program.finish().function
        used = (each.buffer for each in operands(self.function.body) if each.op is Op.BUFFER)
        self.buffers: list[Buffer] = list(dict.fromkeys([self._locals.buffer, *used]))

    def _lay_out(self) -> tuple[dict[Hashable, int], int]:
        sizes: dict[Hashable, int] = {"source": U32.size}
        for segment in self._segments.all:
            sizes |= {each: each.type.size for each in _made_in(segment) if each in self._shared}
            for place, value in segment.moves.items():
                sizes[place] = value.type.size if isinstance(value, Node) else U32.size
        offsets, end = {}, 0
        for place in (each for each in sizes if each not in self._fields):
            offsets[place], end = end, end + whole_words(sizes[place])
        return offsets, end

    def _dispatch(self) -> None:
        """Test the number against groups of segments, and then against those of its group."""
        program, segments = self._program, self._segments.all
        number, size = Var(self._load("resume", program.setting.size)), isqrt(2 * len(segments))
        with program.repeat_while((number, Relation.LT, self.end), number):
            program.fence()  # so that nothing moves out of the loop, to be spilled
            for first in range(0, len(segments), size):
                group, within = segments[first:][:size], Var(program.compute(Op.SUB, number, first))
                with program.when((within, Relation.LT, len(group)), number):
                    for segment in group:
                        with program.when((number, Relation.EQ, self._numbers[segment]), number):
                            self._write(segment, number)

    def _write(self, segment: CodeSegment, number: Var) -> None:
        program, copier = self._program, Rewriter(self._program.builder)
        made = _made_in(segment)

        def fetch(values: Sequence[Node]) -> None:
            for value in values:
                if value in copier.images or value.op in LEAVES or value in made:
                    continue
                if _is_fixed(value):
                    fetch(value.args)
                    copier.images[value] = copier.translate(value)
                else:
                    place = self._segments.places.get(value, value)
                    copier.images[value] = self._load(place, value.type, value.taint)

        if segment.returned:
            call, place = segment.returned
            copier.images[call] = self._load(place, call.type, call.taint)
        if segment.keys:
            fetch([segment.keys])
            program.fence(copier.image(segment.keys))
        for statement in segment.body:
            fetch(list(operands([statement])))
            copier.walk([statement])
        program.builder.origin = Origin()
        fetch(segment.last_reads)
        kept = {each: each for each in made if each in self._shared}
        for place, value in (*kept.items(), *segment.moves.items()):
            known = self._numbers[value] if isinstance(value, CodeSegment) else value
            stored = copier.image(known) if isinstance(known, Node) else program.node(known)
            program.store(*self._address(place), stored, native=True)
        if isinstance(segment.then, CodeSegment):
            number.node = program.node(self._numbers[segment.then])
        else:
            number.node = self._load(segment.then, program.setting.size)
        if segment.branch:
            condition, target = segment.branch
            left, relation, right = condition.unsplit()
            with program.when((Var(copier.image(left)), relation, copier.image(right)), number):
                number.node = program.node(self._numbers[target])

    def _address(self, place: Hashable) -> tuple[Node, Node]:
        program = self._program
        if isinstance(place, str) and place in self._fields:
            return program.arguments[0].node, program.node(self._fields[place])
        return self._locals, program.node(self._offsets[place])

    def _load(self, place: Hashable, type: Type, taint: Taint = PUBLIC) -> Node:
        access = Access(type.size, native=True, taint=taint)
        return self._program.builder.load(type, *self._address(place), access)


def _made_in(segment: CodeSegment) -> dict[Node, None]:
    """The values that it defines, in order."""
    returned = [segment.returned[0]] if segment.returned else []
    defined = (value for each in statements(segment.body) for value in _defined_by(each))
    return dict.fromkeys([*returned, *defined])


def _defined_by(statement: Statement) -> list[Node]:
    return [*statement.params, *statement.results] if isinstance(statement, Region) else [statement]


def _taken_over(segment: CodeSegment) -> Iterator[Node]:
    """The values that it must load, since other segments make them."""
    made = _made_in(segment)
    read = (*operands(segment.body), *segment.last_reads)
    return (value for value in read if value not in made and not _is_fixed(value))


def _is_fixed(value: Node) -> bool:
    """Whether it is a leaf, or a constant past one, which is made again sooner than loaded."""
    is_offset = value.op is Op.ADD and value.args[1].op is Op.CONST
    return value.op in LEAVES or (is_offset and _is_fixed(value.args[0]))
