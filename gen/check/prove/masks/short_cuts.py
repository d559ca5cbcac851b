"""Orders terms when some can be had from operands that lie further back than their own."""

from collections.abc import Callable, Container, Iterable, Sequence
from typing import Protocol, TypeVar

from ....symbolic.terms import Symbolic, WordTerm


class ShortCut(Protocol):
    @property
    def operands(self) -> Sequence[Symbolic]:
        """All are older than its term."""


Found = TypeVar("Found", bound=ShortCut)


def with_short_cuts(
    roots: Iterable[Symbolic], done: Container[Symbolic], find: Callable[[WordTerm], Found | None]
) -> list[tuple[WordTerm, Found | None]]:
    """The terms that the roots need, oldest first, without those that a short cut passes by."""
    found: dict[WordTerm, Found | None] = {}
    for term in (waiting := list(roots)):
        if not (isinstance(term, int) or term in found or term in done):
            found[term] = short_cut = find(term)
            waiting += short_cut.operands if short_cut else term.args
    return sorted(found.items(), key=lambda each: each[0].serial)
