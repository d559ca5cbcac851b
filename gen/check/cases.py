"""Chooses the calls that verification makes. The same module always gets the same ones."""

import itertools
import random
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from ..abi.module import STREAM_BLOCKS, Module
from ..abi.signatures import Role, Signature
from ..describe.ciphers import NONCE_BYTES
from ..simulation.machine import Platform
from .answers import KnownAnswer
from .driver import BufferOffsets, Case
from .oracle import Oracle, iv_bytes

_EVERY_LENGTH_UP_TO = 200
_EVERY_CARRY_UP_TO = 32
_EDGE_BYTES = b"\x00\x01\x7f\x80\xfe\xff"  # where a carry between packed lanes would show
_APART = BufferOffsets(output=0)
_NUMBER_BYTES = 4


class Cases:
    """The calls for all of a module's functions that take a message."""

    def __init__(self, module: Module, platform: Platform, oracle: Oracle) -> None:
        self._all = {
            name: _FunctionCases(module, signature, platform, oracle)
            for name, signature in module.signatures.items()
            if signature.takes_message or signature.one_shot
        }
        self._workers = [self._all[each.name] for each in module.workers if each.takes_message]

    def quick(self) -> Iterator[Case]:
        return (case for each in self._workers for case in each.quick())

    def further(self) -> Iterator[Case]:
        """Many short calls: of other inputs, alignments, lengths and counters."""
        return (case for each in self._workers for case in each.further())

    def long(self) -> Iterator[Case]:
        """Calls on more blocks than a byte can count."""
        return (case for each in self._workers for case in each.long())

    def giving(self, answer: KnownAnswer) -> Iterator[Case]:
        """The calls of every function of the answer's mode, which must give that very answer."""
        return (case for each in self._workers for case in each.giving(answer))

    def around(self, vector: KnownAnswer) -> Iterator[Case]:
        """The calls of every function that put a description's vector through the primitive."""
        return (case for each in self._workers for case in each.around(vector))

    def across_a_carry(self, signature: Signature, offsets: BufferOffsets) -> Case:
        """A call on whole batches and a tail, in which the low byte of any counter wraps."""
        return replace(self._all[signature.name].across_a_carry(), offsets=offsets)

    def case(self, function: str, length: int, **how: Any) -> Case:
        """One call of a function. `how` may give its key, text, start and offsets."""
        return self._all[function].case(length, **how)


