"""Calls a program's C interface on bytes, and holds each call to its contract."""

import random
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from ..abi.module import STATUS_OK, STATUS_TOO_LONG
from ..abi.signatures import Role, Signature
from ..describe.ciphers import NONCE_BYTES
from ..ir.nodes import Node, Op, nodes
from ..simulation.image import Span
from ..simulation.machine import Argument, Call, Generator, Run, Violation
from .program import Executable

_GAP = 16
_NULL = 0
_MOST_BUFFERS = 5  # in one call
_STACK_OF_C = 0x3000  # kept free where the header declares no stack
_TABLE_BYTES_AN_OPERATION = 32
_INSTRUCTIONS_AN_OPERATION = 100  # far above what any back end needs: this only ends a hang
_PROTECTION_FACTOR = 20
_OUTPUTS = (Role.OUT, Role.IN_PLACE, Role.NEW_KEYS, Role.NEW_STATE)
CARRIED = {Role.COUNTER_BLOCK: "counter", Role.IV: "IV"}  # left for the next call; with its name


class BufferOffsets(NamedTuple):
    """How far each buffer lies from an aligned address."""

    input: int = 0
    output: int | None = None  # None: in place
    other: int = 0  # the counter block, the IV, the nonce, or a setter's key


@dataclass(frozen=True)
class Case:
    """A call, and the output that it must give."""

    signature: Signature
    key: bytes
    data: bytes = b""
    expected: bytes | None = None  # None: not compared
    iv: bytes = b""  # the counter block, the IV or the nonce
    expected_iv: bytes | None = None  # as the call must leave it
    counter: int = 0
    offsets: BufferOffsets = BufferOffsets()  # noqa: RUF009 (immutable)
    is_refused: bool = False  # it must return TOO_LONG, and write no output
    claimed_length: int | None = None  # in place of the data's, for a call that must be refused
    source: str = ""
    mask: bytes = b""  # if given, the key is set as this share and the one that completes it
    seed: int | None = None  # if given, it decides the random bytes, those of the setter too
    state: bytes = b""  # if given, an update goes on from this, and starts no message

    @property
    def function(self) -> str:
        return self.signature.name

    @property
    def length(self) -> int:
        return len(self.data) if self.claimed_length is None else self.claimed_length

    def __str__(self) -> str:
        roles, (offset, output, other) = self.signature.roles, self.offsets
        if Role.KEY in roles:
            return f"{self.function} (key at offset {other})"
        facts = [self.source] if self.source else []
        if self.mask:
            facts.append("key set from shares")
        facts.append(f"{self.length} bytes at offset {offset}")
        facts.append("in place" if output is None else f"output at offset {output}")
        facts += [f"{CARRIED[r]} {self.iv.hex()} at offset {other}" for r in roles if r in CARRIED]
        if Role.NUMBER in roles:
            facts.append(f"counter {self.counter:#x}, nonce at offset {other}")
        return f"{self.function} ({', '.join(facts)})"


class Outcome(NamedTuple):
    before: bytes  # the output buffer or the structure to fill, as the call found it
    output: bytes
    run: Run
    state: bytes = b""  # as an update left it


