"""Writes the code for a mode's expressions, each when it is first needed."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import nullcontext
from itertools import accumulate
from typing import NamedTuple, Protocol

from ...constructions.expressions import (
    MESSAGE,
    OUTPUT,
    Expr,
    Operation,
    buffers_of,
    pieces_in,
    reachable,
)
from ...fields.doubling import doubled
from ...ir.builder import bytes_of, words_of
from ...ir.nodes import Node, Op
from ...program.program import Program, Var
from ...program.workspace import Area, Held, in_values, start_of
from . import primitive
from .bodies import LoopBody
from .numbers import NumberWriter
from .sums import wrapping_sum
from .toolbox import Toolbox

_STRUCTURE = (Operation.CHAIN, Operation.PIECE, Operation.SKIP, Operation.LIST)
_COSTLY = (Operation.CIPHER, Operation.REPEAT, Operation.HORNER)
_BITWISE_OPS = {Operation.XOR: Op.XOR, Operation.AND: Op.AND, Operation.OR: Op.OR}


class Givens(NamedTuple):
    """What a function has before it computes anything."""

    buffers: Mapping[str, Node]  # their addresses, by name
    numbers: Mapping[Expr, Node]
    strings: Mapping[Expr, Callable[["GraphWriter"], Held]]
    places: Mapping[Expr, Node] = {}  # the addresses of SKIPs


class LoopCaller(Protocol):
    def run(
        self, writer: "GraphWriter", body: LoopBody, chain: Expr, passed: Sequence[Node]
    ) -> None: ...


class GraphWriter:
    """Computes the `roots`, each of which must then be taken once, by `take` or `write`.

    A string is dropped after its last use, so that its memory serves again. If it `inlines`, it
    copies the primitive's rounds in place of calling them.
    """

    def __init__(
        self,
        tools: Toolbox,
        loops: LoopCaller,
        program: Program,
        givens: Givens,
        roots: Sequence[Expr],
        inlines: bool = False,
    ) -> None:
        self.tools, self.loops, self.givens, self.inlines = tools, loops, givens, inlines
        self.program, self.space = program, tools.workspace(program)
        self.numbers = NumberWriter(program, givens.numbers)
        self._done: set[Expr] = set()
        self._all = list(reachable(roots, self._needs))
        self._uses = Counter([*roots, *(arg for expr in self._all for arg in self._needs(expr))])
        self._operands: dict[Expr, Held] = {}  # of the operation in hand
        self._writes = 0

    def take(self, root: Expr) -> Held:
        """A root's value. It stays where it is until the next one is taken."""
        self.evaluate(root)
        self.space.pinned.clear()
        return self._use(root)

    def evaluate(self, root: Expr) -> None:
        for expr in reachable([root], self._needs_first):
            if expr not in self._done:
                self._compute(expr)

    def write(self, effect: Expr) -> None:
        """Make the next write. First read what it may overwrite, since out may equal in."""
        length = effect.args[0].args[0]
        may_skip = (
            effect.op is Operation.WRITE and not length.least and self.space.habits.in_registers
        )
        if may_skip:  # first, so that a read that only one side of a choice needs is made there
            self._evaluate_shared(effect)
        for expr in self._all:
            if expr is not effect and _reads_message_before(expr, self._writes):
                self.evaluate(expr)
        self._writes += 1
        if may_skip:
            self._evaluate_shared(effect)
        with self.numbers.when(length) if may_skip else nullcontext():
            self.take(effect)

    def address(self, place: Expr) -> Node:
        """Where an INPUT, a SKIP or an operand of the operation in hand lies."""
        if place in self.givens.places:
            return self.givens.places[place]
        if place.op is Operation.INPUT:
            return self.givens.buffers[place.attr]
        if place.op is Operation.SKIP:
            start = self.address(place.args[0])
            return self.program.compute(Op.ADD, start, self.numbers.size(place.args[1]))
        self._operands[place] = self.space.gathered(self._operands[place], aligned=False)
        return self.space.address(self._operands[place])

    def span(self, piece: Expr) -> tuple[Node, Node]:
        return self.address(piece.args[0]), self.numbers.size(piece.args[1])

    def put(self, start: Node, chain: Expr, room: Held | None = None) -> None:
        """Copy the pieces of a chain to the output, or to some `room` of our own that is there."""
        program, space = self.program, self.space
        offset: Node = program.node(0)
        for piece in pieces_in(chain):
            place, count = piece.args
            address = program.compute(Op.ADD, start, offset)
            if not count.is_constant or not place.size:
                copy = space.bytes.copy if room else space.deliver_bytes
                copy(address, *self.span(piece))
            elif not room:
                space.deliver(address, self._operands[place][: count.value])
            else:
                target = room if address is start else Area(address, count.value, False).cells()
                space.store(target[: count.value], self._operands[place][: count.value])
            offset = program.compute(Op.ADD, offset, self.numbers.size(count))

    def _needs(self, expr: Expr) -> list[Expr]:
        """The strings that an operation reads, once for each time."""
        return [] if expr in self.givens.strings else list(self._strings_in(expr.args))

    def _strings_in(self, exprs: Sequence[Expr]) -> Iterator[Expr]:
        for expr in exprs:
            if expr.op in _STRUCTURE:
                yield from self._strings_in(expr.args)
            elif not expr.bounds and expr.op is not Operation.INPUT:
                yield expr

    def _needs_first(self, expr: Expr) -> list[Expr]:
        """What must be made before an operation. A choice makes its sides itself, in regions."""
        is_lazy = expr.op is Operation.CHOOSE
        return [] if is_lazy else self._still_needs(expr)

    def _still_needs(self, expr: Expr) -> list[Expr]:
        return [] if expr in self._done else self._needs(expr)

    def _use(self, expr: Expr) -> Held:
        """Pin a string for the operation in hand. After its last use it is no longer live."""
        self._uses[expr] -= 1
        held = self.space.live[expr] if self._uses[expr] else self.space.live.pop(expr)
        self.space.pinned.append(held)
        return held

    def _compute(self, expr: Expr) -> None:
        space = self.space
        space.pinned.clear()
        if expr in self.givens.strings:
            result = self.givens.strings[expr](self)
        elif expr.op is Operation.CHOOSE:
            result = self._choose(expr)
        else:
            self._operands = {each: self._use(each) for each in self._needs(expr)}
            result = self._operation(expr)
        self._done.add(expr)
        space.live[expr] = result

    def _operation(self, expr: Expr) -> Held:
        space, attr = self.space, expr.attr
        args = [self._operands[arg] for arg in expr.args if arg in self._operands]
        match expr.op:
            case Operation.CONSTANT:
                return list(expr.value)
            case Operation.XOR | Operation.AND | Operation.OR:
                return space.bitwise(_BITWISE_OPS[expr.op], *args)
            case Operation.JOIN:
                return [cell for part in args for cell in part]
            case Operation.CUT:
                return args[0][attr : attr + expr.size]
            case Operation.RESULT:
                sizes = (each.size for each in expr.args[0].attr[1].variables)
                return args[0][list(accumulate(sizes, initial=0))[attr] :][: expr.size]
            case Operation.SUM:
                return wrapping_sum(space, args[0], args[1], attr)
            case Operation.DIGITS:
                digits = [*in_values(self.numbers.digits(expr.args[0])), *[0] * expr.size]
                return digits[: expr.size][:: 1 if attr == "little" else -1]
            case Operation.READ:
                return self._read(expr)
            case Operation.CIPHER:
                if kernel := self.inlines and primitive.inline_kernel(self.tools, attr):
                    return primitive.run_inline(self.tools, space, kernel, *args)
                return primitive.run_by_call(self.tools, space, attr, *args)
            case Operation.WORDS:
                words = words_of(
                    self.program.builder, attr.word, space.registers(*args), attr.order
                )
                return in_values(bytes_of(self.program.inline(attr.forward, words), attr.order))
            case Operation.FIELD_DOUBLE:
                return doubled(space, attr, *args)
            case Operation.ENTER | Operation.LEAVE | Operation.PREPARE | Operation.HORNER:
                return list(getattr(attr, expr.op)(space, *args))
            case Operation.REPEAT:
                return self._repeat(expr)
        self._output(expr)
        return []

    def _read(self, read: Expr) -> Held:
        """Copy a chain into zeroed room. A whole nonce stays where it is, as nothing writes it."""
        (chain,), size = read.args, read.size
        length, first = chain.args[0], pieces_in(chain)[0]
        if length.is_constant and len(pieces_in(chain)) == 1 and buffers_of(chain) == {"nonce"}:
            return Area(self.address(first.args[0]), size, is_aligned=False).cells()
        space, word, lead = self.space, self.space.habits.word_bytes, self._lead_in(read)
        end = lead + size + -(lead + size) % word
        room, filled = space.fresh(max(end, lead + length.most)), lead + length.least
        zeroed = room[filled - filled % word : end] if length.least < size else []
        space.store(zeroed, [0] * len(zeroed))
        self.put(space.address(room[lead:]), chain, room[lead:])
        return room[lead:][:size]

    def _lead_in(self, part: Expr) -> int:
        """How many bytes come before it in a JOIN. With room for those, it need not move again."""
        joins = (each.args for each in self._all if each.op is Operation.JOIN and part in each.args)
        parts = next(joins, (part,))
        return sum(each.size for each in parts[: parts.index(part)])

    def _repeat(self, repeat: Expr) -> Held:
        (chain, position, inits, arguments), space = repeat.args, self.space
        body: LoopBody = repeat.attr[1]
        state = [space.writable(self._operands[init]) for init in inits.args]
        passed = [space.address(held) for held in state]
        for argument in arguments.args:
            if argument.bounds:
                passed.append(self.numbers.size(argument))
            else:
                passed.append(space.address(space.gathered(self._operands[argument])))
        if body.writes:
            passed.append(self._out_at(position))
        self.loops.run(self, body, chain, passed)
        return [cell for held in state for cell in held]

    def _out_at(self, position: Expr) -> Node:
        return self.program.compute(
            Op.ADD, self.givens.buffers[OUTPUT], self.numbers.size(position)
        )

    def _output(self, write: Expr) -> None:
        chain, position, *start = write.args
        if write.op is Operation.WRITE:
            self.put(self._out_at(position), chain)
            return
        for piece in pieces_in(chain):
            message = self._out_at(position), *self.span(piece)
            first = primitive.start_in_memory(self.space, self._operands[start[0]], write.attr)
            primitive.xor_keystream(self.tools, self.space, write, message, first)

    def _choose(self, choice: Expr) -> Held:
        """Make a cheap side in any case, and replace it if the other is chosen."""
        (test, chosen, other), space, holds = choice.args, self.space, True
        if self._is_costly(other) and not self._is_costly(chosen):
            chosen, other, holds = other, chosen, False
        if self._is_costly(other):
            self._evaluate_shared(other)
            self._evaluate_shared(chosen)
            target = space.live[choice] = space.fresh(choice.size)
            with self.numbers.when(test, holds=False):
                space.store(target, self.take(other))
        else:
            self.evaluate(other)
            if chosen in self.givens.strings and (
                either := self._either(test, chosen, other, holds)
            ):
                return either
            uses_inside = self._evaluate_shared(chosen)
            if self._uses[other] == uses_inside[other] + 1:  # so no code that follows relies on it
                self._put_in_one_run(other)
            target = self._replaceable(choice, other, uses_inside)
        with self.numbers.when(test, holds=holds):
            space.store(target, self.take(chosen))
        return target

    def _either(self, test: Expr, chosen: Expr, other: Expr, holds: bool) -> Held | None:
        """Choose between two addresses, if both strings lie where nothing will overwrite them."""
        for each in (other, chosen):
            self.evaluate(each)
            start = start_of(self.space.live[each])
            if not (start and start.area.is_stable and start.area.is_aligned):
                return None
        first, second = (self.space.address(self._use(each)) for each in (chosen, other))
        address = Var(second)
        with self.numbers.when(test, address, holds=holds):
            address.node = first
        return Area(address.node, chosen.size, is_stable=True).cells()

    def _put_in_one_run(self, expr: Expr) -> None:
        """If a string lies partly in memory that it may fill, store the rest there."""
        space, held = self.space, self.space.live[expr]
        space.pinned.clear()
        if target := space.reusable(held):
            space.store(target, held)
            space.live[expr] = target

    def _replaceable(self, choice: Expr, default: Expr, uses_inside: Counter[Expr]) -> Held:
        """Memory that holds `default`, and that nothing needs once the other side is made."""
        space, held = self.space, self.take(default)
        start = start_of(held)
        lasting = [
            h
            for e, h in space.live.items()
            if not (isinstance(e, Expr) and e in self._done) or self._uses[e] > uses_inside[e]
        ]
        if start and start.area.is_scratch and all(set(held).isdisjoint(each) for each in lasting):
            return held
        space.live[choice] = space.fresh(len(held))
        space.store(space.live[choice], held)
        return space.live[choice]

    def _own_part(self, root: Expr) -> tuple[list[Expr], Counter[Expr]]:
        """What is still to be made for one use of `root` alone, and how often that uses what."""
        own, uses = [], Counter([root])
        for expr in reversed(list(reachable([root], self._still_needs))):
            if expr not in self._done and uses[expr] == self._uses[expr]:
                own.append(expr)
                uses.update(self._needs(expr))
        return own, uses

    def _evaluate_shared(self, root: Expr) -> Counter[Expr]:
        """Make what `root` has in common with other code, before a region that makes the rest."""
        own, uses = self._own_part(root)
        for expr in uses:
            if expr not in own:
                self.evaluate(expr)
        return self._own_part(root)[1]

    def _is_costly(self, root: Expr) -> bool:
        own, _ = self._own_part(root)
        return any(each.op in _COSTLY and each not in self.givens.strings for each in own)


def _reads_message_before(expr: Expr, writes: int) -> bool:
    """Whether the description read the message here when it had made at most so many writes."""
    if expr.op not in (Operation.READ, Operation.REPEAT) or MESSAGE not in buffers_of(expr.args[0]):
        return False
    after = expr.attr if expr.op is Operation.READ else expr.attr[0].after
    return bool(after <= writes)
