"""The functions of a MAC or a hash that take a message in pieces.

They come from the description of the whole: `init` is all before its loop over the message,
`update` is the loop, and `final` is all after it.
"""

from collections.abc import Callable, Sequence
from itertools import accumulate

from ...abi.module import FAULT_MARK
from ...abi.signatures import Role
from ...constructions.expressions import MESSAGE, Expr, Operation, pieces_in, reachable
from ...errors import InputError
from ...ir.builder import bytes_of
from ...ir.nodes import U64, Node, Op, Relation, Type
from ...program.program import Program, Var
from ...program.workspace import Area, Held
from .bodies import LoopBody
from .functions import admitted, arguments_of, bound_lengths, finish
from .graph_writer import Givens, GraphWriter
from .plan import ModePlan

_COUNT = Type(16)


class InPieces:
    """A state has the count of pending bytes, and the byte that the ABI keeps for faults.

    Then come the loop's carried values, the pending bytes, and the length so far if it is needed.
    """

    def __init__(self, plan: ModePlan) -> None:
        self.plan, self.result = plan, plan.graphs["final"].result
        self.loop, self.rest, self.tail = self._find_loop()
        self.body: LoopBody = self.loop.attr[1]
        after = list(reachable([self.result], self._operands_after_loop))
        self.total = next((each for each in after if _is_of_message(each, Operation.LENGTH)), None)
        before = reachable(self.loop.args[2:])
        if any(_is_of_message(each, Operation.INPUT) for each in after) or any(
            _is_of_message(each, each.op) for each in before
        ):
            raise self._refusal()
        alignment = plan.tools.habits.alignment
        sizes = [FAULT_MARK + 1, *(each.size for each in self.body.variables), self.body.block.size]
        sizes += [U64.size] if self.total else []
        *self.offsets, self.size = accumulate((s + -s % alignment for s in sizes), initial=0)
        self.pending = self.offsets[1 + len(self.body.variables)]

    def init(self, program: Program) -> None:
        state, inits = self._state(program, Role.NEW_STATE), self.loop.args[2].args
        self.plan.tools.workspace(program).bytes.zero(state.address, self.size)
        with admitted(self.plan, program):
            writer = self._writer(program, inits)
            for init, home in zip(inits, self._carried(state), strict=True):
                held = writer.take(init)
                if any(held):
                    writer.space.store(home, held)

    def update(self, program: Program) -> None:
        given, state = arguments_of(program), self._state(program, Role.STATE)
        loops, body, arguments = self.plan.loops, self.body, self.loop.args[3].args
        with admitted(self.plan, program):
            writer = self._writer(program, arguments)
            passed = [writer.space.address(home) for home in self._carried(state)]
            passed += [self._argument(writer, each) for each in arguments]
            pending = program.compute(Op.ADD, state.address, self.pending)
            span = given[Role.IN], given[Role.LENGTH], pending, self._count(program, state)
            count = Var(loops.feed(program, body, span, passed))
            if not self.rest.attr.keeps_last:
                with program.when((count, Relation.EQ, body.block.size), count):
                    loops.call(program, body, (pending, count), passed)
                    count.node = program.node(0)
            program.store(state.address, 0, program.resize(count, _COUNT), self._is_native)
            if self.total:
                added = writer.numbers.converted(given[Role.LENGTH], U64)
                total = program.compute(Op.ADD, self._total(program, state), added)
                program.write(state.address, bytes_of([total]), self._is_native, self.offsets[-1])

    def final(self, program: Program) -> None:
        state = self._state(program, Role.LAST_STATE)
        carried: Held = [cell for home in self._carried(state) for cell in home]
        with admitted(self.plan, program):
            numbers = {self.rest: self._count(program, state)}
            numbers |= {self.total: self._total(program, state)} if self.total else {}
            places = {self.tail: program.compute(Op.ADD, state.address, self.pending)}
            strings: dict[Expr, Callable[[GraphWriter], Held]] = {self.loop: lambda writer: carried}
            writer = self._writer(program, [self.result], Givens({}, numbers, strings, places))
            finish(self.plan, writer, self.result)

    @property
    def _is_native(self) -> bool:
        return self.plan.tools.habits.is_native

    def _writer(
        self, program: Program, roots: Sequence[Expr], known: Givens | None = None
    ) -> GraphWriter:
        strings = [root for root in roots if not root.bounds]
        lengths = bound_lengths(self.plan, program)
        known = known or Givens({}, self.plan.numbers(roots, lengths), {})
        return self.plan.writer(program, strings, {}, lengths, known)

    def _argument(self, writer: GraphWriter, argument: Expr) -> Node:
        if argument.bounds:
            return writer.numbers.size(argument)
        held = writer.space.live["argument", argument] = writer.space.gathered(
            writer.take(argument)
        )
        return writer.space.address(held)

    def _state(self, program: Program, role: Role) -> Area:
        return Area(arguments_of(program)[role], self.size)

    def _carried(self, state: Area) -> list[Held]:
        pairs = zip(self.offsets[1:], self.body.variables, strict=False)
        return [state.cells(offset, variable.size) for offset, variable in pairs]

    def _count(self, program: Program, state: Area) -> Node:
        count = program.load(_COUNT, state.address, 0, self._is_native, public=True)
        return program.resize(count, program.setting.size)

    def _total(self, program: Program, state: Area) -> Node:
        place = program.compute(Op.ADD, state.address, self.offsets[-1])
        return program.builder.shuffle(
            U64, program.read(place, U64.size, self._is_native, public=True)
        )

    def _find_loop(self) -> tuple[Expr, Expr, Expr]:
        """The loop over the message's first blocks, how many bytes it leaves, and where."""
        exprs = list(reachable([self.result]))
        for loop in (each for each in exprs if each.op is Operation.REPEAT):
            pieces, (walk, _) = pieces_in(loop.args[0]), loop.attr
            place, count = pieces[0].args
            if len(pieces) == 1 and _is_of_message(place, Operation.INPUT) and not walk.pads:
                tails = (e for e in exprs if e.op is Operation.SKIP and e.args == (place, count))
                if _is_of_whole_blocks(count, walk.block):
                    return loop, count.args[1], next(tails, count)
        raise self._refusal()

    def _operands_after_loop(self, expr: Expr) -> Sequence[Expr]:
        return () if expr in (self.loop, self.rest, self.tail) else expr.args

    def _refusal(self) -> InputError:
        construction = self.plan.construction
        return InputError(
            f"{construction.place_of(construction.kind)}: this cannot take a message in pieces; "
            "go through packet.input in one loop over blocks(), with only whole blocks before it, "
            "and use its length only after that loop; or else pass in_pieces=False"
        )


def _is_of_whole_blocks(count: Expr, block: int) -> bool:
    """Whether it is the message's length, less what whole_blocks() or last_block() cuts off."""
    if count.op is not Operation.MINUS:
        return False
    length, rest = count.args
    is_rest = rest.op is Operation.REST and rest.args == (length,) and rest.attr.block == block
    return is_rest and _is_of_message(length, Operation.LENGTH)


def _is_of_message(expr: Expr, op: Operation) -> bool:
    """Whether it is the message, or its length, as `op` says."""
    return expr.op is op and op in (Operation.INPUT, Operation.LENGTH) and expr.attr == MESSAGE
