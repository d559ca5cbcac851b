"""What a mode asks of an engine: some independent blocks, and where their results go."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from ..ir.builder import ByteRef, bytes_of
from ..ir.nodes import BYTE, U32, Node, Op, Relation, Type
from .program import Program, Test, Var
from .sums import little_endian_sum

Inputs = Callable[[int], list[Node]]
"""Gives the primitive's input words for so many of the next blocks."""


@dataclass(frozen=True, kw_only=True)
class _RunOfBlocks(ABC):
    """A run of blocks. An engine moves these variables along until nothing is `left`."""

    out: Var
    left: Var
    xored: Var | None = None  # each result is XORed with the bytes here on its way out

    @property
    @abstractmethod
    def cursors(self) -> list[Var]:
        """The variables that change."""

    @abstractmethod
    def at_least(self, program: Program, count: int) -> Test:
        """Whether so many whole blocks are left."""

    @abstractmethod
    def inputs(self, program: Program) -> Inputs:
        """Load what all the blocks share."""

    @abstractmethod
    def advance(self, program: Program, count: int) -> None:
        """Move past so many whole blocks."""

    @abstractmethod
    def skip(self, program: Program, amount: Var) -> None:
        """Move past so much of what is `left`."""

    @property
    def any_left(self) -> Test:
        return self.left, Relation.NE, 0


@dataclass(frozen=True, kw_only=True)
class StoredBlocks(_RunOfBlocks):
    """Whole blocks that lie one after another at `source`. `left` counts blocks."""

    source: Var

    @property
    def pointers(self) -> list[Var]:
        return [self.out, self.source, self.xored] if self.xored else [self.out, self.source]

    @property
    def cursors(self) -> list[Var]:
        return [*self.pointers, self.left]

    def at_least(self, program: Program, count: int) -> Test:
        return (self.left, Relation.GE, count) if count > 1 else self.any_left

    def are_exactly(self, count: int) -> bool:
        """Whether it is known, before the code runs, that so many are left."""
        return self.left.node.op is Op.CONST and self.left.node.value == count

    def inputs(self, program: Program) -> Inputs:
        return lambda count: program.words(program.read(self.source, count * program.block_bytes))

    def advance(self, program: Program, count: int) -> None:
        for pointer in self.pointers:
            program.add(pointer, count * program.block_bytes)
        program.subtract(self.left, count)

    def skip(self, program: Program, amount: Var) -> None:
        size = program.times(amount.node, program.block_bytes)
        for pointer in self.pointers:
            program.add(pointer, size)
        program.subtract(self.left, amount)

    def take_overlapping(self, program: Program, lanes: int) -> list[list[Node]]:
        """Move past a batch, and give each lane's `pointers`. `lanes` is a power of two.

        The first batch takes the odd blocks, and its idle lanes repeat some of them. So results
        may be stored only after all are loaded, and `xored` must lie apart from `out`.
        """
        last = program.compute(Op.AND, program.compute(Op.SUB, self.left, 1), lanes - 1)
        taken, shift = program.compute(Op.ADD, last, 1), lanes.bit_length() - 1
        spread = (program.times(taken, lane) for lane in range(lanes - 1))
        numbers = [*(program.builder.unary(Op.SHR, each, shift) for each in spread), last]
        offsets = [program.times(number, program.block_bytes) for number in numbers]
        places = [[program.compute(Op.ADD, each, at) for each in self.pointers] for at in offsets]
        for pointer, end in zip(self.pointers, places[-1], strict=True):
            pointer.node = program.compute(Op.ADD, end, program.block_bytes)
        program.subtract(self.left, taken)
        return places


