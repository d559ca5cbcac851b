"""Chooses the calls that verification makes. The same module always gets the same ones."""

import itertools
import random
from collections.abc import Iterator
from dataclasses import replace

from ..abi.module import Module
from ..describe.ciphers import NONCE_BYTES
from ..simulation.machine import Platform
from .driver import Case, Offsets
from .interface import SIGNATURES, STREAM_BLOCKS, Role
from .oracle import Oracle

_EVERY_LENGTH_UP_TO = 200
_EVERY_CARRY_UP_TO = 32
_EDGE_BYTES = b"\x00\x01\x7f\x80\xfe\xff"  # where a carry between packed lanes would show
_APART = Offsets(output=0)


class Cases:
    """Most cases share a key, a message and a counter, so the oracle has few blocks to compute."""

    def __init__(self, module: Module, platform: Platform, oracle: Oracle) -> None:
        self._cipher, self._platform, self._oracle = module.cipher, platform, oracle
        self._functions = [name for name in module.functions if not SIGNATURES[name].sets_key]
        self._takes_shares = module.takes_shares
        self._block, self._lanes = module.cipher.block_bytes, module.batch_blocks
        self._batch = self._block * self._lanes
        self._long = 3 * self._batch - 1  # two batches, and as long a tail as there can be
        self._random = random.Random(0)
        self._key = self._random.randbytes(self._cipher.key_bytes)
        self._text = self._random.randbytes(3 * self._batch + self._block)
        self._nonce = self._random.randbytes(NONCE_BYTES)
        counter_bytes = 4 if self._cipher.kind == "stream" else self._block
        # No byte is 0xFF, so a carry stops where a case means it to.
        self._start = bytes(self._random.randrange(1, 0x80) for _ in range(counter_bytes))

    def quick(self) -> Iterator[Case]:
        for function in self._functions:
            for length in (0, 1, self._block, self._batch, self._long):
                yield self.case(function, length)
            yield self.case(function, self._long, offsets=Offsets(1, 3, 1))
            yield self._under_random_key(function)
            yield self._under_random_key(function, b"\xff")  # shows a lost part of a constant
            if self._takes_shares:
                mask = self._random.randbytes(len(self._key))
                yield replace(self.case(function, self._block), mask=mask)
            if Role.LENGTH in SIGNATURES[function].roles:
                yield from (self._carry(function, size, 1) for size in (1, len(self._start) - 1))
            if Role.COUNTER_BLOCK in SIGNATURES[function].roles:
                yield self._carry(function, self._block, 1)
            if Role.COUNTER in SIGNATURES[function].roles:
                yield from self._at_the_limit(function, 1)

    def long(self) -> Iterator[Case]:
        """More blocks than a byte can count."""
        for function in self._functions:
            signature = SIGNATURES[function]
            if Role.LENGTH in signature.roles:
                yield from self._second_carries(function)
            elif signature.is_bulk:
                yield self.case(function, (257 + self._lanes) * self._block)

    def further(self) -> Iterator[Case]:
        """Many short calls: of other inputs, alignments, lengths and counters."""
        for function in self._functions:
            signature = SIGNATURES[function]
            yield from self._inputs(function)
            yield from self._alignments(function)
            if signature.is_bulk:
                yield from self._lengths(function)
            if Role.LENGTH in signature.roles:
                yield from self._carries(function)
            if Role.COUNTER in signature.roles:
                yield from self._limits(function)

    def across_a_carry(self, function: str, offsets: Offsets) -> Case:
        """Whole batches, a tail, and a wrap of the counter's low byte if there is a counter."""
        return replace(self._carry(function, 1, self._lanes, self._long), offsets=offsets)

    def case(
        self,
        function: str,
        length: int,
        *,
        key: bytes | None = None,
        text: bytes | None = None,
        start: int | None = None,
        offsets: Offsets = Offsets(),  # noqa: B008 (immutable)
    ) -> Case:
        """`length` is cut to what `function` takes. `start` is the first counter."""
        signature, key = SIGNATURES[function], self._key if key is None else key
        if Role.LENGTH not in signature.roles:
            length = length - length % self._block if signature.is_bulk else self._block
        text = text or self._text
        plain = (text * (length // len(text) + 1))[:length]
        start = int.from_bytes(self._start) if start is None else start
        iv, counter = b"", 0
        if Role.COUNTER_BLOCK in signature.roles:
            iv = (start % 256**self._block).to_bytes(self._block)
        elif Role.COUNTER in signature.roles:
            iv, counter = self._nonce, start
        enciphered = self._oracle.forward(key, plain, iv, counter)
        data, expected = (enciphered, plain) if signature.backward else (plain, enciphered)
        return Case(function, key, data, expected, iv, counter, offsets)

    def _under_random_key(self, function: str, alphabet: bytes = bytes(range(256))) -> Case:
        def draw(size: int) -> bytes:
            return bytes(self._random.choices(alphabet, k=size))

        length = self._batch + self._block
        start = int.from_bytes(draw(len(self._start)))
        if self._cipher.kind == "stream":
            start = min(start, STREAM_BLOCKS - self._lanes - 1)
        key, text = draw(self._cipher.key_bytes), draw(length)
        return self.case(function, length, key=key, text=text, start=start, offsets=_APART)

    def _inputs(self, function: str) -> Iterator[Case]:
        for alphabet in (b"\x00", *[_EDGE_BYTES] * 4):
            yield self._under_random_key(function, alphabet)
        for _ in range(6 if SIGNATURES[function].is_bulk else 24):
            yield self._under_random_key(function)

    def _alignments(self, function: str) -> Iterator[Case]:
        roles, offsets = SIGNATURES[function].roles, range(self._platform.alignment)
        outputs = (None, *offsets) if Role.OUT in roles else (None,)
        lengths = {self._long, self._block + 1} if Role.LENGTH in roles else {self._long}
        for length in sorted(lengths):
            for offset, output in itertools.product(offsets, outputs):
                yield self.case(function, length, offsets=Offsets(offset, output))
            if Role.LENGTH in roles:
                for offset, other in itertools.product((0, 1), offsets[1:]):
                    yield self.case(function, length, offsets=Offsets(offset, None, other))

    def _lengths(self, function: str) -> Iterator[Case]:
        block, batch = self._block, self._batch
        lengths = set(range(0, 3 * batch + block + 1, block))
        if Role.LENGTH in SIGNATURES[function].roles:
            lengths |= {whole + step for whole in lengths for step in (-1, 1)}
            lengths |= {count * batch + step for count in (1, 2, 3) for step in range(-4, 5)}
            lengths |= set(range(min(2 * batch + block, _EVERY_LENGTH_UP_TO)))
        for length in sorted(length for length in lengths if length >= 0):
            yield self.case(function, length)
            if length <= 2 * batch:
                yield self.case(function, length, offsets=Offsets(1, 2, 3))

    def _carry(self, function: str, size: int, before: int, length: int | None = None) -> Case:
        """The counter's last `size` bytes overflow after `before` blocks."""
        start = (int.from_bytes(self._start) | 256**size - 1) + 1 - before
        length = (before + self._lanes) * self._block + 1 if length is None else length
        return self.case(function, length, start=start)

    def _carries(self, function: str) -> Iterator[Case]:
        widest = len(self._start) - (self._cipher.kind == "stream")
        places = range(1, 2 * self._lanes + 1)
        for size in range(1, widest + 1):
            if size > _EVERY_CARRY_UP_TO and size < widest - 1:
                continue
            for before in places if size in (1, 2, 4, widest) else (1, self._lanes + 1):
                yield self._carry(function, size, before)
            for length in (1, self._block):  # only the counter that is left shows this carry
                yield self._carry(function, size, 1, length)

    def _second_carries(self, function: str) -> Iterator[Case]:
        """Code may work out afresh what the nonce fixes whenever the low byte wraps."""
        wide, tail = min(2, len(self._start)), self._batch + self._block + 3
        yield self._carry(function, wide, 259, 259 * self._block + tail)
        yield self._carry(function, wide, 256, 256 * self._block)
        yield replace(self._carry(function, wide, 256, 256 * self._block + 1), offsets=_APART)

    def _limits(self, function: str) -> Iterator[Case]:
        for blocks in range(2, 2 * self._lanes + 2):
            yield from self._at_the_limit(function, blocks)
        last = self.case(function, 0, start=STREAM_BLOCKS - 1)
        yield last
        # Rounding this length up to whole blocks overflows a size_t.
        yield replace(last, claimed_length=256**self._platform.pointer_bytes - 1)

    def _at_the_limit(self, function: str, blocks: int) -> Iterator[Case]:
        fitting = self.case(function, blocks * self._block, start=STREAM_BLOCKS - blocks)
        yield fitting
        yield replace(fitting, data=fitting.data + b"\0", expected=None)
