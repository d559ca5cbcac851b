"""The routines that run a mode's loops. Each body gets one, whatever strings it goes through."""

from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import nullcontext

from ...abi.signatures import Signature, local
from ...constructions.expressions import Expr, Operation, Remainder, pieces_in, reachable
from ...ir.builder import bytes_of
from ...ir.nodes import BYTE, Node, Op, Relation
from ...program.program import Operand, Program, Var
from ...program.workspace import Area, Held, InArea, Workspace, in_values
from .bodies import LoopBody
from .graph_writer import Givens, GraphWriter
from .numbers import remainder
from .primitive import inline_kernel
from .toolbox import Toolbox

_MOST_INLINED = 2  # copies of the rounds in one loop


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
        program, space, length, pieces = (
            writer.program,
            writer.space,
            chain.args[0],
            pieces_in(chain),
        )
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
        self._call(
            program, body, "blocks", contract, [], _BodyWriter(self, body).write, span, passed
        )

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
        number = self._numbers.setdefault(body, len(self._numbers) + 1)
        names = [f"state{at}" for at in range(len(body.variables))]
        names += [f"{'#' if each.bounds else ''}given{each.attr}" for each in body.arguments]
        names += ["out"] if body.writes else []
        keys = ["k"] if self.takes_keys(body) else []
        listed = *keys, "in", "#length", *own, *names
        signature: Signature = local(
            f"{name}{number}", contract, *listed, result="size_t" if own else "void"
        )
        passed = [
            *([program.keys] if keys else []),
            *(each for group in arguments for each in group),
        ]
        return self.tools.routines.call(program, signature, write, *passed)

    def takes_keys(self, body: LoopBody) -> bool:
        return self.tools.is_keyed and any(e.op is Operation.CIPHER for e in reachable(body.roots))

    def _write_feed(self, routine: Program, body: LoopBody) -> None:
        source, left, pending, count, *passed = routine.arguments[self.takes_keys(body) :]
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