class _FunctionCases:
    """The calls of one function, chosen by the roles of its parameters.

    Most share a key, a message and a counter, so the oracle has few blocks to compute.
    """

    def __init__(
        self, module: Module, signature: Signature, platform: Platform, oracle: Oracle
    ) -> None:
        self._signature, self._whole = signature, signature.one_shot or signature
        self._cipher, self._platform, self._oracle = module.cipher, platform, oracle
        self._built_in_key, self._thresholds = module.built_in_key, module.thresholds
        self._roles = roles = self._whole.roles
        self._has_counter = Role.COUNTER_BLOCK in roles or Role.NUMBER in roles
        self._takes_shares = any(Role.SHARE in each.roles for each in module.signatures.values())
        self._block, self._lanes = module.cipher.block_bytes, module.lanes(self._whole)
        self._batch = self._block * self._lanes
        self._long = 3 * self._batch - 1  # two batches, and as long a tail as there can be
        self._random = random.Random(0)
        self._key = self._random.randbytes(self._cipher.key_bytes)
        self._text = self._random.randbytes((3 * module.batch_blocks + 1) * self._block)
        self._nonce = self._random.randbytes(NONCE_BYTES)
        size = _NUMBER_BYTES if Role.NUMBER in roles else self._block
        # No byte is 0xFF, so a carry stops where a case means it to.
        self._start = bytes(self._random.randrange(1, 0x80) for _ in range(size))
        self._random.seed(signature.name)

    def quick(self) -> Iterator[Case]:
        for length in dict.fromkeys((0, 1, self._block, self._batch, self._long)):
            yield self.case(length)
        for blocks in self._thresholds if self._lanes > 1 else ():
            below = (blocks - 1) * self._block
            yield self.case(below)
            yield self.case(below + (1 if Role.LENGTH in self._roles else self._block))
        yield self.case(self._long, offsets=BufferOffsets(1, 3, 1))
        yield self._under_random_key()
        yield self._under_random_key(b"\xff")  # shows a lost part of a constant
        if self._takes_shares:
            yield replace(self.case(self._block), mask=self._random.randbytes(len(self._key)))
        if self._has_counter:
            yield from (self._carry(size, 1) for size in (1, len(self._start) - 1))
        if Role.COUNTER_BLOCK in self._roles:
            yield self._carry(self._block, 1)
        if Role.NUMBER in self._roles:
            yield from self._at_the_limit(1)

    def long(self) -> Iterator[Case]:
        if self._has_counter:
            yield from self._second_carries()
        elif self._whole.is_bulk:
            yield self.case((257 + self._lanes) * self._block)

    def further(self) -> Iterator[Case]:
        yield from self._inputs()
        yield from self._alignments()
        if self._whole.is_bulk:
            yield from self._lengths()
        if self._has_counter:
            yield from self._carries()
        if Role.NUMBER in self._roles:
            yield from self._limits()

    def giving(self, answer: KnownAnswer) -> Iterator[Case]:
        if answer.mode != self._whole.vector_mode or self._built_in_key not in (None, answer.key):
            return
        for part in self._parts(answer, whole=self._whole.is_bulk):
            case = self._exact(part.key, part.input, part.iv, part.counter)
            data, expected = part.input, part.output
            if self._whole.backward:
                data, expected = expected, data
            yield replace(case, data=data, expected=expected, source=answer.label)

    def around(self, vector: KnownAnswer) -> Iterator[Case]:
        """Calls in which the vector's block is the counter block, or else follows a zero IV.

        The oracle has been held to the vector, so it can say what the function makes of it.
        """
        zeros = bytes(iv_bytes(self._roles, self._cipher))
        block_by_block = not self._whole.is_bulk or len(zeros) != len(vector.iv)
        for part in self._parts(vector, whole=not block_by_block):
            iv = part.input if Role.COUNTER_BLOCK in self._roles else part.iv or zeros
            yield replace(self._exact(part.key, part.input, iv, part.counter), source=vector.label)

    def _parts(self, answer: KnownAnswer, whole: bool) -> list[KnownAnswer]:
        """The answer as it is, or an answer for each of its blocks."""
        if whole:
            return [answer]
        cuts = (slice(at, at + self._block) for at in range(0, len(answer.input), self._block))
        return [replace(answer, input=answer.input[at], output=answer.output[at]) for at in cuts]

    def across_a_carry(self) -> Case:
        return self._carry(1, self._lanes, self._long)

    def case(
        self,
        length: int,
        *,
        key: bytes | None = None,
        text: bytes | None = None,
        start: int | None = None,
        offsets: BufferOffsets = BufferOffsets(),  # noqa: B008 (immutable)
    ) -> Case:
        """A call on `length` bytes, cut to what the function takes. `start` is a counter or IV."""
        if Role.LENGTH not in self._roles:
            length = length - length % self._block if self._whole.is_bulk else self._block
        text, size = text or self._text, iv_bytes(self._roles, self._cipher)
        plain = (text * (length // len(text) + 1))[:length]
        start = int.from_bytes(self._start) if start is None else start
        iv = self._nonce if Role.NONCE in self._roles else (start % 256**size).to_bytes(size)
        counter = start if Role.NUMBER in self._roles else 0
        case = self._exact(self._key if key is None else key, plain, iv, counter)
        return replace(case, offsets=offsets)

    def _exact(self, key: bytes, plain: bytes, iv: bytes, counter: int) -> Case:
        key = self._built_in_key or key
        data, output, left = self._oracle.example(self._signature, key, plain, iv, counter)
        expected = output if self._signature.takes_message else None
        return Case(self._signature, key, data, expected, iv, left, counter)

    def _under_random_key(self, alphabet: bytes = bytes(range(256))) -> Case:
        def draw(size: int) -> bytes:
            return bytes(self._random.choices(alphabet, k=size))

        length = self._batch + self._block
        start = int.from_bytes(draw(len(self._start)))
        if Role.NUMBER in self._roles:
            start = min(start, STREAM_BLOCKS - self._lanes - 1)
        key, text = draw(self._cipher.key_bytes), draw(length)
        return self.case(length, key=key, text=text, start=start, offsets=_APART)

    def _inputs(self) -> Iterator[Case]:
        for alphabet in (b"\x00", *[_EDGE_BYTES] * 4):
            yield self._under_random_key(alphabet)
        for _ in range(6 if self._whole.is_bulk else 24):
            yield self._under_random_key()

    def _alignments(self) -> Iterator[Case]:
        roles, offsets = self._roles, range(self._platform.alignment)
        outputs = (None, *offsets) if Role.OUT in roles else (None,)
        lengths = {self._long, self._block + 1} if Role.LENGTH in roles else {self._long}
        for length in sorted(lengths):
            for offset, output in itertools.product(offsets, outputs):
                yield self.case(length, offsets=BufferOffsets(offset, output))
            if iv_bytes(roles, self._cipher):
                for offset, other in itertools.product((0, 1), offsets[1:]):
                    yield self.case(length, offsets=BufferOffsets(offset, None, other))

    def _lengths(self) -> Iterator[Case]:
        block, batch = self._block, self._batch
        lengths = set(range(0, 3 * batch + block + 1, block))
        if Role.LENGTH in self._roles:
            lengths |= {whole + step for whole in lengths for step in (-1, 1)}
            lengths |= {count * batch + step for count in (1, 2, 3) for step in range(-4, 5)}
            lengths |= set(range(min(2 * batch + block, _EVERY_LENGTH_UP_TO)))
        for length in sorted(length for length in lengths if length >= 0):
            yield self.case(length)
            if length <= 2 * batch:
                yield self.case(length, offsets=BufferOffsets(1, 2, 3))

    def _carry(self, size: int, before: int, length: int | None = None) -> Case:
        """A call in which the counter's last `size` bytes overflow after `before` blocks."""
        start = (int.from_bytes(self._start) | 256**size - 1) + 1 - before
        length = (before + self._lanes) * self._block + 1 if length is None else length
        return self.case(length, start=start)

    def _carries(self) -> Iterator[Case]:
        # A counter block wraps, but a block's number must not.
        widest = len(self._start) - (1 if Role.NUMBER in self._roles else 0)
        places = range(1, 2 * self._lanes + 1)
        for size in range(1, widest + 1):
            if size > _EVERY_CARRY_UP_TO and size < widest - 1:
                continue
            for before in places if size in (1, 2, 4, widest) else (1, self._lanes + 1):
                yield self._carry(size, before)
            for length in (1, self._block):  # only the counter that is left shows this carry
                yield self._carry(size, 1, length)

    def _second_carries(self) -> Iterator[Case]:
        """Calls in which the low byte wraps twice: code may then recompute what the rest fixes."""
        wide, tail = min(2, len(self._start)), self._batch + self._block + 3
        yield self._carry(wide, 259, 259 * self._block + tail)
        yield self._carry(wide, 256, 256 * self._block)
        yield replace(self._carry(wide, 256, 256 * self._block + 1), offsets=_APART)

    def _limits(self) -> Iterator[Case]:
        for blocks in range(2, 2 * self._lanes + 2):
            yield from self._at_the_limit(blocks)
        last = self.case(0, start=STREAM_BLOCKS - 1)
        yield last
        # Rounding this length up to whole blocks overflows a size_t.
        yield replace(last, claimed_length=256**self._platform.pointer_bytes - 1, is_refused=True)

    def _at_the_limit(self, blocks: int) -> Iterator[Case]:
        fitting = self.case(blocks * self._block, start=STREAM_BLOCKS - blocks)
        yield fitting
        yield replace(fitting, data=fitting.data + b"\0", expected=None, is_refused=True)
