"""Moves a misaligned run of words through the stack, on a core that must align its accesses.

Spelled byte by byte, each word takes up to ten instructions. A loop that copies the bytes to or
from an aligned buffer is much shorter, and an aligned run passes it by.
"""

import itertools
from collections.abc import Callable, Iterator, Sequence

from ...ir.builder import Builder
from ...ir.nodes import (
    U32,
    Access,
    Buffer,
    Condition,
    Function,
    Node,
    Op,
    Relation,
    Statement,
    is_pure,
    nodes,
    regions,
)
from ...ir.rewriter import Rewriter

_FEWEST_BYTES = 8  # the loop is about as long as the accesses to six
_LOOP_OPERATIONS = 16  # with its test and its addresses
_BYTE = Access(1)


def stage_accesses(function: Function, builder: Builder) -> Function:
    """Stage the runs of a function in which addresses and words have all become 32 bits wide."""
    return _staged(function, builder, lambda run: _length(run) >= _FEWEST_BYTES)


def stage_long_runs(function: Function, builder: Builder) -> Function:
    """Stage only what would take more operations if it were split into bytes."""
    picked = {arg for node in nodes(function.body) if _regroups_bytes(node) for arg in node.args}

    def pays(run: list[Node]) -> bool:
        return sum(_spared(access) for access in run if access not in picked) > _LOOP_OPERATIONS

    return _staged(function, builder, pays)


def _staged(function: Function, builder: Builder, pays: Callable[[list[Node]], bool]) -> Function:
    bodies = [function.body, *(region.body for region in regions(function.body))]
    runs = [run for body in bodies for run in _runs(body) if pays(run)]
    return _Stager(builder, runs).run(function) if runs else function


def _spared(access: Node) -> int:
    """The operations that a whole access saves, against one for each byte."""
    words = -(-access.access.size // U32.size)
    further_bytes = access.access.size - words
    if access.op is Op.LOAD:
        return 3 * further_bytes  # a load, a shift and an OR
    return 0 if _regroups_bytes(access.args[2]) else 2 * further_bytes


def _regroups_bytes(node: Node) -> bool:
    """Whether it makes words from parts of others. Accesses to single bytes do that for nothing."""
    if node.op is not Op.SHUFFLE:
        return False
    words = (node.picks[at : at + U32.size] for at in range(0, node.type.size, U32.size))
    sources = ({(pick[0], pick[1] // U32.size) for pick in word if pick} for word in words)
    return node.type.size < U32.size or any(len(each) > 1 for each in sources)


def _runs(body: Sequence[Statement]) -> Iterator[list[Node]]:
    """The accesses that cover a stretch of memory, with no other access or effect among them."""
    for kind, group in itertools.groupby(itertools.filterfalse(is_pure, body), _kind):
        run = [each for each in group if isinstance(each, Node)]
        if kind:
            offsets, size = sorted(each.args[1].value for each in run), run[0].access.size
            if offsets == list(range(offsets[0], offsets[-1] + 1, size)):
                yield run


def _kind(node: Statement) -> tuple[Op, Node, int] | None:
    """What the accesses of one run have in common, or None for a statement that is in none."""
    if not isinstance(node, Node) or node.op not in (Op.LOAD, Op.STORE):
        return None
    (base, offset, *_), access = node.args, node.access
    may_be_misaligned = access.size > 1 and not access.native
    return (node.op, base, access.size) if may_be_misaligned and offset.op is Op.CONST else None


def _length(run: Sequence[Node]) -> int:
    return sum(each.access.size for each in run)


class _Stager(Rewriter):
    """No two runs overlap, so one buffer serves them all."""

    def __init__(self, builder: Builder, runs: Sequence[list[Node]]) -> None:
        super().__init__(builder)
        self.runs = {access: run for run in runs for access in run}
        address, size = runs[0][0].args[0].type, max(map(_length, runs))
        self.buffer = builder.leaf(Op.BUFFER, address, Buffer("staged", size))
        self.aligned = self.buffer  # where the words of the current run are

    def translate(self, node: Node) -> Node:
        if node not in self.runs:
            return super().translate(node)
        builder, run = self.builder, self.runs[node]
        base, offset, *stored = map(self.image, node.args)
        lowest = min(each.args[1].value for each in run)
        start = builder.binary(Op.ADD, base, lowest)
        skew = builder.binary(Op.AND, start, min(node.access.size, U32.size) - 1)
        is_misaligned = Condition(skew, Relation.NE, builder.const(skew.type, 0))
        if node is run[0]:
            choice = builder.open([start])
            if node.op is Op.LOAD:
                self.copy(self.buffer, choice.params[0], _length(run))
            (self.aligned,) = builder.close(choice, [self.buffer], enter=is_misaligned)
        place = builder.const(U32, offset.value - lowest)
        access = node.access._replace(native=True, stable=False)
        moved = builder.make(node.op, node.type, [self.aligned, place, *stored], access)
        if node is run[-1] and node.op is Op.STORE:
            choice = builder.open([])
            self.copy(start, self.aligned, _length(run))
            builder.close(choice, [], enter=is_misaligned)
        return moved

    def copy(self, to: Node, source: Node, length: int) -> None:
        builder, zero = self.builder, self.builder.const(U32, 0)
        end = builder.binary(Op.ADD, source, length)
        loop = builder.open([to, source])
        to, source = loop.params
        builder.store(to, zero, builder.load(U32, source, zero, _BYTE), _BYTE)
        nexts = [builder.binary(Op.ADD, pointer, 1) for pointer in loop.params]
        builder.close(loop, nexts, again=Condition(source, Relation.NE, end))
