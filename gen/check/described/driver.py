"""Calls a described mode's C interface on bytes, and holds each call to its contract."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import accumulate, pairwise

from ...abi.signatures import Role, Signature
from ...simulation.image import Span
from ...simulation.machine import Run, Violation
from ..driver import BufferOffsets, Outcome, difference, xor
from ..harness import NULL, Harness
from ..program import Executable

_RESULTS = {Role.OUT: "output", Role.NEW_TAG: "tag"}


@dataclass(frozen=True, kw_only=True)
class ModeCase:
    """A call on a whole message, or the last call on one in `pieces`, and what it must give."""

    signature: Signature
    key: bytes
    nonce: bytes
    ad: bytes
    data: bytes
    tag: bytes  # to pass, or else to expect; or the digest
    output: bytes = b""  # to expect
    status: str = "OK"
    offsets: BufferOffsets = BufferOffsets()  # noqa: RUF009 (immutable)
    pieces: tuple[int, ...] | None = None  # None: just one
    claimed: Mapping[Role, int] = field(default_factory=dict)  # lengths that must be refused
    structure: bytes | None = None  # in place of the one that the setter fills
    mask: bytes = b""  # if given, the key is set as this share and the one that completes it
    source: str = ""
    watched: bool = True  # see `invoke`

    @property
    def size(self) -> int:
        """Of all its buffers."""
        copies = 1 if self.offsets.output is None else 2
        return copies * len(self.data) + len(self.nonce) + len(self.ad) + len(self.tag)

    def __str__(self) -> str:
        roles, (offset, output, other) = self.signature.roles, self.offsets
        facts = [self.source] if self.source else []
        if self.mask:
            facts.append("key set from shares")
        facts.append(f"{self.claimed.get(Role.LENGTH, len(self.data))} bytes at offset {offset}")
        if self.pieces is not None:
            facts.append(f"in pieces of {', '.join(map(str, self.pieces)) or 'no'} bytes")
        if Role.OUT in roles:
            facts.append("in place" if output is None else f"output at offset {output}")
            facts.append(f"{self.claimed.get(Role.AD_LENGTH, len(self.ad))} of associated data")
            facts.append(f"{len(self.nonce)} of nonce")
        facts.append(f"{len(self.tag)} of tag at offset {other}")
        return f"{self.signature.name} ({', '.join(facts)})"


class ModeDriver(Harness):
    """An empty buffer is a null pointer, unless its case gives it an offset."""

    def __init__(self, program: Executable) -> None:
        super().__init__(program)
        assert program.module.construction
        self.construction = program.module.construction
        self._structures: dict[tuple[bytes, int, int, bytes], bytes] = {}

    @property
    def setter(self) -> Signature | None:
        """The one that takes the key itself."""
        return next(iter(self.module.setters), None)

    def set_key(
        self,
        key: bytes,
        nonce_length: int,
        tag_length: int,
        *,
        status: str = "OK",
        offset: int = 0,
        over: bytes | None = None,
        mask: bytes = b"",
        seed: int | None = None,
        traced: bool = False,
    ) -> Outcome:
        """Fill a structure, which held junk, or else what `over` gives.

        A `mask` is the key's first share. A `seed` decides the random bytes.
        """
        assert self.setter
        setter = self.module.setter(self.setter, from_shares=bool(mask))
        self.clear(anywhere=not traced)
        before = over or self._junk.randbytes(self.module.key_bytes)
        given = {Role.KEY: mask, Role.SHARE: xor(key, mask)} if mask else {Role.KEY: key}
        spans = {role: self.place(data, offset) for role, data in given.items()}
        spans[Role.NEW_KEYS] = self._place_keys(before)
        lengths = {Role.NONCE_LENGTH: nonce_length, Role.TAG_LENGTH: tag_length}
        nonces = f"nonces of {nonce_length} bytes, " * (Role.NONCE_LENGTH in setter.roles)
        with _in(f"{setter.name} ({nonces}tags of {tag_length} bytes, key at offset {offset})"):
            run = self._call(setter, spans, lengths, [Role.NEW_KEYS], status, traced, seed=seed)
        return Outcome(before, self.machine.read(spans[Role.NEW_KEYS]), run)

    def structure(self, key: bytes, nonce_length: int, tag_length: int, mask: bytes = b"") -> bytes:
        """The key structure, which is empty if there is no setter."""
        binding = key, nonce_length, tag_length, mask
        if self.setter and binding not in self._structures:
            self._structures[binding] = self.set_key(
                key, nonce_length, tag_length, mask=mask
            ).output
        return self._structures.get(binding, b"")

    def run(self, case: ModeCase, *, traced: bool = False) -> list[Run]:
        """Make the call, after those that pass it any pieces. Gives what each of them did."""
        keys = case.structure or self.structure(case.key, len(case.nonce), len(case.tag), case.mask)
        runs: list[Run] = []
        with _in(str(case)):
            state = self._pass_pieces(case, keys, runs, traced) if case.signature.one_shot else b""
            if {Role.STATE, Role.NEW_STATE}.isdisjoint(case.signature.roles):
                runs.append(self._finish(case, keys, state, traced))
        return runs

    def state_after(self, case: ModeCase) -> bytes:
        """The state of a message, when it has had its pieces."""
        keys = self.structure(case.key, len(case.nonce), len(case.tag))
        with _in(str(case)):
            return self._pass_pieces(case, keys, [], traced=False)

    def _pass_pieces(self, case: ModeCase, keys: bytes, runs: list[Run], traced: bool) -> bytes:
        state = self._junk.randbytes(self.module.state_bytes)
        status = "OK" if case.structure is None else case.status
        ends = accumulate((len(case.data),) if case.pieces is None else case.pieces, initial=0)
        steps = [(Role.NEW_STATE, 0, 0), *((Role.STATE, *each) for each in pairwise(ends))]
        for role, start, end in steps[:1] if Role.NEW_STATE in case.signature.roles else steps:
            signature = next(s for s in self.module.signatures.values() if role in s.roles)
            self.clear(anywhere=not traced)
            offset = case.offsets.input and (case.offsets.input + start) % 16
            spans = {
                Role.KEYS: self._place_keys(keys),
                role: self.place(state, self.program.state_alignment),
                Role.IN: self._place_bytes(case.data[start:end], offset),
            }
            with _in(signature.name):
                lengths = {Role.LENGTH: end - start}
                runs.append(self._call(signature, spans, lengths, [role], status, traced))
            state = self.machine.read(spans[role])
        return state

    def _finish(self, case: ModeCase, keys: bytes, state: bytes, traced: bool) -> Run:
        self.clear(anywhere=not traced)
        spans = self._lay_out(case, keys, state)
        lengths = {Role.LENGTH: len(case.data), Role.AD_LENGTH: len(case.ad), **case.claimed}
        expected = {Role.OUT: case.output, Role.NEW_TAG: case.tag}
        written = [role for role in expected if role in spans and case.status in ("OK", "BAD_TAG")]
        run = self._call(case.signature, spans, lengths, written, case.status, traced, case.watched)
        for role in written:
            if (found := self.machine.read(spans[role])) != expected[role]:
                name = "digest" if self.construction.kind == "hash" else _RESULTS[role]
                fault = "is wrong" if case.status == "OK" else "is not zeroed"
                raise self._wrong(f"the {name} {fault}", f": {difference(found, expected[role])}")
        return run

    def _lay_out(self, case: ModeCase, keys: bytes, state: bytes) -> dict[Role, Span]:
        roles, (offset, output, other) = case.signature.roles, case.offsets
        buffers = {
            Role.IN: (case.data, offset),
            Role.NONCE: (case.nonce, other),
            Role.AD: (case.ad, other),
            Role.TAG: (case.tag, other),
            Role.NEW_TAG: (self._junk.randbytes(len(case.tag)), other),
            Role.LAST_STATE: (state, self.program.state_alignment),
        }
        if output is not None:
            buffers[Role.OUT] = self._junk.randbytes(len(case.data)), output
        spans = {Role.KEYS: self._place_keys(keys)}
        spans |= {role: self._place_bytes(*buffers[role]) for role in buffers if role in roles}
        return {Role.OUT: spans[Role.IN]} | spans if Role.OUT in roles else spans

    def _place_keys(self, keys: bytes) -> Span:
        return self.place(keys, self.program.key_alignments["key"]) if keys else Span(NULL, 0)

    def _place_bytes(self, data: bytes, offset: int) -> Span:
        return self.place(data, offset) if data or offset else Span(NULL, 0)

    def _call(
        self,
        signature: Signature,
        spans: Mapping[Role, Span],
        lengths: Mapping[Role, int],
        written: list[Role],
        status: str,
        traced: bool,
        watched: bool = True,
        seed: int | None = None,
    ) -> Run:
        inputs = (Role.IN, Role.AD, Role.NONCE)
        return self.invoke(
            signature.name,
            {**lengths, **{role: span.start for role, span in spans.items()}},
            readable=[span for span in spans.values() if span.size],
            writable=[spans[role] for role in written if spans[role].size],
            length=sum(spans[role].size for role in inputs if role in spans),
            status=status,
            seed=seed,
            traced=traced,
            watched=watched,
        )


@contextmanager
def _in(call: str) -> Iterator[None]:
    try:
        yield
    except Violation as violation:
        raise Violation(f"{call}: {violation}") from None
