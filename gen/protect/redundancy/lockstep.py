"""`fault-hardened` for a described mode: two runs of a function, which take turns.

The output may replace the input, so one run cannot finish before the other starts. Each runs in
its own record until it has a piece of output. The two pieces are compared, stored and read back,
and then both go on. Each run checks a tag for itself, and the two statuses must agree.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

from ...abi.module import FAULT_MARK, STATUS_FAILED
from ...abi.signatures import Role, Signature
from ...ir.nodes import BYTE, U32, Access, Node, Op, Relation, Type
from ...ir.taint import PUBLIC
from ...program.engine import Engine
from ...program.mode import EntryPoint
from ...program.program import Definition, Operand, Program, Setting, Var, whole_words
from ...program.protection import Protection
from ...program.routines import RELEASE
from .confine import confine
from .records import Records, field_offsets
from .resumable import Resumable
from .segments import Segments
from .twice import LIMITS, Twice

_FIELDS = ("resume", "to", "count", "status")
_STATES = (Role.STATE, Role.NEW_STATE)
_FILLED = (Role.NEW_KEYS, *_STATES)  # each run fills a copy, which is then a piece of output


class Lockstep(Protection):
    may_call_rounds = False
    vets_output = True
    options = Twice.options
    note = (
        "Faults: everything runs twice, the check of a tag included, and the output is compared, "
        "stored and read back. No skip, burst of up to 4 skips or register fault gives OK for a "
        "forgery or with a wrong result, except register faults at the first few instructions, "
        "marked @window. A state that has met a fault fails until the next init." + LIMITS
    )

    def interface(self, entry_points: Sequence[EntryPoint]) -> list[EntryPoint]:
        return [replace(each, signature=_with_status(each.signature)) for each in entry_points]

    def define(
        self,
        entry: EntryPoint,
        setting: Setting,
        engine: Engine,
        others: Mapping[str, EntryPoint],
    ) -> Definition:
        """Make one run of the function. `link` makes two of it."""
        if not _is_doubled(entry.signature):
            return super().define(entry, setting, engine, others)
        program, roles = Program(setting, entry.signature), entry.signature.roles
        if Role.STATE not in roles and Role.LAST_STATE not in roles:
            _write_run(entry, program, engine)
            return program.finish()
        state = program.arguments[
            roles.index(Role.STATE if Role.STATE in roles else Role.LAST_STATE)
        ]
        mark = program.resize(program.load(BYTE, state, FAULT_MARK, public=True), setting.size)
        status = program.var(STATUS_FAILED, U32)
        with program.when((Var(mark), Relation.EQ, 0), status):
            _write_run(entry, program, engine)
            status.node = program.result.node
        program.result = status
        return program.finish()

    def link(
        self, definition: Definition, engine: Engine, definition_of: Callable[[str], Definition]
    ) -> Definition:
        if not _is_doubled(definition.signature):
            return definition
        segments = Segments(definition, definition_of, engine.setting)
        return _TwoRuns(definition.signature, segments, engine).finish()


def _with_status(signature: Signature) -> Signature:
    checked = signature.with_status()
    return checked._replace(result="uint32_t") if checked.reports_faults else checked


def _is_doubled(signature: Signature) -> bool:
    return signature.reports_faults and bool(signature.parameters)


def _write_run(entry: EntryPoint, program: Program, engine: Engine) -> None:
    roles = entry.signature.roles
    role = next((each for each in roles if each in _FILLED), None)
    if role is None:
        entry.write(program, engine)
        return
    size = engine.key_layout.size if role is Role.NEW_KEYS else program.setting.state_bytes
    given, copy = program.arguments[roles.index(role)], program.buffer("copy", whole_words(size))
    program.arguments[roles.index(role)] = Var(copy)
    _fill(program, copy, given if role is Role.STATE else None)  # padding is compared too
    entry.write(program, engine)
    program.call(RELEASE, given, copy, size)
    if role is Role.NEW_KEYS:
        _fill(program, copy, None)


def _fill(program: Program, copy: Node, source: Var | None) -> None:
    """Fill a buffer from an aligned `source`, or else with zeros."""
    at = program.var(0)
    with program.repeat_while((at, Relation.NE, copy.buffer.size), at):
        word = program.load(U32, source, at, native=True) if source else program.node(0, U32)
        program.store(copy, at, word, native=True)
        program.add(at, U32.size)


class _TwoRuns:
    """Writes the function that drives both runs."""

    def __init__(self, signature: Signature, segments: Segments, engine: Engine) -> None:
        self.program, self.key_bytes = Program(engine.setting, signature), engine.key_layout.size
        self.names = {parameter.role: parameter.name for parameter in signature.parameters}
        self.run = Resumable(segments, engine.setting, field_offsets(signature, _FIELDS))
        scratch = sum(whole_words(buffer.size) for buffer in self.run.buffers)
        self.records = Records(self.program, _FIELDS, 0, scratch)

    def finish(self) -> Definition:
        program, records, run = self.program, self.records, self.run
        resume = program.var(0)
        with program.repeat_while((resume, Relation.NE, run.end), resume, records.bad):
            for each in records.both:
                records.put(each, "passes", 0)
            with records.each_pass() as record:
                confine(run.function, [record], records, record, run.buffers)
            self._release()
            resume.node = records.get(records.first, "resume")
            with program.when((records.bad, Relation.NE, 0), resume):
                resume.node = program.node(run.end)
        # The status that is returned is itself compared, so that no junk can stand in for it.
        program.result = Var(records.get(records.first, "status", U32))
        program.fence()
        records.expect(program.result, records.get(records.second, "status", U32))
        records.expect(records.get(records.second, "resume"), run.end)
        with records.on_fault([]):
            self._give_up()
        return program.finish()

    def _release(self) -> None:
        """Compare the two pieces, store the first, and compare what was stored with the second."""
        program, records, (first, second) = self.program, self.records, self.records.both
        address = program.setting.address
        with program.when((records.bad, Relation.EQ, 0), records.bad):
            self._compare(self._source(first), self._source(second), records.get(first, "count"))
        to = Var(records.get(first, "to", address))
        with program.when((records.bad, Relation.EQ, 0), to):
            source = Var(self._source(first))

            def copy(type: Type) -> None:
                program.store(to, 0, program.load(type, source, 0))

            self._walk([to, source], records.get(first, "count"), copy)
        program.fence()
        proper, count = records.get(second, "to", address), records.get(second, "count")
        # The pointer itself is checked too: a stray store may leave the right bytes in place.
        records.expect(to, program.compute(Op.ADD, proper, count))
        with program.when((records.bad, Relation.EQ, 0), records.bad):
            self._compare(proper, self._source(second), count)

    def _source(self, record: Node) -> Node:
        """Where a run's piece lies. That differs between the two, so it is the first of scratch."""
        program, access = self.program, Access(U32.size, native=True, taint=PUBLIC)
        place = program.node(self.records.size)
        return program.builder.load(program.setting.address, record, place, access)

    def _compare(self, a: Node, b: Node, count: Node) -> None:
        program, records, cursors = self.program, self.records, [Var(a), Var(b)]

        def expect(type: Type) -> None:
            records.expect(*(program.load(type, cursor, 0) for cursor in cursors))

        self._walk(cursors, count, expect, records.bad)
        records.bad.node = program.builder.declassify(records.bad.node)

    def _walk(
        self, cursors: Sequence[Var], count: Node, each: Callable[[Type], None], *changing: Var
    ) -> None:
        program, left = self.program, Var(count)
        in_words = program.setting.access_bytes >= U32.size and not program.setting.compact
        for type in (U32, BYTE) if in_words else (BYTE,):
            enough = (left, Relation.NE, 0) if type == BYTE else (left, Relation.GE, type.size)
            with program.while_(enough, *cursors, left, *changing):
                each(type)
                for cursor in cursors:
                    program.add(cursor, type.size)
                program.subtract(left, type.size)

    def _give_up(self) -> None:
        """Zero what may have been written, and mark any state."""
        program, records, names = self.program, self.records, self.names
        if Role.NEW_KEYS in names:
            self._zero(names[Role.NEW_KEYS], self.key_bytes)  # which every function refuses
        if Role.OUT in names:
            self._zero(names[Role.OUT], names[Role.LENGTH])
        if Role.NEW_TAG in names:  # only the mode knows its length, but it is the last piece
            self._zero("to", "count")
        for role in filter(names.__contains__, _STATES):
            # If the two pointers differ, one is right. A state must not live on without its piece.
            for record in records.both:
                program.store(records.get(record, names[role]), FAULT_MARK, program.node(-1, BYTE))

    def _zero(self, pointer: str, count: str | int) -> None:
        """Zero a buffer, if the records agree on its fields."""
        program, records, first = self.program, self.records, self.records.first
        records.bad = program.var(0, U32)
        for name in (pointer, count):
            if isinstance(name, str):
                records.expect(*(records.get(record, name) for record in records.both))
        size: Operand = count if isinstance(count, int) else records.get(first, count)
        is_any = program.var(size), Relation.NE, 0
        with program.when((records.bad, Relation.EQ, 0)), program.when(is_any):
            program.zero(records.get(first, pointer, program.setting.address), size)
