"""The routines that run a mode's loops. Each body gets one, whatever strings it goes through."""

from collections.abc import Callable, Collection, Sequence
from contextlib import nullcontext

from ...abi.signatures import Signature, local
from ...constructions.expressions import Expr, Remainder, pieces_in
from ...ir.nodes import BYTE, Node, Op, Relation
from ...program.program import Operand, Program
from .bodies import LoopBody
from .body_writer import BodyWriter, takes_keys
from .graph_writer import GraphWriter
from .numbers import remainder
from .toolbox import Toolbox


class LoopRoutines:
    """Calls the loops. A body's routine extends a short last block only if it is among `padding`.

    The bodies that are `calling` hold no copy of the rounds, even for speed.
    What is `passed` is the address of each carried value, then the arguments, and then any output.
    """

    def __init__(
        self, tools: Toolbox, padding: Collection[LoopBody], calling: Collection[LoopBody]
    ) -> None:
        self.tools, self.padding, self.calling = tools, padding, calling
        self._numbers: dict[LoopBody, int] = {}

    def run(self, writer: GraphWriter, body: LoopBody, chain: Expr, passed: Sequence[Node]) -> None:
        """Run the body on a chain. Several pieces go by a pending block, which may span them."""
        program, space = writer.program, writer.space
        length, pieces = chain.args[0], pieces_in(chain)
        may_skip = not length.least and space.habits.in_registers
        with writer.numbers.when(length) if may_skip else nullcontext():
            if len(pieces) > 1:
                pending, count = space.address(space.fresh(body.block.size)), program.node(0)
                for piece in pieces:
                    source, size = writer.span(piece)
                    if piece is pieces[0] and piece.args[1].most <= body.block.size:
                        space.bytes.copy(pending, source, count := size)
                    else:
                        count = self.feed(program, body, (source, size, pending, count), passed)
                self.call(program, body, (pending, count), passed)
            elif pieces:
                self.call(program, body, writer.span(pieces[0]), passed)

    def call(
        self, program: Program, body: LoopBody, span: Sequence[Operand], passed: Sequence[Operand]
    ) -> None:
        """Run the body on each block of a `span`, which is an address and a length."""
        contract = f"Runs a loop of the mode on blocks of {body.block.size} bytes."
        writer = BodyWriter(
            self.tools, self, body, pads=body in self.padding, may_inline=body not in self.calling
        )
        self._call(program, body, "blocks", contract, [], writer.write, span, passed)

    def feed(
        self, program: Program, body: LoopBody, span: Sequence[Operand], passed: Sequence[Operand]
    ) -> Node:
        """Add a span to the bytes that are pending, and give their new count.

        The `span` is followed by their address and their count. The last block stays pending,
        even if it is whole.
        """
        contract = "Runs that loop on the pending bytes and these, but for the last block."

        def write(routine: Program) -> None:
            self._write_feed(routine, body)

        return self._call(
            program, body, "feed", contract, ["pending", "#count"], write, span, passed
        )

    def _call(
        self,
        program: Program,
        body: LoopBody,
        name: str,
        contract: str,
        own: Sequence[str],
        write: Callable[[Program], None],
        *arguments: Sequence[Operand],
    ) -> Node:
        """Call one of a body's routines. Its `own` parameters follow those of the span."""
        number = self._numbers.setdefault(body, len(self._numbers) + 1)
        names = [f"state{at}" for at in range(len(body.variables))]
        names += [f"{'#' if each.bounds else ''}given{each.attr}" for each in body.arguments]
        names += ["out"] if body.writes else []
        keys = ["k"] if takes_keys(self.tools, body) else []
        listed = *keys, "in", "#length", *own, *names
        signature: Signature = local(
            f"{name}{number}", contract, *listed, result="size_t" if own else "void"
        )
        passed = [
            *([program.keys] if keys else []),
            *(each for group in arguments for each in group),
        ]
        return self.tools.routines.call(program, signature, write, *passed)

    def _write_feed(self, routine: Program, body: LoopBody) -> None:
        source, left, pending, count, *passed = routine.arguments[takes_keys(self.tools, body) :]
        space, size = self.tools.workspace(routine), body.block.size
        with routine.while_((left, Relation.NE, 0), source, left, count):
            with routine.when((count, Relation.EQ, size), count):
                self.call(routine, body, (pending, size), passed)
                count.node = routine.node(0)
            if space.habits.in_registers:
                with routine.when((count, Relation.EQ, 0), source, left):
                    last = remainder(routine, left.node, Remainder(size, keeps_last=True))
                    whole = routine.compute(Op.SUB, left, last)
                    self.call(routine, body, (source, whole), passed)
                    routine.add(source, whole)
                    left.node = last
                taken = routine.smaller(left, routine.compute(Op.SUB, size, count))
                space.bytes.copy(routine.compute(Op.ADD, pending, count), source, taken)
            else:  # a byte a trip is the shortest code
                taken = routine.var(1)
                routine.store(pending, count, routine.load(BYTE, source, 0))
            routine.advance(count, source, left, taken)
        routine.result = count