class _BodyWriter:
    """Writes the routine of one body."""

    def __init__(self, loops: LoopRoutines, body: LoopBody) -> None:
        self.loops, self.tools, self.body, self.size = loops, loops.tools, body, body.block.size
        exprs = list(reachable(body.roots))
        ciphers = [each.attr for each in exprs if each.op is Operation.CIPHER]
        self.inlines = len(ciphers) <= (0 if body in loops.calling else _MOST_INLINED)
        self.inlines = self.inlines and all(inline_kernel(self.tools, attr) for attr in ciphers)
        forms = [each.attr for each in exprs if each.op is Operation.HORNER]
        is_straight = self.inlines and all(form.in_registers for form in forms)
        self.in_registers = self.tools.habits.in_registers and is_straight

    def write(self, routine: Program) -> None:
        self.program, body = routine, self.body
        self.source, self.left, *passed = routine.arguments[self.loops.takes_keys(body) :]
        self.out = [passed.pop()] if body.writes else []
        pairs = zip(passed, body.variables, strict=False)
        self.homes = [Area(at.node, each.size, is_scratch=True) for at, each in pairs]
        self.given = dict(zip(body.arguments, passed[len(self.homes) :], strict=True))
        cursors = [self.source, self.left, *self.out]
        if body not in self.loops.padding:
            with routine.when((self.left, Relation.NE, 0), *cursors):
                self._whole_blocks(cursors)
            return
        if not self.tools.habits.in_registers and (absorbed := body.absorbed):
            self._absorb(*absorbed)
            return
        with routine.while_((self.left, Relation.NE, 0), *cursors):
            with routine.when((self.left, Relation.LT, self.size), self.source, self.left):
                self._pad()
            self._whole_blocks(cursors)

    def _absorb(self, variable: Expr, total: Expr) -> None:
        """XOR each block into the variable where that lies, so a short one needs no zeros."""
        program, homes = self.program, dict(zip(self.body.variables, self.homes, strict=True))
        with program.while_((self.left, Relation.NE, 0), self.source, self.left):
            count, home = program.smaller(self.left, self.size), homes[variable].address
            self.tools.workspace(program).bytes.combine(Op.XOR, home, home, self.source, count)
            program.add(self.source, count)
            program.subtract(self.left, count)
            self._trip({total if e is variable else e: area.cells() for e, area in homes.items()})

    def _pad(self) -> None:
        program, space = self.program, self.tools.workspace(self.program)
        padded = Area(program.buffer("padded", self.size), self.size)
        space.store(padded.cells(), [0] * self.size)
        space.bytes.copy(padded.address, self.source, self.left)
        self.source.node, self.left.node = padded.address, program.node(self.size)

    def _whole_blocks(self, cursors: Sequence[Var]) -> None:
        """Run the blocks, of which there is at least one."""
        program, space = self.program, self.tools.workspace(self.program)
        carried = [self._words(space, home.cells()) for home in self.homes if self.in_registers]
        variables = [[Var(word) for word in words] for words in carried]
        changing = [*cursors, *(word for words in variables for word in words)]
        with program.repeat_while((self.left, Relation.GE, self.size), *changing):
            if self.in_registers:
                nexts = self._trip(self._with_block(map(_cells_of, variables)))
                for words, held in zip(variables, nexts, strict=True):
                    for word, value in zip(words, self._words(space, held), strict=True):
                        word.node = value
            else:
                self._trip(self._with_block(home.cells() for home in self.homes))
            for pointer in (self.source, *self.out):
                program.add(pointer, self.size)
            program.subtract(self.left, self.size)
        for home, words in zip(self.homes, variables, strict=False):
            space.store(home.cells(), _cells_of(words))

    def _words(self, space: Workspace, held: Held) -> list[Node]:
        refs = space.registers(held)
        return [space.word(t, refs[at : at + t.size]) for at, t in self.program.pieces(len(held))]

    def _with_block(self, carried: Iterable[Held]) -> dict[Expr, Held]:
        block = Area(self.source.node, self.size, is_aligned=False).cells()
        return {self.body.block: block, **dict(zip(self.body.variables, carried, strict=True))}

    def _trip(self, held: dict[Expr, Held]) -> list[Held]:
        """Write one trip, and give the next values. Those in memory are also put in their homes."""
        body = self.body
        for argument, value in self.given.items():
            held[argument] = Area(value.node, argument.size, is_stable=True).cells()
        numbers = {each: value.node for each, value in self.given.items() if each.bounds}
        strings = {expr: _constantly(cells) for expr, cells in held.items()}
        givens = Givens({}, numbers, strings)
        writer = GraphWriter(self.tools, self.loops, self.program, givens, body.roots, self.inlines)
        space = writer.space
        space.scratch += [] if self.in_registers else self.homes
        for expr in filter(held.__contains__, reachable(body.roots)):
            writer.evaluate(expr)  # so that its memory counts as taken
        if self.in_registers and body.block in space.live:
            space.live[body.block] = space.copied(held[body.block])
        if self.out:
            self._write_out(writer, held[body.block])
        for expr in body.nexts:
            writer.evaluate(expr)
        nexts = [space.live[expr] for expr in body.nexts]
        if not self.in_registers:
            self._bring_home(space, nexts)
        return nexts

    def _write_out(self, writer: GraphWriter, block: Held) -> None:
        space, places = writer.space, {cell: at for at, cell in enumerate(block)}
        for expr in self.body.writes:
            writer.evaluate(expr)
        for expr in () if self.in_registers else reachable(self.body.nexts):
            if expr.op is Operation.ENTER and expr.args[0] is self.body.block:
                writer.evaluate(expr)  # now, so that the block need not be copied aside
        values = [space.live[expr] for expr in self.body.writes]
        for expr in self.body.writes:
            writer.take(expr)
        space.pinned += values
        for name, held in space.live.items():  # out may equal in
            if not places.keys().isdisjoint(held):
                space.live[name] = space.copied(held)
        written = [cell for held in values for cell in held]
        if any(places.get(cell, at) != at for at, cell in enumerate(written)):
            written = space.copied(written)
        space.deliver(self.out[0].node, written)

    def _bring_home(self, space: Workspace, nexts: Sequence[Held]) -> None:
        """Store each next value, after moving any that lies in another's home."""
        space.scratch = [area for area in space.scratch if area not in self.homes]
        moved = []
        for home, held in zip(self.homes, nexts, strict=True):
            areas = {cell.area for cell in held if isinstance(cell, InArea)} - {home}
            moved.append(held if areas.isdisjoint(self.homes) else space.copied(held))
        for home, held in zip(self.homes, moved, strict=True):
            space.store(home.cells(), held)


def _cells_of(words: Sequence[Var]) -> Held:
    return in_values(bytes_of([word.node for word in words]))


def _constantly(held: Held) -> Callable[[GraphWriter], Held]:
    return lambda writer: held
