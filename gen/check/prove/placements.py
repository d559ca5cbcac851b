"""Which lengths are tried with which placements of their buffers."""

from collections.abc import Iterator, Sequence
from itertools import count, cycle, product
from typing import NamedTuple

from ...simulation.machine import Platform

_SKEW_STEP = 37  # odd, so that it visits every place in a page


class BufferPlaces(NamedTuple):
    """How far each buffer lies from an aligned address."""

    input: int = 0
    output: int | None = None  # None: in place
    other: int = 0  # a counter, an IV, a nonce, a tag or a state
    skew: int = 0

    def __str__(self) -> str:
        output = "in place" if self.output is None else f"output at offset {self.output}"
        skew = f", {self.skew} bytes into a page" if self.skew else ""
        return f"at offset {self.input}, {output}, other buffers at offset {self.other}{skew}"


class Placements:
    """Every offset below the widest alignment that the core asks for, and across pages."""

    def __init__(self, platform: Platform) -> None:
        self.offsets, self._page = range(platform.alignment), platform.page_bytes
        self._count = 0

    def every(self) -> list[BufferPlaces]:
        """Each pair of offsets, and each offset in place."""
        pairs = product(self.offsets, (None, *self.offsets))
        return self._across_a_page() or [self._at(*pair) for pair in pairs]

    def each_offset(self) -> list[BufferPlaces]:
        """Each offset in place, and of each buffer when they are apart."""
        size = len(self.offsets)
        pairs = [(at, output) for at in self.offsets for output in (None, at, (at + 1) % size)]
        return self._across_a_page() or [self._at(*pair) for pair in dict.fromkeys(pairs)]

    def in_turn(self) -> Iterator[BufferPlaces]:
        """For ever, in place and apart by turns."""
        for pair in cycle(product(self.offsets, repeat=2)):
            yield self._at(pair[1], None)
            yield self._at(*pair)

    def only_read(self) -> Iterator[BufferPlaces]:
        """For ever, for an input with no output. The offsets slip, so that none keeps a length."""
        size = len(self.offsets)
        for turn in count():
            yield self._at((turn + turn // size) % size, None)

    def of_lengths(
        self, lengths: Sequence[int], most: int
    ) -> tuple[list[tuple[int, BufferPlaces]], str]:
        """All pairs of a length and a placement, if at `most` so many; and that in words."""
        both = "in place and apart," if self._page == 1 else "in place at one address, and apart"
        if len(lengths) * len(self.every()) <= most:
            found = [(length, places) for length in lengths for places in self.every()]
            return found, f"{both} {self.in_words('each pair of offsets')}"
        turns = self.in_turn()
        found = [(lengths[0], places) for places in self.each_offset()]
        found += [(length, next(turns)) for length in lengths[1:] for _ in range(2)]
        return found, f"{both} {self.turns_in_words()}"

    def in_words(self, offsets: str = "each offset") -> str:
        if len(self.offsets) == 1:
            return f"at each place in a page of {self._page} bytes"
        return f"at {offsets} from 0 to {self.offsets[-1]}"

    def turns_in_words(self) -> str:
        if len(self.offsets) == 1:
            return f"at places that take turns; the longest {self.in_words()}"
        return f"{self.in_words('offsets that take turns')}; the longest at each offset"

    def of_longest_input(self) -> list[BufferPlaces]:
        """Each offset, for an input with no output."""
        places = self._across_a_page() or [self._at(at, None) for at in self.offsets]
        return [each._replace(output=None) for each in places]

    def _across_a_page(self) -> list[BufferPlaces]:
        """If a pointer has two halves, each byte of each buffer is once the last in a page."""
        if self._page == 1:
            return []
        return [*(BufferPlaces(0, 0, 0, skew) for skew in range(self._page)), self._at(0, None)]

    def _at(self, offset: int, output: int | None) -> BufferPlaces:
        self._count += 1
        other = self._count % len(self.offsets)
        return BufferPlaces(offset, output, other, self._count * _SKEW_STEP % self._page)
