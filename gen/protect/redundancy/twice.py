"""The protection `fault-hardened`: any function does all its work twice, once in each record.

The function's body becomes one pass. Its outputs and its state are redirected into the pass's
record, and a long message is taken one block at a time. The roles of the parameters say how.
"""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace

from ...abi.module import FAULT_MARK, STATUS_OK
from ...abi.signatures import Role
from ...ir.nodes import BYTE, U32, VOID, Node, Op, Relation, Type
from ...options import Options
from ...program.engine import Engine
from ...program.mode import EntryPoint
from ...program.program import Definition, Operand, Program, Setting, Var, whole_words
from ...program.protection import Protection
from .confine import confine
from .records import Records

LIMITS = (
    " After any status but OK, use neither the output nor the counter, IV or state: the output is "
    "zeroed only if its pointer and length can still be trusted. These are results in a simulated "
    "model with one fault a call, not on silicon. Not covered: faults before entry, after the last "
    "check, or in memory; several faults; attacks on ineffective faults; the wipes and the "
    "self-test's own code."
)
_OUTPUTS = (Role.OUT, Role.IN_PLACE, Role.NEW_KEYS, Role.NEW_STATE)
_CARRIED = (Role.COUNTER_BLOCK, Role.IV, Role.STATE)  # from one piece of a message to the next


class Twice(Protection):
    may_call_rounds = False
    options = Options(lanes=1, precompute=False)  # a pass runs one block
    note = (
        "Faults: everything runs twice, and the output is compared, stored and read back. No skip, "
        "burst of up to 4 skips or register fault gives a wrong result with OK, except register "
        "faults at the first few instructions, marked @window. An _init function has no status: "
        "after a fault in it, each _update fails until the next _init." + LIMITS
    )

    def interface(self, entry_points: Sequence[EntryPoint]) -> list[EntryPoint]:
        return [replace(each, signature=each.signature.with_status()) for each in entry_points]

    def define(
        self,
        entry: EntryPoint,
        setting: Setting,
        engine: Engine,
        others: Mapping[str, EntryPoint],
    ) -> Definition:
        if not entry.signature.reports_faults or not entry.signature.parameters:
            return super().define(entry, setting, engine, others)
        body = _Body(entry, setting, engine, others)
        return _Doubled(entry, body, engine).finish()


class _Body(Program):
    """A function's body, with its callees inlined: a faulty return could jump past the checks."""

    def __init__(
        self, entry: EntryPoint, setting: Setting, engine: Engine, others: Mapping[str, EntryPoint]
    ) -> None:
        super().__init__(setting, entry.signature._replace(reports_faults=False))
        self.engine, self.others = engine, others
        if Role.BLOCKS in entry.signature.roles:
            self.arguments[entry.signature.roles.index(Role.BLOCKS)] = self.var(1)
        entry.body(self, engine)

    def call(self, name: str, *arguments: Operand, result: Type = VOID) -> Node:
        outer = self.arguments, self.result
        self.arguments, self.result = list(map(self.var, arguments)), self.var(STATUS_OK, U32)
        self.others[name].write(self, self.engine)
        returned = self.result.node
        self.arguments, self.result = outer
        return returned


