"""Calls a program's C interface on bytes, and holds each call to its contract."""

import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ..abi.module import STATUS_OK, STATUS_TOO_LONG, Module
from ..describe.ciphers import NONCE_BYTES
from ..simulation.image import Span
from ..simulation.machine import Argument, Call, Generator, Run, Violation
from .interface import (
    SIGNATURES,
    STREAM_BLOCKS,
    Role,
    generator_of,
    has_status,
    is_sliced,
    key_sizes,
)
from .program import Program

_GAP = 16
_MOST_BUFFERS = 5  # in one call
_STACK_OF_C = 0x3000  # kept free where the header declares no stack
_INSTRUCTIONS_AN_OPERATION = 100  # far above what any back end needs: this only ends a hang
_PROTECTION_FACTOR = 20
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
    mask: bytes = b""  # if given, the key is set as this share and the one that completes it
    seed: int | None = None  # if given, it decides the random bytes, those of the setter too

    @property
    def length(self) -> int:
        return len(self.data) if self.claimed_length is None else self.claimed_length

    def __str__(self) -> str:
        roles, (offset, output, other) = SIGNATURES[self.function].roles, self.offsets
        if Role.KEY in roles:
            return f"{self.function} (key at offset {other})"
        facts = [self.source] if self.source else []
        if self.mask:
            facts.append("key set from shares")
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
    """`random` stands in for the user's generator, and may be replaced."""

    def __init__(self, program: Program) -> None:
        self.program, self.module = program, program.module
        self.machine = program.platform.boot(program.image, from_c=program.from_c)
        self.calls = 0
        self.random: Callable[[int], bytes] = random.Random(1).randbytes
        self._junk = random.Random(0)
        self._schedules: dict[Case, bytes] = {}
        self._free = self._skew = 0

    @property
    def room(self) -> int:
        """The longest message that fits in the machine, in place, beside all else in a call."""
        module = self.module
        others = max(key_sizes(module).values(), default=0)
        others += max(module.state_bytes, NONCE_BYTES) + module.cipher.block_bytes
        others += _STACK_OF_C if module.stack_bytes is None else module.stack_bytes
        gaps = self.program.platform.page_bytes + _MOST_BUFFERS * 3 * _GAP
        return self.machine.heap.size - others - gaps

    def misfit(self, case: Case) -> str | None:
        """Why the machine has too little memory for `case`, if it has."""
        is_apart = case.offsets.output is not None
        if len(case.data) * (2 if is_apart else 1) <= self.room:
            return None
        blocks = len(case.data) // self.module.cipher.block_bytes
        output = " with a separate output" if is_apart and len(case.data) <= self.room else ""
        return f"{case.function} on {blocks} blocks{output}, too long for the emulated memory"

    def run(self, case: Case, *, traced: bool = False, same_junk: bool = False) -> Outcome:
        keyed = Role.SCHEDULE in SIGNATURES[case.function].roles
        schedule = self.schedule(case) if keyed else b""
        self.clear(anywhere=not traced)
        try:
            return self._call(case, self._lay_out(case, schedule), traced, same_junk)
        except Violation as violation:
            raise Violation(f"{case}: {violation}") from None

    def schedule(self, case: Case) -> bytes:
        """The key structure that `case` runs under."""
        setter = SIGNATURES[case.function].setter + "_shares" * bool(case.mask)
        setting = Case(setter, case.key, mask=case.mask, seed=case.seed)
        if setting not in self._schedules:
            self._schedules[setting] = self.run(setting).output
        return self._schedules[setting]

    def clear(self, *, anywhere: bool) -> None:
        """Give up every buffer. The next lie `anywhere` in a page, or where they always do."""
        self._skew = self._junk.randrange(self.program.platform.page_bytes) if anywhere else 0
        self._free = self.machine.heap.start

    def place(self, data: bytes, offset: int) -> Span:
        """A new buffer, `offset` bytes from an aligned address and apart from the others."""
        span = Span((self._free // _GAP + 2) * _GAP + offset + self._skew, len(data))
        self.machine.write(span.start, data)
        self._free = span.end - self._skew
        return span

    def invoke(
        self,
        function: str,
        arguments: Sequence[Argument],
        *,
        readable: Sequence[Span],
        writable: Sequence[Span],
        length: int,
        refused: bool = False,
        seed: int | None = None,
        traced: bool = False,
        same_junk: bool = False,
    ) -> Run:
        """Call a function on a message of `length` bytes, and check its status and its stack."""
        module, declared = self.module, self.module.stack_bytes
        draw = self.random if seed is None else random.Random(seed).randbytes
        call = Call(
            symbol=f"{module.prefix}_{function}",
            arguments=arguments,
            readable=readable,
            writable=writable[: function == "xor_update"] if refused else writable,
            instruction_limit=_instruction_limit(module, length),
            traced=traced,
            watches_stack=not is_sliced(module),  # nearly all its accesses go there
            generator=Generator(generator_of(module), draw) if module.uses_random else None,
            same_junk=same_junk,
        )
        self.calls += 1
        run = self.machine.call(call)
        status = STATUS_TOO_LONG if refused else STATUS_OK
        if has_status(module, function) and run.result != status:
            raise Violation(f"returns {run.result:#x}, not {'TOO_LONG' if refused else 'OK'}")
        if declared is not None and function != "selftest" and run.stack_bytes > declared:
            raise Violation(f"uses {run.stack_bytes} bytes of stack, but declares {declared}")
        return run

    def _lay_out(self, case: Case, schedule: bytes) -> dict[Role, Span]:
        """A key structure is used at another address than it was made at: it may be copied."""
        signature, offsets = SIGNATURES[case.function], case.offsets
        if signature.key_type is None:
            return {Role.STATE: self.place(case.data, offsets.input)}
        least_aligned = self.program.key_alignments[signature.key_type]
        if signature.sets_key:
            junk = self._junk.randbytes(key_sizes(self.module)[signature.key_type])
            parts = {Role.KEY: case.key}
            if Role.SHARE in signature.roles:
                mask = case.mask or self._junk.randbytes(len(case.key))
                rest = bytes(a ^ b for a, b in zip(case.key, mask, strict=True))
                parts = {Role.KEY: mask, Role.SHARE: rest}
            spans = {role: self.place(part, offsets.other) for role, part in parts.items()}
            return spans | {Role.NEW_SCHEDULE: self.place(junk, least_aligned)}
        spans = {Role.SCHEDULE: self.place(schedule, least_aligned)}
        spans[Role.IN] = spans[Role.OUT] = self.place(case.data, offsets.input)
        if offsets.output is not None:
            spans[Role.OUT] = self.place(self._junk.randbytes(len(case.data)), offsets.output)
        for role in {Role.COUNTER_BLOCK, Role.NONCE}.intersection(signature.roles):
            spans[role] = self.place(case.iv, offsets.other)
        return spans

    def _call(self, case: Case, spans: dict[Role, Span], traced: bool, same_junk: bool) -> Outcome:
        signature = SIGNATURES[case.function]
        blocks = -(-case.length // self.module.cipher.block_bytes)
        values = {role: span.start for role, span in spans.items()}
        values |= {Role.BLOCKS: blocks, Role.LENGTH: case.length, Role.COUNTER: case.counter}
        pointer = self.program.platform.pointer_bytes
        output = next(spans[role] for role in signature.roles if role in _WRITTEN)
        before = self.machine.read(output)
        run = self.invoke(
            case.function,
            [Argument(values[r], 4 if r is Role.COUNTER else pointer) for r in signature.roles],
            readable=list(spans.values()),
            writable=[spans[role] for role in spans if role in _WRITTEN],
            length=len(case.data),
            refused=Role.COUNTER in signature.roles and case.counter + blocks > STREAM_BLOCKS,
            seed=case.seed,
            traced=traced,
            same_junk=same_junk,
        )
        outcome = Outcome(before, self.machine.read(output), run)
        if case.expected is not None and outcome.output != case.expected:
            raise Violation(f"the output is wrong: {difference(outcome.output, case.expected)}")
        if Role.COUNTER_BLOCK in spans:
            _compare_counter(case.iv, blocks, self.machine.read(spans[Role.COUNTER_BLOCK]))
        return outcome


def _instruction_limit(module: Module, length: int) -> int:
    cipher = module.cipher
    passes = length // cipher.block_bytes + 2 * module.batch_blocks
    operations = len(cipher.forward.body) + cipher.block_bytes + cipher.key_bytes + 100
    factor = 1 if module.protection == "none" else _PROTECTION_FACTOR
    return _INSTRUCTIONS_AN_OPERATION * factor * operations * passes


def _compare_counter(start: bytes, blocks: int, left: bytes) -> None:
    size = len(start)
    expected = ((int.from_bytes(start) + blocks) % 256**size).to_bytes(size)
    if left != expected:
        raise Violation(f"leaves the counter at {left.hex()}, not {expected.hex()}")


def difference(found: bytes, expected: bytes) -> str:
    at = next(at for at, (a, b) in enumerate(zip(found, expected, strict=True)) if a != b)
    return f"from byte {at}, {found[at : at + 16].hex()} in place of {expected[at : at + 16].hex()}"
