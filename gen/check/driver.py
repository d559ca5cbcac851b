"""Calls a program's C interface on bytes, and holds each call to its contract."""

from dataclasses import dataclass, replace
from typing import NamedTuple

from ..abi.signatures import Role, Signature
from ..simulation.image import Span
from ..simulation.machine import Run, Violation
from .harness import NULL, Harness
from .program import Executable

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
    structure: bytes = b""  # if given, in place of the one that the setter fills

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


class Driver(Harness):
    """Makes the calls of a cipher's own interface, or of a mode that is not described."""

    def __init__(self, program: Executable) -> None:
        super().__init__(program)
        self._key_structures: dict[Case, bytes] = {}

    def misfit(self, case: Case) -> str | None:
        """Says why the machine has too little memory for `case`, if it has."""
        is_apart = case.offsets.output is not None
        if len(case.data) * (2 if is_apart else 1) <= self.room:
            return None
        blocks = len(case.data) // self.module.cipher.block_bytes
        output = " with a separate output" if is_apart and len(case.data) <= self.room else ""
        return f"{case.function} on {blocks} blocks{output}, too long for the emulated memory"

    def run(self, case: Case, *, traced: bool = False) -> Outcome:
        """Make the call, after those that set its key and start its message."""
        reads_keys = Role.KEYS in case.signature.roles and not self.module.built_in_key
        keys = case.structure or self.key_structure(case) if reads_keys else b""
        if Role.STATE in case.signature.roles and not case.state:
            start = self.module.partner(case.signature, Role.NEW_STATE)
            assert start
            opening = Case(start, b"", iv=case.iv, counter=case.counter, offsets=case.offsets)
            case = replace(case, state=self.run(opening).output)
        self.clear(anywhere=not traced)
        try:
            return self._call(case, self._lay_out(case, keys), traced)
        except Violation as violation:
            raise Violation(f"{case}: {violation}") from None

    def key_structure(self, case: Case) -> bytes:
        setter = self.module.setter(case.signature, from_shares=bool(case.mask))
        setting = Case(setter, case.key, mask=case.mask, seed=case.seed)
        if setting not in self._key_structures:
            self._key_structures[setting] = self.run(setting).output
        return self._key_structures[setting]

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

    def _call(self, case: Case, spans: dict[Role, Span], traced: bool) -> Outcome:
        read, blocks = self.machine.read, case.length // self.module.cipher.block_bytes
        values = {Role.KEYS: NULL} | {role: span.start for role, span in spans.items()}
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
            status="TOO_LONG" if case.is_refused else "OK",
            seed=case.seed,
            traced=traced,
        )
        found = read(output)
        if case.expected is not None and found != case.expected:
            raise self._wrong("the output is wrong", f": {difference(found, case.expected)}")
        for role in spans.keys() & CARRIED:
            if case.expected_iv is not None and (left := read(spans[role])) != case.expected_iv:
                place = f" at {left.hex()}, not {case.expected_iv.hex()}"
                raise self._wrong(f"leaves the {CARRIED[role]}", place, hidden=" wrong")
        return Outcome(before, found, run, read(spans[Role.STATE]) if case.state else b"")


def xor(one: bytes, other: bytes) -> bytes:
    """XOR as many bytes as both have."""
    return bytes(a ^ b for a, b in zip(one, other, strict=False))


def difference(found: bytes, expected: bytes) -> str:
    at = next(at for at, (a, b) in enumerate(zip(found, expected, strict=True)) if a != b)
    return f"from byte {at}, {found[at : at + 16].hex()} in place of {expected[at : at + 16].hex()}"