class Driver:
    """Makes calls in a machine. `random` stands in for the user's generator."""

    def __init__(self, program: Executable) -> None:
        self.program, self.module = program, program.module
        self.machine = program.platform.boot(program.image, from_c=program.from_c)
        self.calls = 0
        self.random: Callable[[int], bytes] = random.Random(1).randbytes
        self._junk = random.Random(0)
        self._key_structures: dict[Case, bytes] = {}
        self._free = self._skew = 0
        self._operations = sum(map(_weight, nodes(self.module.cipher.forward.body)))

    @property
    def room(self) -> int:
        """The longest message that fits in the machine, in place, beside all else in a call."""
        module = self.module
        others = max(module.key_sizes.values(), default=0)
        others += max(module.state_bytes, NONCE_BYTES) + module.cipher.block_bytes
        others += _STACK_OF_C if module.stack_bytes is None else module.stack_bytes
        gaps = self.program.platform.page_bytes + _MOST_BUFFERS * 3 * _GAP
        return self.machine.heap.size - others - gaps

    def misfit(self, case: Case) -> str | None:
        """Says why the machine has too little memory for `case`, if it has."""
        is_apart = case.offsets.output is not None
        if len(case.data) * (2 if is_apart else 1) <= self.room:
            return None
        blocks = len(case.data) // self.module.cipher.block_bytes
        output = " with a separate output" if is_apart and len(case.data) <= self.room else ""
        return f"{case.function} on {blocks} blocks{output}, too long for the emulated memory"

    def run(self, case: Case, *, traced: bool = False, same_junk: bool = False) -> Outcome:
        """Make the call, after those that set its key and start its message."""
        reads_keys = Role.KEYS in case.signature.roles and not self.module.built_in_key
        keys = self._key_structure(case) if reads_keys else b""
        if Role.STATE in case.signature.roles and not case.state:
            start = self.module.partner(case.signature, Role.NEW_STATE)
            assert start
            opening = Case(start, b"", iv=case.iv, counter=case.counter, offsets=case.offsets)
            case = replace(case, state=self.run(opening).output)
        self.clear(anywhere=not traced)
        try:
            return self._call(case, self._lay_out(case, keys), traced, same_junk)
        except Violation as violation:
            raise Violation(f"{case}: {violation}") from None

    def _key_structure(self, case: Case) -> bytes:
        setter = self.module.setter(case.signature, from_shares=bool(case.mask))
        setting = Case(setter, case.key, mask=case.mask, seed=case.seed)
        if setting not in self._key_structures:
            self._key_structures[setting] = self.run(setting).output
        return self._key_structures[setting]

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
        values: Mapping[Role, int],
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
        module, pointer = self.module, self.program.platform.pointer_bytes
        signature, declared = module.signatures[function], module.stack_bytes
        draw = self.random if seed is None else random.Random(seed).randbytes
        arguments = [
            Argument(values[role], 4 if role is Role.NUMBER else pointer)
            for role in signature.roles
        ]
        call = Call(
            symbol=f"{module.prefix}_{function}",
            arguments=arguments,
            readable=readable,
            writable=writable,
            instruction_limit=self._instruction_limit(signature, length),
            traced=traced,
            watches_stack=not module.is_sliced,  # nearly all its accesses go there
            generator=Generator(module.generator, draw) if module.uses_random else None,
            same_junk=same_junk,
        )
        self.calls += 1
        run = self.machine.call(call)
        if signature.has_status and run.result != (STATUS_TOO_LONG if refused else STATUS_OK):
            raise Violation(f"returns {run.result:#x}, not {'TOO_LONG' if refused else 'OK'}")
        # Only the self-test takes no argument, and the header's figure leaves it out.
        if declared is not None and arguments and run.stack_bytes > declared:
            raise Violation(f"uses {run.stack_bytes} bytes of stack, but declares {declared}")
        return run

    def _lay_out(self, case: Case, keys: bytes) -> dict[Role, Span]:
        """Place the buffers that the function takes."""
        module, signature, offsets = self.module, case.signature, case.offsets
        roles, junk = signature.roles, self._junk.randbytes
        least_aligned = self.program.key_alignments.get(signature.key_type or "", 0)
        buffers = {
            Role.KEYS: (keys, least_aligned),
            Role.KEY: (case.key, offsets.other),
            Role.STATE: (case.state, offsets.other),
            **dict.fromkeys((Role.IN, Role.IN_PLACE), (case.data, offsets.input)),
            **dict.fromkeys((*CARRIED, Role.NONCE), (case.iv, offsets.other)),
        }
        if Role.SHARE in roles:
            mask = case.mask or junk(len(case.key))
            buffers[Role.KEY] = mask, offsets.other
            buffers[Role.SHARE] = xor(case.key, mask), offsets.other
        if offsets.output is not None:
            buffers[Role.OUT] = junk(len(case.data)), offsets.output
        # A structure may be copied. It is filled after the other buffers, and used before them.
        if signature.sets_key:
            buffers[Role.NEW_KEYS] = junk(module.key_sizes[signature.key_type or ""]), least_aligned
        if Role.NEW_STATE in roles:
            buffers[Role.NEW_STATE] = junk(module.state_bytes), offsets.other
        if module.built_in_key:
            del buffers[Role.KEYS]
        spans = {role: self.place(*buffers[role]) for role in buffers if role in roles}
        return {Role.OUT: spans[Role.IN]} | spans if Role.IN in spans else spans

    def _call(self, case: Case, spans: dict[Role, Span], traced: bool, same_junk: bool) -> Outcome:
        read, blocks = self.machine.read, case.length // self.module.cipher.block_bytes
        values = {Role.KEYS: _NULL} | {role: span.start for role, span in spans.items()}
        values |= {Role.BLOCKS: blocks, Role.LENGTH: case.length, Role.NUMBER: case.counter}
        written = [Role.STATE] if case.is_refused else [Role.STATE, *_OUTPUTS, *CARRIED]
        output = next(spans[role] for role in _OUTPUTS if role in spans)
        before = read(output)
        run = self.invoke(
            case.function,
            values,
            readable=list(spans.values()),
            writable=[spans[role] for role in written if role in spans],
            length=len(case.data),
            refused=case.is_refused,
            seed=case.seed,
            traced=traced,
            same_junk=same_junk,
        )
        found = read(output)
        if case.expected is not None and found != case.expected:
            raise self._wrong("the output is wrong", f": {difference(found, case.expected)}")
        for role in spans.keys() & CARRIED:
            if case.expected_iv is not None and (left := read(spans[role])) != case.expected_iv:
                place = f" at {left.hex()}, not {case.expected_iv.hex()}"
                raise self._wrong(f"leaves the {CARRIED[role]}", place, hidden=" wrong")
        return Outcome(before, found, run, read(spans[Role.STATE]) if case.state else b"")

    def _wrong(self, what: str, values: str, hidden: str = "") -> Violation:
        """Show no values under a built-in key: a faulty result beside the right one reveals it."""
        return Violation(what + (hidden if self.module.built_in_key else values))

    def _instruction_limit(self, signature: Signature, length: int) -> int:
        module, cipher = self.module, self.module.cipher
        blocks = length // cipher.block_bytes + (2 if signature.one_shot else 0)
        if signature.is_serial and module.is_sliced:
            blocks *= module.batch_blocks
        operations = self._operations + cipher.block_bytes + cipher.key_bytes + 100
        factor = 1 if module.protection == "none" else _PROTECTION_FACTOR
        return _INSTRUCTIONS_AN_OPERATION * factor * operations * (blocks + 2 * module.batch_blocks)


def _weight(node: Node) -> int:
    """In plain operations. A table may be computed or read whole, and a product made bit by bit."""
    if node.op is Op.LOOKUP:
        return 1 + node.table.size // _TABLE_BYTES_AN_OPERATION
    return node.type.bits if node.op is Op.MUL else 1


def xor(one: bytes, other: bytes) -> bytes:
    """XOR as many bytes as both have."""
    return bytes(a ^ b for a, b in zip(one, other, strict=False))


def difference(found: bytes, expected: bytes) -> str:
    at = next(at for at, (a, b) in enumerate(zip(found, expected, strict=True)) if a != b)
    return f"from byte {at}, {found[at : at + 16].hex()} in place of {expected[at : at + 16].hex()}"
