"""The keys, inputs and randomness of the traces: the fixed group, then the random group."""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass

import numpy as np

from roundsmith.gen.leakage.capture import Capture, Origin, Source
from roundsmith.gen.leakage.replay import Supply, Words
from roundsmith.gen.leakage.results import RANDOM_AGAINST_RANDOM, ZERO_RANDOM

BATCH_BYTES = 256 << 20
_WIDEST_BATCH = 8192


@dataclass(frozen=True)
class Population:
    capture: Capture
    secret: Origin  # the other of key and input is fixed in both groups
    traces: int
    seed: int
    control: str | None = None
    repetition: int = 0  # another one keeps the fixed values, and draws all else anew

    def batches(self, bytes_a_trace: int) -> Iterator[int]:
        """Even numbers of traces, which fit in a fixed amount of memory."""
        width = max(2, min(_WIDEST_BATCH, BATCH_BYTES // bytes_a_trace) & ~1)
        return (min(width, self.traces - done) for done in range(0, self.traces, width))

    def supply(self) -> Supply:
        """Each word has a stream for each group, so the size of a batch changes no trace."""
        fixed = self._fixed()
        streams: dict[tuple[Source, int], np.random.Generator] = {}

        def fill(source: Hashable, row: Words) -> None:
            assert isinstance(source, Source)
            for group, half in enumerate(row.reshape(2, -1)):
                if not self._is_drawn(source.origin, group):
                    half[:] = fixed[source.origin][source.word] if source.origin in fixed else 0
                    continue
                if (source, group) not in streams:
                    name = (self.secret, self.repetition, *source, group)
                    seed = np.random.SeedSequence(self.seed, spawn_key=name)
                    streams[source, group] = np.random.default_rng(seed)
                half[:] = streams[source, group].integers(1 << 32, size=len(half), dtype=np.uint32)

        return fill

    def _is_drawn(self, origin: Origin, group: int) -> bool:
        if origin in (Origin.MASK, Origin.RANDOM):
            return self.control != ZERO_RANDOM
        return origin is self.secret and (group == 1 or self.control == RANDOM_AGAINST_RANDOM)

    def _fixed(self) -> dict[Origin, Words]:
        """Values far from the average, since one of average weight would hide its own leak.

        A quarter of the bits are set, and one block is repeated: the lanes of a slice then agree.
        """
        cipher, generator = self.capture.module.cipher, np.random.default_rng(self.seed)

        def sparse(size: int, repeated_to: int) -> Words:
            first, second = generator.integers(256, size=(2, size), dtype=np.uint8)
            return np.resize(first & second, repeated_to + -repeated_to % 4).view("<u4")

        return {
            Origin.KEY: sparse(cipher.key_bytes, cipher.key_bytes),
            Origin.INPUT: sparse(cipher.block_bytes, self.capture.length),
        }
