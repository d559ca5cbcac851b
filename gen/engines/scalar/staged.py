"""Runs the rounds in one routine, on blocks that pass through a buffer of our own.

Masking needs that: the buffer holds shares, so one copy of the rounds serves every caller.
"""

from functools import cached_property

from ...abi.signatures import local, verb
from ...ir.builder import bytes_of, words_of
from ...ir.nodes import U32, Node, Op
from ...program.blocks import Blocks, NumberedBlocks, StoredBlocks
from ...program.byte_routines import ByteRoutines
from ...program.engine import Engine, Kernels, Primitive
from ...program.program import Kernel, Operand, Program, Var, whole_words

_MOST_COPIED_IN_LINE = 16  # bytes; so many take no more code than a loop and its call


class StagedEngine(Engine):
    """If it `pads_batches`, the bulk kernel is so cheap that it serves a single block too."""

    def __init__(self, primitive: Primitive, kernels: Kernels, pads_batches: bool) -> None:
        super().__init__(primitive)
        self.kernels, self.pads_batches = kernels, pads_batches
        self.routines.owner = self

    @cached_property
    def _kernel(self) -> Kernel:
        return self.kernels.bulk(numbered=False) if self.pads_batches else self.kernels.single()

    @property
    def best_batch(self) -> int:
        return self._kernel.blocks

    def own_kernel(self) -> Kernel | None:
        return self.kernels.single()

    def pair_kernel(self) -> Kernel | None:
        return self._kernel if self.pads_batches else None

    def one(self, program: Program, out: Operand, source: Operand) -> None:
        stage = self._stage(program, 1)
        self._copy(program, stage, source, program.var(program.block_bytes))
        self._call(program, stage, spacing=0)
        self._copy(program, out, stage, program.var(program.block_bytes))

    def call_one(self, program: Program, out: Operand, source: Operand) -> None:
        """`out` is an aligned buffer of the mode's own, so it serves as the stage."""
        if program.node(out) is not program.node(source):
            self._bytes(program).copy(out, source, program.block_bytes)
        self._call(program, out, spacing=0)

    def run(self, program: Program, blocks: Blocks) -> None:
        self.batch_blocks, stage = self.best_batch, self._stage(program, self.best_batch)
        with program.while_(blocks.any_left, *blocks.cursors):
            if isinstance(blocks, NumberedBlocks):
                self._numbered_batch(program, blocks, stage)
            else:
                self._stored_batch(program, blocks, stage)

    def _numbered_batch(self, program: Program, blocks: NumberedBlocks, stage: Node) -> None:
        words = blocks.inputs(program)(self.best_batch)
        program.write(stage, bytes_of(words, self.setting.cipher.order), native=True)
        self._call(program, stage, program.block_bytes)
        size = program.smaller(blocks.left, self.best_batch * program.block_bytes)
        self._bytes(program).combine(Op.XOR, blocks.out, blocks.xored, stage, size)
        begun = program.blocks_begun(size) if self.best_batch > 1 else program.node(1)
        blocks.advance_by(program, size, begun)

    def _stored_batch(self, program: Program, blocks: StoredBlocks, stage: Node) -> None:
        batch = self.best_batch
        count = program.smaller(blocks.left, batch) if batch > 1 else program.var(1)
        size = Var(program.times(count.node, program.block_bytes))
        self._copy(program, stage, blocks.source, size)
        self._call(program, stage, program.block_bytes)
        if blocks.xored:
            self._bytes(program).combine(Op.XOR, blocks.out, blocks.xored, stage, size)
        else:
            self._copy(program, blocks.out, stage, size)
        blocks.skip(program, count)

    def _copy(self, program: Program, out: Operand, source: Operand, size: Var) -> None:
        is_short = size.node.op is Op.CONST and size.node.value <= _MOST_COPIED_IN_LINE
        if is_short and not self.setting.compact:
            program.write(out, program.read(source, size.node.value))
        else:
            self._bytes(program).copy(out, source, size)

    def _stage(self, program: Program, blocks: int) -> Node:
        size = max(self._input_bytes, program.block_bytes)
        return program.buffer("stage", whole_words(blocks * size))

    @property
    def _input_bytes(self) -> int:
        """Those of one block. A stream cipher's may be more than it gives."""
        return sum(param.type.size for param in self._kernel.function.params) // self.best_batch

    def _bytes(self, program: Program) -> ByteRoutines:
        moves_words = self.setting.access_bytes == U32.size and not self.setting.compact
        return ByteRoutines(program, self.routines, moves_words)

    def _call(self, program: Program, stage: Operand, spacing: int) -> None:
        """A batch's blocks lie so many bytes apart. With no `spacing`, all lanes run one block."""
        is_keyed, backward = bool(self.setting.cipher.key_words), self.primitive.backward
        name = verb(backward) if is_keyed else "inverse" if backward else "permute"
        given: dict[str, Operand] = {"k": program.keys} if is_keyed else {}
        given |= {"blocks": stage, "#spacing": spacing} if self.pads_batches else {"block": stage}
        signature = local(f"{name}_words", "Runs the rounds in place, a word at a time.", *given)
        self.routines.call(program, signature, self._write_rounds, *given.values())

    def _write_rounds(self, routine: Program) -> None:
        stage, *spacing = routine.arguments[bool(self.setting.cipher.key_words) :]
        places, params = [stage.node], self._kernel.function.params
        while len(places) < self.best_batch:
            places.append(routine.compute(Op.ADD, places[-1], *spacing))
        size = self._input_bytes
        data, words = [byte for at in places for byte in routine.read(at, size, native=True)], []
        for param in params:
            own, data = data[: param.type.size], data[param.type.size :]
            words += words_of(routine.builder, param.type, own, self.setting.cipher.order)
        results, size = routine.run(self._kernel, words), routine.block_bytes
        for number, place in enumerate(places):
            routine.write(place, results[number * size :][:size], native=True)
