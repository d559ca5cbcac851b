"""The body of a loop, closed so that a routine can run it."""

from typing import NamedTuple

from ...constructions.expressions import Expr


class LoopBody(NamedTuple):
    """One trip of a loop. Loops with equal bodies share a routine."""

    block: Expr
    variables: tuple[Expr, ...]
    arguments: tuple[Expr, ...]  # what it needs from outside, and does not change
    nexts: tuple[Expr, ...]
    writes: tuple[Expr, ...]

    @property
    def roots(self) -> list[Expr]:
        return [*self.writes, *self.nexts]
