"""One routine for `seal` and `open`, if they differ only in when they apply a keystream."""

from contextlib import AbstractContextManager
from functools import partial
from typing import NamedTuple

from ...abi.signatures import Parameter, Role, Signature, local
from ...constructions.expressions import (
    MESSAGE,
    OUTPUT,
    Expr,
    Operation,
    buffers_under,
    reachable,
)
from ...ir.nodes import Relation
from ...program.program import Program, Var
from . import primitive
from .folding import ExprMaker
from .functions import admitted, arguments_of, check_tag, give_tag, whole_message_writer
from .plan import ModePlan

_TEXT = "text"  # the buffer that the tag covers


class BothWays(NamedTuple):
    plan: ModePlan
    keystream: Expr  # the write
    tag: Expr
    seals_first: bool  # seal applies the keystream before it makes the tag, and open after

    def call(self, program: Program, opens: bool) -> None:
        """Write `seal` or `open`."""
        signature = _routine_for(program.signature)
        arguments = *program.arguments, program.var(int(opens))
        routines = self.plan.tools.routines
        program.result.node = routines.call(program, signature, self._write, *arguments)

    def _write(self, routine: Program) -> None:
        plan, given, opens = self.plan, arguments_of(routine), routine.arguments[-1]
        start, counting = self.keystream.args[2], self.keystream.attr
        message = given[Role.OUT], given[Role.IN], given[Role.LENGTH]

        def when(is_opening: bool, *changing: Var) -> AbstractContextManager[None]:
            return routine.when((opens, Relation.NE if is_opening else Relation.EQ, 0), *changing)

        with admitted(plan, routine):
            text = Var(given[Role.IN])
            writer = whole_message_writer(plan, routine, [start, self.tag])
            space = writer.space
            held = primitive.start_in_memory(space, writer.take(start), counting)
            space.live["start"] = held
            apply = partial(
                primitive.xor_keystream, plan.tools, space, self.keystream, message, held
            )
            with when(not self.seals_first, text):
                apply()
                text.node = given[Role.OUT]
            writer.givens = writer.givens._replace(
                buffers={**writer.givens.buffers, _TEXT: text.node}
            )
            tag = space.gathered(writer.take(self.tag)[: plan.bounds["tag"][1]], aligned=False)
            with when(self.seals_first):
                apply()
            with when(False):
                give_tag(plan, space, tag, given[Role.NEW_TAG])
            with when(True, routine.result):
                check_tag(plan, space, tag, given[Role.NEW_TAG])


def both_ways(plan: ModePlan) -> BothWays | None:
    sealing, opening = plan.graphs["seal"], plan.graphs["open"]
    write = sealing.only_keystream
    if not write or write is not opening.only_keystream:
        return None
    sealed, opened, in_start = (
        buffers_under([each]) & {MESSAGE, OUTPUT}
        for each in (sealing.result, opening.result, write.args[2])
    )
    tag, other = (_over_either_buffer(plan.maker, each.result) for each in (sealing, opening))
    if in_start or len(sealed) != 1 or opened != {MESSAGE, OUTPUT} - sealed or tag is not other:
        return None
    return BothWays(plan, write, tag, seals_first=OUTPUT in sealed)


def _over_either_buffer(maker: ExprMaker, root: Expr) -> Expr:
    """The same value, of a buffer that may be the input or the output, and in no order."""
    images: dict[Expr, Expr] = {}
    for expr in reachable([root]):
        attr = expr.attr
        if expr.op is Operation.INPUT and attr in (MESSAGE, OUTPUT):
            attr = _TEXT
        elif expr.op is Operation.READ:
            attr = None
        elif expr.op is Operation.REPEAT:
            attr = attr[0]._replace(after=None), attr[1]
        args = [images[arg] for arg in expr.args]
        images[expr] = maker.shared(Expr(expr.op, args, attr, expr.size, expr.bounds))
    return images[root]


def _routine_for(caller: Signature) -> Signature:
    """It has the parameters of `seal`, with their roles, and then a flag."""
    plain = local(
        "seal_or_open",
        "Seals, or opens if the last argument is not zero.",
        *(each.name if each.is_pointer else f"#{each.name}" for each in caller.parameters),
        result=caller.result,
    )
    roles = [Role.NEW_TAG if role is Role.TAG else role for role in caller.roles]
    listed = [each._replace(role=role) for each, role in zip(plain.parameters, roles, strict=True)]
    return plain._replace(parameters=(*listed, Parameter("opens", "size_t ")))
