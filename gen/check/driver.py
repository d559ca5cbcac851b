"""Calls a program's C interface on bytes, and holds each call to its contract."""

import random
from dataclasses import dataclass
from typing import NamedTuple

from roundsmith.gen.check.image import Span
from roundsmith.gen.check.interface import SIGNATURES, STREAM_BLOCKS, Role, key_sizes
from roundsmith.gen.check.machine import Argument, Call, Run, Violation
from roundsmith.gen.check.program import Program
from roundsmith.gen.module import STATUS_OK, STATUS_TOO_LONG

_GAP = 16
_INSTRUCTIONS_AN_OPERATION = 50  # far above what any back end needs: this only ends a hang
_WRITTEN = {Role.NEW_SCHEDULE, Role.OUT, Role.STATE, Role.COUNTER_BLOCK}


class Offsets(NamedTuple):
    """How far each buffer lies from an aligned address."""

    input: int = 0
    output: int | None = None  # None: in place
    other: int = 0  # the counter block, the nonce, or a setter's key


@dataclass(frozen=True)
class Case:
    """A call, and the output that it must give."""

    function: str
    key: bytes
    data: bytes = b""
    expected: bytes | None = None  # None: not compared
    iv: bytes = b""  # the counter block or the nonce
    counter: int = 0
    offsets: Offsets = Offsets()  # noqa: RUF009 (immutable)
    claimed_length: int | None = None  # in place of the data's, for a call that must be refused
    source: str = ""

    @property
    def length(self) -> int:
        return len(self.data) if self.claimed_length is None else self.claimed_length

    def __str__(self) -> str:
        roles, (offset, output, other) = SIGNATURES[self.function].roles, self.offsets
        if Role.KEY in roles:
            return f"{self.function} (key at offset {other})"
        facts = [self.source] if self.source else []
        facts.append(f"{self.length} bytes at offset {offset}")
        facts.append("in place" if output is None else f"output at offset {output}")
        if Role.COUNTER_BLOCK in roles:
            facts.append(f"counter {self.iv.hex()} at offset {other}")
        if Role.COUNTER in roles:
            facts.append(f"counter {self.counter:#x}, nonce at offset {other}")
        return f"{self.function} ({', '.join(facts)})"


class Outcome(NamedTuple):
    before: bytes  # the output buffer or key structure, as the call found it
    output: bytes
    run: Run


