"""What registers and RAM hold before a call. A skipped instruction leaves its junk in use.

Random words alone would flatter the code: as pointers they crash, and they never compare equal.
"""

import random
import struct
from collections.abc import Callable, Sequence
from enum import Enum, auto

from ...abi.module import STATUS_OK
from ...simulation.image import Span

_WORD_BYTES = 4
_SMALL = (1, 1, 2, 3, 4, 7, 8, 15, 16, 17, 32, 63, 64, 255, 2**32 - 1)
_DRAWS = 256  # different words that fill RAM


class JunkKind(Enum):
    """What the junk is made of. Keys take the kinds in turn."""

    POINTERS = auto()  # valid ones, other than the arguments
    LEFTOVERS = auto()  # of an earlier call of the same function, over a mixture
    ZEROS = auto()
    ARGUMENTS = auto()
    SMALL = auto()
    MIXTURE = auto()
    RANDOM = auto()


def kind_of(index: int) -> JunkKind:
    return list(JunkKind)[index % len(JunkKind)]


class JunkWords:
    """Draws words for one call. `regions` are its buffers, its stack, and RAM at large.

    If it `tempts` the call to succeed, half of the words are the status OK.
    """

    def __init__(
        self, arguments: Sequence[int], regions: Sequence[Span], tempts: bool = False
    ) -> None:
        self._arguments, self._regions, self._tempts = arguments, regions, tempts

    def word(self, kind: JunkKind, chance: random.Random) -> int:
        if self._tempts and chance.randrange(2):
            return STATUS_OK
        draws: dict[JunkKind, Callable[[], int]] = {
            JunkKind.POINTERS: lambda: self._pointer(chance),
            JunkKind.ZEROS: lambda: 0,
            JunkKind.ARGUMENTS: lambda: chance.choice(self._arguments),
            JunkKind.SMALL: lambda: chance.choice(_SMALL),
            JunkKind.RANDOM: lambda: chance.getrandbits(32),
        }
        return draws[kind if kind in draws else chance.choice(list(draws))]()

    def memory(self, kind: JunkKind, size: int, chance: random.Random) -> bytes:
        if kind is JunkKind.RANDOM:
            return chance.randbytes(size)
        words = [struct.pack("<I", self.word(kind, chance)) for _ in range(_DRAWS)]
        return b"".join(words[at] for at in chance.randbytes(size // _WORD_BYTES))

    def _pointer(self, chance: random.Random) -> int:
        """Draw a valid address. Most are aligned, as a structure's address is."""
        while True:
            region = chance.choice(self._regions)
            address = chance.randint(region.start, region.end)
            if chance.randrange(4):
                address -= address % _WORD_BYTES
            if address not in self._arguments:
                return address
