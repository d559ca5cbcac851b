"""The body of a loop, closed so that a routine can run it."""

from typing import NamedTuple

from ...constructions.expressions import Expr, Operation, reachable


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

    @property
    def absorbed(self) -> tuple[Expr, Expr] | None:
        """A variable and its XOR with the block, if nothing else needs either of those."""

        def users(value: Expr) -> list[Expr]:
            ends = [value] if value in self.roots else []
            return ends + [each for each in reachable(self.roots) if value in each.args]

        uses = users(self.block)
        if self.writes or [each.op for each in uses] != [Operation.XOR]:
            return None
        return next(((each, uses[0]) for each in self.variables if users(each) == uses), None)