@dataclass(frozen=True)
class Numbering:
    """How a block is made from `size` fixed bytes and a number, which must not overflow its place.

    If the last of them are a counter of `counter_bytes`, the number is added to that. The counter
    is big-endian and wraps, and the bytes may then be secret.
    """

    size: int
    in_last_byte: bool = False  # the number replaces it; with no counter, it otherwise follows
    counter_bytes: int = 0

    @property
    def suffix(self) -> str:
        """It tells apart the routines of the numberings in one module."""
        return str(BYTE.bits * self.counter_bytes or "")

    def varying_words(self, word: Type) -> int:
        """How many words, at the end of the primitive's input, differ by block."""
        return -(-self.counter_bytes // word.size) or 1

    def read(self, program: Program, fixed: Var) -> list[ByteRef]:
        return program.read(fixed, self.size, public=not self.counter_bytes)

    def words(self, program: Program, fixed: Sequence[ByteRef], number: Node) -> list[Node]:
        if width := self.counter_bytes:
            addend = program.resize(number, U32 if width <= U32.size else Type(number.type.bits))
            counter = little_endian_sum(program, fixed[-width:][::-1], bytes_of([addend]))
            return program.words([*fixed[:-width], *reversed(counter)])
        if self.in_last_byte:
            return program.words([*fixed[:-1], (program.resize(number, BYTE), 0)])
        return [*program.words(fixed), program.resize(number, U32)]


@dataclass(frozen=True, kw_only=True)
class NumberedBlocks(_RunOfBlocks):
    """Blocks that differ only by a public, rising `number`.

    `left` counts bytes, so the last result may be cut short. `number` passes each block begun.
    """

    xored: Var
    fixed: Var
    number: Var
    numbering: Numbering

    @property
    def cursors(self) -> list[Var]:
        return [self.out, self.xored, self.left, self.number]

    def at_least(self, program: Program, count: int) -> Test:
        return self.left, Relation.GE, count * program.block_bytes

    def read_fixed(self, program: Program) -> list[ByteRef]:
        return self.numbering.read(program, self.fixed)

    def inputs(self, program: Program) -> Inputs:
        fixed = self.read_fixed(program)

        def words(count: int) -> list[Node]:
            numbers = [program.compute(Op.ADD, self.number, at) for at in range(count)]
            return [word for n in numbers for word in self.numbering.words(program, fixed, n)]

        return words

    def advance(self, program: Program, count: int) -> None:
        program.add(self.number, count)
        program.advance(self.out, self.xored, self.left, count * program.block_bytes)

    def skip(self, program: Program, amount: Var) -> None:
        self.advance_by(program, amount, program.blocks_begun(amount))

    def advance_by(self, program: Program, size: Var, blocks: Node) -> None:
        """Move past `size` bytes, which begin so many `blocks`."""
        program.add(self.number, program.resize(blocks, self.number.node.type))
        program.advance(self.out, self.xored, self.left, size)

    @contextmanager
    def padded(self, program: Program, count: int) -> Iterator[None]:
        """Pad a short tail to `count` whole blocks, by passing it through a buffer.

        So one copy of the rounds serves both whole batches and the tail.
        """
        size, before = count * program.block_bytes, self.number.node
        buffer, out, length = program.buffer("tail", size), self.out.node, Var(self.left.node)
        is_tail, xored = (length, Relation.LT, size), self.xored.node
        with program.when(is_tail, self.out, self.xored, self.left):
            _copy_tail(program, buffer, self.xored.node, self.left)
            self.out.node, self.xored.node, self.left.node = buffer, buffer, program.node(size)
        yield
        # A part of one block ends the message. After several, the mode may go on.
        with program.when(is_tail, *([self.number, self.out, self.xored] if count > 1 else [])):
            _copy_tail(program, out, buffer, length)
            if count > 1:
                begun = program.resize(program.blocks_begun(length), before.type)
                self.number.node = program.compute(Op.ADD, before, begun)
                self.out.node = program.compute(Op.ADD, out, length)
                self.xored.node = program.compute(Op.ADD, xored, length)


def _copy_tail(program: Program, out: Node, source: Node, count: Var) -> None:
    if not program.setting.moves_words:
        program.copy(out, source, count)
        return
    at = program.var(0)
    for type in (U32, BYTE):
        end = program.compute(Op.AND, count, -type.size)
        with program.while_((at, Relation.NE, end), at):
            program.store(out, at, program.load(type, source, at))
            program.add(at, type.size)


Blocks = StoredBlocks | NumberedBlocks