class Driver:
    def __init__(self, program: Program) -> None:
        self.program, self.module = program, program.module
        self.machine = program.platform.boot(program.image, from_c=program.from_c)
        self.calls = 0
        self._junk = random.Random(0)
        self._schedules: dict[tuple[str, bytes], bytes] = {}
        self._free = 0

    @property
    def room(self) -> int:
        """The longest message that fits in the machine twice, beside a key structure."""
        schedule = max(key_sizes(self.module).values(), default=0)
        return (self.machine.heap.size - schedule - self.module.cipher.block_bytes) // 2 - 6 * _GAP

    def run(self, case: Case, *, traced: bool = False) -> Outcome:
        signature = SIGNATURES[case.function]
        keyed = Role.SCHEDULE in signature.roles
        schedule = self._schedule(signature.setter, case.key) if keyed else b""
        try:
            return self._call(case, self._lay_out(case, schedule), traced)
        except Violation as violation:
            raise Violation(f"{case}: {violation}") from None

    def _schedule(self, setter: str, key: bytes) -> bytes:
        if (setter, key) not in self._schedules:
            self._schedules[setter, key] = self.run(Case(setter, key)).output
        return self._schedules[setter, key]

    def _lay_out(self, case: Case, schedule: bytes) -> dict[Role, Span]:
        """A key structure is used at another address than it was made at: it may be copied."""
        signature, offsets = SIGNATURES[case.function], case.offsets
        self._free = self.machine.heap.start
        if signature.key_type is None:
            return {Role.STATE: self._place(case.data, offsets.input)}
        least_aligned = self.program.key_alignments[signature.key_type]
        if signature.sets_key:
            junk = self._junk.randbytes(key_sizes(self.module)[signature.key_type])
            key = self._place(case.key, offsets.other)
            return {Role.KEY: key, Role.NEW_SCHEDULE: self._place(junk, least_aligned)}
        spans = {Role.SCHEDULE: self._place(schedule, least_aligned)}
        spans[Role.IN] = spans[Role.OUT] = self._place(case.data, offsets.input)
        if offsets.output is not None:
            spans[Role.OUT] = self._place(self._junk.randbytes(len(case.data)), offsets.output)
        for role in {Role.COUNTER_BLOCK, Role.NONCE}.intersection(signature.roles):
            spans[role] = self._place(case.iv, offsets.other)
        return spans

    def _place(self, data: bytes, offset: int) -> Span:
        span = Span((self._free // _GAP + 2) * _GAP + offset, len(data))
        self.machine.write(span.start, data)
        self._free = span.end
        return span

    def _call(self, case: Case, spans: dict[Role, Span], traced: bool) -> Outcome:
        signature, cipher = SIGNATURES[case.function], self.module.cipher
        blocks = -(-case.length // cipher.block_bytes)
        refused = Role.COUNTER in signature.roles and case.counter + blocks > STREAM_BLOCKS
        values = {role: span.start for role, span in spans.items()}
        values |= {Role.BLOCKS: blocks, Role.LENGTH: case.length, Role.COUNTER: case.counter}
        pointer = self.program.platform.pointer_bytes
        passes = len(case.data) // cipher.block_bytes + 2 * self.module.batch_blocks
        operations = len(cipher.forward.body) + cipher.block_bytes + cipher.key_bytes + 100
        call = Call(
            symbol=f"{self.module.prefix}_{case.function}",
            arguments=[
                Argument(values[role], 4 if role is Role.COUNTER else pointer)
                for role in signature.roles
            ],
            readable=list(spans.values()),
            writable=[] if refused else [spans[role] for role in spans if role in _WRITTEN],
            instruction_limit=_INSTRUCTIONS_AN_OPERATION * operations * passes,
            traced=traced,
        )
        output = next(spans[role] for role in signature.roles if role in _WRITTEN)
        before = self.machine.read(output)
        self.calls += 1
        run = self.machine.call(call)
        outcome = Outcome(before, self.machine.read(output), run)
        self._judge(case, outcome, refused)
        if Role.COUNTER_BLOCK in spans:
            _compare_counter(case.iv, blocks, self.machine.read(spans[Role.COUNTER_BLOCK]))
        return outcome

    def _judge(self, case: Case, outcome: Outcome, refused: bool) -> None:
        run, declared = outcome.run, self.module.stack_bytes
        status = STATUS_TOO_LONG if refused else STATUS_OK
        if SIGNATURES[case.function].has_status and run.result != status:
            raise Violation(f"returns {run.result:#x}, not {'TOO_LONG' if refused else 'OK'}")
        if declared is not None and run.stack_bytes > declared:
            raise Violation(f"uses {run.stack_bytes} bytes of stack, but declares {declared}")
        if case.expected is not None and outcome.output != case.expected:
            raise Violation(f"the output is wrong: {difference(outcome.output, case.expected)}")


def _compare_counter(start: bytes, blocks: int, left: bytes) -> None:
    size = len(start)
    expected = ((int.from_bytes(start) + blocks) % 256**size).to_bytes(size)
    if left != expected:
        raise Violation(f"leaves the counter at {left.hex()}, not {expected.hex()}")


def difference(found: bytes, expected: bytes) -> str:
    at = next(at for at, (a, b) in enumerate(zip(found, expected, strict=True)) if a != b)
    return f"from byte {at}, {found[at : at + 16].hex()} in place of {expected[at : at + 16].hex()}"
