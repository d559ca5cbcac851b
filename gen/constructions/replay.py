"""Runs a traced graph on known bytes, to show that it does what its description does."""

from collections import ChainMap
from collections.abc import MutableMapping, Sequence

from .computing import Computing
from .expressions import Expr, LoopParts, ModeGraph, Operation, reachable

KnownValues = MutableMapping[Expr, Expr]


class GraphReplay(Computing):
    reads_in_order = False

    def result_of(self, graph: ModeGraph) -> bytes:
        done: KnownValues = {}
        *_, result = self._evaluate(graph.roots, done, {})
        return bytes(result.value)

    def _evaluate(
        self, roots: Sequence[Expr], done: KnownValues, variables: dict[int | None, Expr]
    ) -> list[Expr]:
        def operands(expr: Expr) -> Sequence[Expr]:
            """Those that come first. A loop runs its body itself."""
            return () if expr in done else expr.args[: 3 if expr.op is Operation.LOOP else None]

        for expr in reachable(roots, operands):
            if expr not in done:
                args = [done[arg] for arg in operands(expr)]
                done[expr] = self._step(expr, args, done, variables)
        return [done[root] for root in roots]

    def _step(
        self, expr: Expr, args: list[Expr], done: KnownValues, variables: dict[int | None, Expr]
    ) -> Expr:
        step = Expr(expr.op, args, expr.attr, expr.size, expr.bounds)
        match expr.op:
            case Operation.VARIABLE:
                return variables[expr.attr]
            case Operation.RESULT:
                return args[0].args[int(expr.attr)]
            case Operation.LOOP:
                return Expr(Operation.LIST, self._carried(expr, args[0], args[2].args, done))
            case Operation.WRITE | Operation.WRITE_XORED:
                self.write(step)
            case op if op is not Operation.LIST and not expr.is_constant:
                return self.made(step)
        return step

    def _carried(
        self, loop: Expr, chain: Expr, state: Sequence[Expr], done: KnownValues
    ) -> Sequence[Expr]:
        parts = LoopParts.of(loop)
        for block in self.loop(chain, loop.attr):
            variables: dict[int | None, Expr] = {None: block}
            variables.update(enumerate(state))
            ends = self._evaluate([*parts.nexts, *parts.writes], ChainMap({}, done), variables)
            state = ends[: len(state)]
            self.output += b"".join(each.value for each in ends[len(state) :])
        return state
