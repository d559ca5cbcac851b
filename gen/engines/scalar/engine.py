"""Runs one block at a time, or a few that share registers."""

from collections.abc import Callable

from ...abi.signatures import local
from ...ir.builder import bytes_of
from ...program.blocks import Blocks, Inputs, NumberedBlocks, StoredBlocks
from ...program.engine import Engine, Kernels, Primitive
from ...program.program import Definition, Kernel, Operand, Program


class ScalarEngine(Engine):
    """Runs the rounds in ordinary registers.

    `routine` names the function for one block, which the tail of a batch calls. If it `is_shared`,
    every other function calls it too, and holds no copy of the rounds. If it `serves_stored`
    blocks, only numbered ones have a copy, in which their shared work leaves the loop.
    """

    def __init__(
        self,
        primitive: Primitive,
        kernels: Kernels,
        routine: str,
        is_shared: bool,
        serves_stored: bool = False,
        pairs: Callable[[], Kernel | None] | None = None,
    ) -> None:
        super().__init__(primitive)
        self.kernels, self.routine, self.is_shared = kernels, routine, is_shared
        self.serves_stored, self._pairs = serves_stored, pairs
        self.routines[routine] = self._define_routine

    @property
    def best_batch(self) -> int:
        return 1 if self.is_shared else self.kernels.bulk(numbered=False).blocks

    @property
    def goes_block_by_block(self) -> bool:
        variant = self.primitive.variant
        gains_nothing = variant.options.lanes == 1 and not self.primitive.precomputes
        return self.is_shared or (variant.compact and gains_nothing)

    def one(self, program: Program, out: Operand, source: Operand) -> None:
        if self.is_shared and program.signature.name != self.routine:
            program.call(self.routine, program.keys, out, source)
        else:
            native = self.primitive.gets_aligned_blocks and program.signature.name == self.routine
            words = program.words(program.read(source, program.block_bytes, native))
            results = program.run(self.kernels.single(), words)
            if native:  # a mode's own buffer, which is not yet anyone's output
                program.write(out, results, native)
            else:
                program.deliver(out, None, results)

    def call_one(self, program: Program, out: Operand, source: Operand) -> None:
        program.call(self.routine, program.keys, out, source)

    def own_kernel(self) -> Kernel | None:
        return None if self.is_shared else self.kernels.single()

    def pair_kernel(self) -> Kernel | None:
        return self._pairs() if self._pairs and not self.is_shared else None

    def run(self, program: Program, blocks: Blocks) -> None:
        if self.is_shared or (self.serves_stored and isinstance(blocks, StoredBlocks)):
            self.by_calls(program, blocks)
            return
        kernel = self.kernels.bulk(numbered=isinstance(blocks, NumberedBlocks))
        self.batch_blocks = max(self.batch_blocks, kernel.blocks)
        if isinstance(blocks, StoredBlocks):
            self._run_stored(program, blocks, kernel)
        elif kernel.blocks == 1 or self._lanes_may_idle:
            padded = blocks.padded(program, kernel.blocks)
            with program.while_(blocks.any_left, *blocks.cursors), padded:
                self._numbered_batches(program, blocks, kernel)
        else:
            with program.when(blocks.at_least(program, kernel.blocks), *blocks.cursors):
                self._numbered_batches(program, blocks, kernel)
            self.by_calls(program, blocks)

    @property
    def _lanes_may_idle(self) -> bool:
        """Whether a tail should run as a batch, since the routine would be a second copy."""
        variant = self.primitive.variant
        is_plain = variant.options.protection in (None, "none")
        return variant.wants_one_copy and is_plain and not self.primitive.is_exported_alone

    def _run_stored(self, program: Program, blocks: StoredBlocks, kernel: Kernel) -> None:
        if kernel.blocks > 1 and kernel.blocks.bit_count() == 1 and self._lanes_may_idle:
            with program.while_(blocks.any_left, *blocks.cursors):
                self._overlapping_batch(program, blocks, kernel)
            return
        if blocks.are_exactly(kernel.blocks):
            self._batch(program, blocks, kernel, blocks.inputs(program))
        else:
            with program.while_(blocks.at_least(program, kernel.blocks), *blocks.cursors):
                self._batch(program, blocks, kernel, blocks.inputs(program))
        if kernel.blocks > 1:
            self.by_calls(program, blocks)

    def _overlapping_batch(self, program: Program, blocks: StoredBlocks, kernel: Kernel) -> None:
        size, lanes = program.block_bytes, blocks.take_overlapping(program, kernel.blocks)
        data = [byte for _, source, *_ in lanes for byte in program.read(source, size)]
        results = program.run(kernel, program.words(data))
        for at, (out, _, *xored) in zip(range(0, len(results), size), lanes, strict=True):
            program.deliver(out, next(iter(xored), None), results[at : at + size])

    def by_calls(self, program: Program, blocks: Blocks) -> None:
        """Pass each block to the routine."""
        with program.while_(blocks.any_left, *blocks.cursors):
            if isinstance(blocks, NumberedBlocks):
                self._call_on_numbered(program, blocks)
            else:
                self._call_on_stored(program, blocks)

    def _call_on_stored(self, program: Program, blocks: StoredBlocks) -> None:
        result = program.buffer("block", program.block_bytes) if blocks.xored else blocks.out
        program.call(self.routine, program.keys, result, blocks.source)
        if blocks.xored:
            program.xor_block(blocks.out, blocks.xored, result)
        blocks.advance(program, 1)

    def _call_on_numbered(self, program: Program, blocks: NumberedBlocks) -> None:
        buffer, words = program.buffer("block", program.block_bytes), blocks.inputs(program)(1)
        program.write(buffer, bytes_of(words, self.setting.cipher.order))
        program.call(self.routine, program.keys, buffer, buffer)
        count = program.smaller(program.block_bytes, blocks.left)
        program.xor_bytes(blocks.out, blocks.xored, buffer, count)
        blocks.advance_by(program, count, program.node(1))

    def _numbered_batches(self, program: Program, blocks: Blocks, kernel: Kernel) -> None:
        """Run whole batches, of which there is at least one.

        What the blocks share is loaded before the loop, so that all the work on it moves out too.
        """
        inputs = blocks.inputs(program) if self.primitive.precomputes else None
        with program.repeat_while(blocks.at_least(program, kernel.blocks), *blocks.cursors):
            self._batch(program, blocks, kernel, inputs or blocks.inputs(program))

    def _batch(self, program: Program, blocks: Blocks, kernel: Kernel, inputs: Inputs) -> None:
        program.deliver(blocks.out, blocks.xored, program.run(kernel, inputs(kernel.blocks)))
        blocks.advance(program, kernel.blocks)

    def _define_routine(self) -> Definition:
        signature = local(self.routine, "Runs the rounds on one block.", "k", "out", "in")
        program = Program(self.setting, signature)
        self.one(program, *program.arguments[1:])
        return program.finish()
