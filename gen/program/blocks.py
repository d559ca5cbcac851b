"""What a mode asks of an engine: some independent blocks, and where their results go."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass

from ..ir.builder import ByteRef
from ..ir.nodes import BYTE, U32, Node, Op, Relation
from .program import Program, Test, Var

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
    def padded(self, program: Program, count: int) -> AbstractContextManager[None]:
        """Pad a short tail to `count` whole blocks, by passing it through a buffer.

        So one copy of the rounds serves both whole batches and the tail.
        """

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

    @contextmanager
    def padded(self, program: Program, count: int) -> Iterator[None]:
        size, out, length = count * program.block_bytes, self.out.node, program.var(0)
        buffer = program.buffer("tail", size)
        with program.when((self.left, Relation.LT, count), *self.cursors, length):
            length.node = program.times(self.left.node, program.block_bytes)
            if self.xored:
                program.copy(xored := program.buffer("xored", size), self.xored, length)
                self.xored.node = xored
            program.copy(buffer, self.source, length)
            self.out.node, self.source.node, self.left.node = buffer, buffer, program.node(count)
        yield
        with program.when((length, Relation.NE, 0)):
            program.copy(out, buffer, length)


@dataclass(frozen=True)
class Numbering:
    """How a block is made from `size` fixed bytes and a number."""

    size: int
    in_last_byte: bool  # the number replaces the last of them; otherwise it follows, as 32 bits

    def words(self, program: Program, fixed: Sequence[ByteRef], number: Node) -> list[Node]:
        if self.in_last_byte:
            return program.words([*fixed[:-1], (program.resize(number, BYTE), 0)])
        return [*program.words(fixed), program.resize(number, U32)]


@dataclass(frozen=True, kw_only=True)
class NumberedBlocks(_RunOfBlocks):
    """Public blocks that differ only in a rising `number`, which must not overflow its place.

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
        return program.read(self.fixed, self.numbering.size, public=True)

    def inputs(self, program: Program) -> Inputs:
        fixed = self.read_fixed(program)

        def words(count: int) -> list[Node]:
            numbers = [program.compute(Op.ADD, self.number, at) for at in range(count)]
            return [word for n in numbers for word in self.numbering.words(program, fixed, n)]

        return words

    def advance(self, program: Program, count: int) -> None:
        program.add(self.number, count)
        program.advance(self.out, self.xored, self.left, count * program.block_bytes)

    def advance_by(self, program: Program, size: Var, blocks: Node) -> None:
        """Move past `size` bytes, which begin so many `blocks`."""
        program.add(self.number, program.resize(blocks, self.number.node.type))
        program.advance(self.out, self.xored, self.left, size)

    @contextmanager
    def padded(self, program: Program, count: int) -> Iterator[None]:
        size, before = count * program.block_bytes, self.number.node
        buffer, out, length = program.buffer("tail", size), self.out.node, Var(self.left.node)
        is_tail = length, Relation.LT, size
        with program.when(is_tail, self.out, self.xored, self.left):
            program.copy(buffer, self.xored, self.left)
            self.out.node, self.xored.node, self.left.node = buffer, buffer, program.node(size)
        yield
        with program.when(is_tail, *([self.number] if count > 1 else [])):
            program.copy(out, buffer, length)
            if count > 1:
                begun = program.resize(program.blocks_begun(length), before.type)
                self.number.node = program.compute(Op.ADD, before, begun)


Blocks = StoredBlocks | NumberedBlocks
