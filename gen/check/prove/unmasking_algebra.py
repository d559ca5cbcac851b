"""Decides whether terms are equal, after it has taken their masks away."""

from collections.abc import Callable, Sequence
from functools import partial

from ...symbolic.stops import Stop
from ...symbolic.terms import Symbolic, WordTerm
from .algebra import Algebra, Mismatch
from .bits.forms import Bits
from .masks.adders import LogicAdders
from .masks.unmasking import Unmasker
from .pruning import Pruning

_MOST_WORDS = 100_000  # that are kept for later cases


class StillMasked(Stop):
    """Random bytes reach a result, and were not shown to cancel."""


class UnmaskingAlgebra(Algebra):
    """Only the unmasked circuit becomes bits."""

    def __init__(
        self, seed: bytes, tick: Callable[[], None], pruning: Pruning = Pruning.NOTHING
    ) -> None:
        super().__init__(seed, tick, pruning)
        self._new_unmasker = partial(Unmasker, seed, tick)
        self._unmasker = self._new_unmasker()
        self._adders = LogicAdders()
        self._results: dict[Symbolic, Symbolic] = {}  # their plain terms, which outlive it

    def likely_bits(self, value: Symbolic, width: int) -> Bits:
        return super().likely_bits(self._unmasked(value) or 0, width)

    def constant(self, term: WordTerm) -> int | None:
        plain = self._unmasked(term)
        return super().constant(plain) if isinstance(plain, WordTerm) else plain

    def mismatch(
        self, found: Sequence[Symbolic], wanted: Sequence[Symbolic], width: int
    ) -> tuple[int, Mismatch] | None:
        if tuple(found) == tuple(wanted):
            return None
        results = self._results
        pairs = self._unmasker.without_common_masks([results.get(a, a) for a in found], wanted)
        if len(plain := list(filter(None, pairs))) < len(pairs):
            raise StillMasked("its result was not shown to be the same for all random bytes")
        for result in found:
            if result not in results and (equal := self._unmasker.known_plain(result)) is not None:
                results[result] = equal
        if len(self._unmasker) > _MOST_WORDS:  # before the bits need the room
            self._unmasker = self._new_unmasker()
        found, wanted = map(self._adders.summed, zip(*plain, strict=True))
        return super().mismatch(found, wanted, width)

    def _unmasked(self, value: Symbolic) -> Symbolic | None:
        plain = self._unmasker.plain(value)
        return plain and self._adders.summed([plain])[0]
