"""The keys, inputs and randomness of the traces: the fixed group, then the random group."""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from .capture import Provenance, Source
from .native import MOST_TRACES
from .replay import Supply, Words
from .results import (
    FIXED_VALUES,
    INPUT,
    KEY,
    RANDOM,
    RANDOM_AGAINST_RANDOM,
    SAME_KEY,
    SECRETS,
    ZERO_RANDOM,
    ZEROS,
)

CHUNK_BYTES = 256 << 20
_WIDEST_CHUNK = 2 * MOST_TRACES
_VARIED = {
    KEY: (Provenance.KEY,),
    INPUT: (Provenance.INPUT,),
    SAME_KEY: (Provenance.INPUT, Provenance.NONCE),
}


class Sizes(NamedTuple):
    """The sizes of the key, a block and the input, in bytes."""

    key: int
    block: int
    input: int


@dataclass(frozen=True)
class Population:
    sizes: Sizes
    secret: str  # the other of key and input is fixed in both groups
    fixed: str  # which fixed value
    traces: int
    seed: int
    control: str | None = None
    repetition: int = 0  # another one keeps the fixed values, and draws all else anew
    nonce_alone: bool = False  # whether both groups draw every secret and share

    def chunks(self, bytes_a_trace: int) -> Iterator[int]:
        """Cut the traces into even numbers that fit in a fixed amount of memory."""
        width = max(2, min(_WIDEST_CHUNK, CHUNK_BYTES // bytes_a_trace) & ~1)
        return (min(width, self.traces - done) for done in range(0, self.traces, width))

    def supply(self) -> Supply:
        """Supply words from a stream for each word and group, so chunk sizes change no trace."""
        fixed = self._fixed_words()
        streams: dict[tuple[Source, int], np.random.Generator] = {}

        def fill(source: Hashable, row: Words) -> None:
            assert isinstance(source, Source)
            for group, half in enumerate(row.reshape(2, -1)):
                if not self._is_drawn(source.origin, group):
                    half[:] = self._constant(source, fixed)
                    continue
                if (source, group) not in streams:
                    name = (SECRETS.index(self.secret), self.repetition, *source, group)
                    seed = np.random.SeedSequence(self.seed, spawn_key=name)
                    streams[source, group] = np.random.default_rng(seed)
                half[:] = streams[source, group].integers(1 << 32, size=len(half), dtype=np.uint32)

        return fill

    def _is_drawn(self, origin: Provenance, group: int) -> bool:
        keeps_shares = self.secret == SAME_KEY and not self.nonce_alone
        if origin is Provenance.RANDOM or (origin is Provenance.MASK and not keeps_shares):
            return self.control != ZERO_RANDOM
        if self.nonce_alone and origin is not Provenance.NONCE:
            return True
        is_varied = origin in _VARIED[self.secret]
        return is_varied and (group == 1 or self.control == RANDOM_AGAINST_RANDOM)

    def _constant(self, source: Source, fixed: dict[Provenance, Words]) -> int:
        if source.origin in fixed:
            return int(fixed[source.origin][source.word])
        if source.origin is not Provenance.MASK or self.control == ZERO_RANDOM:
            return 0
        name = (FIXED_VALUES.index(self.fixed), source.word)
        return int(np.random.SeedSequence(self.seed, spawn_key=name).generate_state(1)[0])

    def _fixed_words(self) -> dict[Provenance, Words]:
        """The key and the input. Each kind of value shows leaks that the others can hide.

        Where one block is repeated, the lanes of a slice agree, and with a quarter of its bits set
        no word has an average weight. Zeros also agree with idle lanes that hold zeros. Random
        blocks differ, which shows a word that mixes two lanes.
        """
        generator = np.random.default_rng(self.seed)

        def words(period: int, size: int) -> Words:
            if self.fixed == ZEROS:
                data = np.zeros(size, np.uint8)
            elif self.fixed == RANDOM:
                data = generator.integers(256, size=size, dtype=np.uint8)
            else:
                first, second = generator.integers(256, size=(2, period), dtype=np.uint8)
                data = first & second
            return np.resize(data, size + -size % 4).view("<u4")

        key, block, length = self.sizes
        return {Provenance.KEY: words(key, key), Provenance.INPUT: words(block, length)}
