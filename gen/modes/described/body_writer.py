"""Writes the routine that runs one loop's body on each block of a buffer."""

from collections.abc import Callable, Iterable, Sequence

from ...constructions.expressions import Expr, Operation, reachable
from ...ir.builder import bytes_of
from ...ir.nodes import Node, Op, Relation
from ...program.program import Program, Var
from ...program.workspace import Area, Held, InArea, Workspace, in_values
from .bodies import LoopBody
from .graph_writer import Givens, GraphWriter, LoopCaller
from .primitive import inline_kernel
from .toolbox import Toolbox

_MOST_INLINED = 2  # copies of the rounds in one loop


def takes_keys(tools: Toolbox, body: LoopBody) -> bool:
    """Whether the body's routines have the key structure as their first argument."""
    return tools.is_keyed and any(e.op is Operation.CIPHER for e in reachable(body.roots))


class BodyWriter:
    """The caller keeps each carried value in memory, its home, and passes that address.

    If a trip makes no call, the values stay `in_registers` from the first trip to the last.
    Otherwise each trip finds them in their homes, and leaves the next ones there.
    """

    def __init__(
        self, tools: Toolbox, loops: LoopCaller, body: LoopBody, *, pads: bool, may_inline: bool
    ) -> None:
        self.tools, self.loops, self.body, self.size = tools, loops, body, body.block.size
        self.pads = pads  # a short last block is extended with zeros
        exprs = list(reachable(body.roots))
        ciphers = [each.attr for each in exprs if each.op is Operation.CIPHER]
        self.inlines = len(ciphers) <= (_MOST_INLINED if may_inline else 0)
        self.inlines = self.inlines and all(inline_kernel(self.tools, attr) for attr in ciphers)
        forms = [each.attr for each in exprs if each.op is Operation.HORNER]
        is_straight = self.inlines and all(form.in_registers for form in forms)
        self.in_registers = self.tools.habits.in_registers and is_straight

    def write(self, routine: Program) -> None:
        self.program, body = routine, self.body
        self.source, self.left, *passed = routine.arguments[takes_keys(self.tools, body) :]
        self.out = [passed.pop()] if body.writes else []
        pairs = zip(passed, body.variables, strict=False)
        self.homes = [Area(at.node, each.size, is_scratch=True) for at, each in pairs]
        self.given = dict(zip(body.arguments, passed[len(self.homes) :], strict=True))
        cursors = [self.source, self.left, *self.out]
        if not self.pads:
            with routine.when((self.left, Relation.NE, 0), *cursors):
                self._whole_blocks(cursors)
            return
        if not self.tools.habits.in_registers and (absorbed := body.absorbed):
            self._absorb(*absorbed)
            return
        if routine.setting.parts > 1:
            self._each_block_padded(cursors)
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

    def _each_block_padded(self, cursors: Sequence[Var]) -> None:
        """Copy every block, as no pointer may lead now to plain bytes and now to shares."""
        program, space = self.program, self.tools.workspace(self.program)
        source, padded = self.source, Area(program.buffer("padded", self.size), self.size)
        self.source, self.in_registers = Var(padded.address), False
        with program.while_((self.left, Relation.NE, 0), *cursors):
            count = program.smaller(self.left, self.size)
            with program.when((count, Relation.NE, self.size)):
                space.store(padded.cells(), [0] * self.size)
            space.bytes.copy(padded.address, source, count)
            self._trip(self._with_block(home.cells() for home in self.homes))
            for pointer in (source, *self.out):
                program.add(pointer, count)
            program.subtract(self.left, count)

    def _pad(self) -> None:
        """Go on with a copy of the short last block, as if a whole one were left."""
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
        """Store a trip's output. It may replace the block, so first move all that lies there."""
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
        for name, held in space.live.items():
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