class _Doubled:
    """Writes a doubled function. A record's data is (a block of) output, then what is carried."""

    def __init__(self, entry: EntryPoint, body: _Body, engine: Engine) -> None:
        self.entry, self.body, setting = entry, body, body.setting
        self.program = Program(setting, entry.signature)
        self.names = {parameter.role: parameter.name for parameter in entry.signature.parameters}
        self.output = next(role for role in self.names if role in _OUTPUTS)
        self.carried = [role for role in self.names if role in _CARRIED]
        self.total = self.names.get(Role.LENGTH) or self.names.get(Role.BLOCKS)
        self.layout = engine.key_layout

        self.places: dict[Role, range] = {}
        end = 0
        for role in (self.output, *self.carried):
            self.places[role] = range(end, end + self._size(role))
            end += whole_words(self._size(role))
        fields = ["done", "to"] if self.total else []
        fields += ["count"] if Role.LENGTH in self.names else []
        fields += ["status"] if entry.admit else []
        scratch = sum(whole_words(buffer.size) for buffer in body.buffers)
        self.records = Records(self.program, fields, end, scratch)
        self.records.clear(sorted(set(range(end)) - self._always_written()))

    def _size(self, role: Role) -> int:
        if role is Role.NEW_KEYS:
            return self.layout.size
        is_state = role in (Role.STATE, Role.NEW_STATE)
        return self.program.setting.state_bytes if is_state else self.program.block_bytes

    def _always_written(self) -> set[int]:
        written = {at for role in self.carried for at in self.places[role]}
        if self.output is Role.NEW_KEYS:
            return {slot.offset + at for slot in self.layout.slots for at in range(slot.size)}
        if Role.LENGTH in self.names or self.carried:  # `_begin` compares before any output
            return written
        return written.union(self.places[self.output])

    def finish(self) -> Definition:
        records = self.records
        self._begin()
        if self.total:
            with self._piece_by_piece(self.total) as record:
                self._run_piece(record, self.total)
        else:
            with records.each_pass() as record:
                self._run(record, {})
            self._release(self.output)
        if self.output is Role.NEW_KEYS:
            records.forget(self.layout.size)
        self._expect_unmarked(records.second)  # far from the first test, so no fault defeats both
        unreleased = Var(records.bad.node)  # not zero if what is carried stays as the caller had it
        for role in self.carried:
            self._release(role)
        if self.entry.admit:  # from both, so that one faulty load cannot turn a refusal into OK
            statuses = (records.get(record, "status", U32) for record in records.both)
            self.program.result = Var(self.program.compute(Op.AND, *statuses))
        trusted = [self.output, Role.LENGTH, Role.BLOCKS, *self.carried]
        names = [self.names[r] for r in trusted if r in self.names and r is not Role.NEW_STATE]
        with records.on_fault(names):
            self._give_up(unreleased)
        return self.program.finish()

    def _begin(self) -> None:
        """Have each record fetch what is carried, and decide whether to admit the call."""
        program, records = self.program, self.records
        for role in self.carried:
            records.fetch(self.names[role], self.places[role])
        if self.entry.admit and self.total:
            for record in records.both:
                program.arguments = self._arguments(record)
                program.result = program.var(STATUS_OK, U32)
                length = program.arguments[list(self.names.values()).index(self.total)]
                self.entry.admit(program)
                records.put(record, "status", program.result)
                records.put(record, self.total, length)
                program.fence()
        if self.carried or self.entry.admit:  # an empty message runs no pass, which would compare
            records.compare_both()
        self._expect_unmarked(records.first)

    def _arguments(self, record: Node) -> list[Var]:
        """The arguments as a pass sees them: whatever it writes lies in its record."""
        records, places = self.records, self.places
        return [
            Var(records.at(record, places[r].start) if r in places else records.get(record, name))
            for r, name in self.names.items()
        ]

    def _run(self, record: Node, replaced: Mapping[Role, Node]) -> dict[Role, Node]:
        """Run the body in a record, and give the final values of its numbers."""
        program, records, body = self.program, self.records, self.body
        if self.output is Role.IN_PLACE:
            given = program.read(records.get(record, self.names[self.output]), program.block_bytes)
            program.write(record, given, native=True, offset=records.data)
            records.seal(record, record)
        pairs = zip(self.names, self._arguments(record), strict=True)
        arguments = [replaced.get(role, argument.node) for role, argument in pairs]
        ends = dict(zip(self.names, body.arguments, strict=True))
        numbers = [role for role in ends if role is Role.NUMBER]
        function = body.builder.finish([ends[role].node for role in numbers])
        results = confine(function, arguments, records, record, body.buffers)
        return dict(zip(numbers, results, strict=True))

    def _run_piece(self, record: Node, total: str) -> None:
        program, records, block = self.program, self.records, self.program.block_bytes
        done = records.get(record, "done")
        if Role.LENGTH in self.names:
            rest = program.compute(Op.SUB, records.get(record, total), done)
            count, offset = program.smaller(block, rest).node, done
            records.put(record, "count", count)
        else:
            count, offset = program.node(1), program.times(done, block)
        out, source = (records.get(record, self.names[role]) for role in (Role.OUT, Role.IN))
        records.put(record, "to", program.compute(Op.ADD, out, offset))
        records.put(record, "done", program.compute(Op.ADD, done, count))
        piece = {Role.IN: program.compute(Op.ADD, source, offset), Role.LENGTH: count}
        for role, value in self._run(record, piece).items():
            records.put(record, self.names[role], value)

    @contextmanager
    def _piece_by_piece(self, total: str) -> Iterator[Node]:
        """Loop until the field `done` reaches `total`, and release each piece to the field `to`."""
        program, records = self.program, self.records

        def remaining(record: Node) -> Node:
            return program.compute(Op.SUB, records.get(record, total), records.get(record, "done"))

        left = Var(remaining(records.first))
        with program.while_((left, Relation.NE, 0), left, records.bad):
            program.fence()  # no burst skips both the loop's own test and the next
            with program.when((Var(remaining(records.second)), Relation.EQ, 0), records.bad):
                records.bad.node = program.node(1, U32)  # a fault made the loop run on
            for each in records.both:
                records.put(each, "passes", 0)
            with records.each_pass() as record:
                yield record
            records.release("to", "count" if Role.LENGTH in self.names else program.block_bytes)
            left.node = remaining(records.first)
            with program.when((records.bad, Relation.NE, 0), left):
                left.node = program.node(0)
        program.fence()
        records.expect(remaining(records.second), 0)

    def _release(self, role: Role) -> None:
        place, is_aligned = self.places[role], role is Role.NEW_KEYS
        is_aligned = is_aligned and self.layout.alignment >= U32.size
        self.records.release(self.names[role], len(place), place.start, is_aligned)

    def _expect_unmarked(self, record: Node) -> None:
        if Role.STATE in self.places:
            state = self.records.at(record, self.places[Role.STATE].start)
            self.records.expect(self.program.load(BYTE, state, FAULT_MARK, public=True), 0)

    def _give_up(self, unreleased: Var) -> None:
        """Zero the output, and leave what is carried so that the caller cannot go on wrongly."""
        program, records, first = self.program, self.records, self.records.first
        if self.output is Role.NEW_STATE:
            # If the two pointers differ, one is right. An old state must not live on as a new one.
            _mark_faulted(program, [records.get(r, self.names[self.output]) for r in records.both])
            return
        program.arguments = [Var(records.get(first, name)) for name in self.names.values()]
        given = dict(zip(self.names, program.arguments, strict=True))
        if self.total:
            size = given.get(Role.LENGTH) or Var(
                program.times(given[Role.BLOCKS].node, program.block_bytes)
            )
            with program.when((size, Relation.NE, 0)):
                program.zero(given[self.output], size)
        else:
            program.zero(given[self.output], len(self.places[self.output]))
        if Role.STATE in given:
            _mark_faulted(program, [given[Role.STATE].node])
        if self.entry.abandon:
            with program.when((unreleased, Relation.NE, 0)):
                self.entry.abandon(program)
            with program.when((unreleased, Relation.EQ, 0)):
                for role in self.carried:
                    place = self.places[role]
                    program.copy(given[role], records.at(records.second, place.start), len(place))


def _mark_faulted(program: Program, states: Sequence[Node]) -> None:
    for state in states:
        program.store(state, FAULT_MARK, program.node(-1, BYTE))
