"""Runs many blocks in SIMD registers, and single blocks and short tails as scalar code."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property

from ...abi.signatures import Signature, local
from ...errors import InputError
from ...ir.builder import ByteRef, bytes_of
from ...ir.nodes import Function, Node, Op, Relation
from ...program.blocks import Blocks, NumberedBlocks, Numbering, StoredBlocks
from ...program.engine import Engine, check_batch
from ...program.program import Definition, Kernel, Operand, Program, Var
from ...target.features import SimdUnit
from ..scalar.engine import ScalarEngine
from .lanes import Lanes
from .vectorize import SimdKernel

_NUMBERED = local(
    "lanes",
    "XORs the message with keystream from block number `first` on, as far as SIMD pays.",
    *("k", "out", "in", "#length", "fixed", "#first"),
    result="size_t",
)
_MOST_GROUPS = 4  # they hide every latency; a power of two also divides a run of numbered blocks
_TEMPORARIES = 4  # registers that the rounds need beside their state
# In instructions, as counted on the built-in ciphers: a lone group waits for its own results, and
# a partial one is copied twice.
_STALLS, _CALL, _COPIES_A_BYTE = 1.25, 120, 12
# Scalar instructions run two at a time, so SIMD code must save a part of them. This much agrees
# with llvm-mca's Cortex-A55 and A72 on four ciphers with 64-bit words.
_WORTH_TWO_LANES = 0.85
_MOVES_A_WORD = 4  # a load, a store, and a step of each transposition


class SimdEngine(Engine):
    """Runs a block in each lane. `scalar_cycles` gives the cost of one in the `scalar` engine."""

    def __init__(
        self,
        scalar: ScalarEngine,
        rounds: Function,
        unit: SimdUnit,
        scalar_cycles: Callable[[], float],
    ) -> None:
        super().__init__(scalar.primitive)
        self.scalar, self.rounds, self.unit = scalar, rounds, unit
        self.scalar_cycles, self.routines = scalar_cycles, scalar.routines

    @property
    def best_batch(self) -> int:
        return self._groups * self._stored.lanes

    def beats_scalar_code(self) -> bool:
        """Whether it is the quicker. That is in doubt only if a register holds just two blocks."""
        return self._stored.lanes > 2 or self.beats(self.scalar_cycles())

    def beats(self, scalar_cycles: float) -> bool:
        """Whether it is quicker than scalar code that takes so many cycles for each block."""
        plan = self._stored
        group = plan.cost() + _MOVES_A_WORD * self.setting.cipher.block_words
        return group / plan.lanes < scalar_cycles * _WORTH_TWO_LANES

    def one(self, program: Program, out: Operand, source: Operand) -> None:
        self.scalar.one(program, out, source)

    def call_one(self, program: Program, out: Operand, source: Operand) -> None:
        self.scalar.call_one(program, out, source)

    def own_kernel(self) -> Kernel | None:
        return self.scalar.own_kernel()

    def run(self, program: Program, blocks: Blocks) -> None:
        self.batch_blocks = self.best_batch
        if isinstance(blocks, NumberedBlocks):
            self._call_for_numbered(program, blocks)
            self.scalar.run(program, blocks)
        else:
            self._run_stored(program, blocks)
            self.scalar.by_calls(program, blocks)

    def _run_stored(self, program: Program, blocks: StoredBlocks) -> None:
        lanes = Lanes(program, self._stored)
        for groups in sorted({self._groups, 1}, reverse=True):
            enough, cursors = blocks.at_least(program, groups * lanes.lanes), blocks.cursors
            with program.when(enough, *cursors), program.repeat_while(enough, *cursors):
                inputs = [lanes.read(blocks.source, group) for group in range(groups)]
                lanes.run(blocks, inputs)

    def _call_for_numbered(self, program: Program, blocks: NumberedBlocks) -> None:
        """The SIMD code is a routine of its own, so that a short message saves no SIMD register."""
        numbering, cipher = blocks.numbering, self.setting.cipher
        varying = numbering.varying_words(cipher.word)
        kernel = self._plan(varying) if self.primitive.precomputes else self._stored
        signature = _NUMBERED._replace(name=_NUMBERED.name + numbering.suffix)
        least, size = self._break_even(kernel), self.setting.size
        # Made at once, so that scalar code can read its keys from the stream of this routine.
        routine = self._numbered(signature, kernel, numbering, least)
        self.routines[signature.name] = lambda: routine
        with program.when((blocks.left, Relation.GE, least), *blocks.cursors):
            message = blocks.out, blocks.xored, blocks.left
            first = program.resize(blocks.number, size)
            begun = program.call(
                signature.name, program.keys, *message, blocks.fixed, first, result=size
            )
            done = program.smaller(program.times(begun, program.block_bytes), blocks.left)
            blocks.advance_by(program, done, begun)

    def _numbered(
        self, signature: Signature, kernel: SimdKernel, numbering: Numbering, least: int
    ) -> Definition:
        """Run all whole groups, and a partial one of `least` bytes. Return the blocks begun."""
        program = Program(self.setting, signature)
        _, out, source, left, fixed, first = program.arguments
        blocks = NumberedBlocks(
            out=out,
            xored=source,
            left=left,
            fixed=fixed,
            number=replace(first),
            numbering=numbering,
        )
        lanes = Lanes(program, kernel)
        if self._groups > 1:
            wide = blocks.at_least(program, self._groups * lanes.lanes)
            with program.when(wide, *blocks.cursors):
                self._numbered_batches(lanes, blocks, self._groups)
        with (
            program.while_((left, Relation.GE, least), *blocks.cursors),
            blocks.padded(program, lanes.lanes),
        ):
            self._numbered_batches(lanes, blocks, 1)
        program.result = Var(program.compute(Op.SUB, blocks.number, first))
        return program.finish()

    def _numbered_batches(self, lanes: Lanes, blocks: NumberedBlocks, groups: int) -> None:
        program, precomputes = lanes.program, self.primitive.precomputes

        def for_group(shared: Sequence[Node], group: int) -> Sequence[Node]:
            """Give a group its words. Without precomputation, it shares no work on them."""
            if precomputes:
                return shared
            return [program.builder.opaque(word, "group", group) for word in shared]

        fixed = blocks.read_fixed(program) if precomputes else None
        with program.repeat_while(blocks.at_least(program, groups * lanes.lanes), *blocks.cursors):
            fixed = fixed or blocks.read_fixed(program)
            words = blocks.numbering.words(program, fixed, blocks.number.node)
            ends = _varying_words(lanes, blocks, fixed, words[-1], groups)
            shared = words[: -len(ends[0])]
            lanes.run(blocks, [[*for_group(shared, group), *end] for group, end in enumerate(ends)])

    @cached_property
    def _stored(self) -> SimdKernel:
        return self._plan(len(self.rounds.params))

    def _plan(self, varying_words: int) -> SimdKernel:
        """Plan the rounds, for blocks that differ only in so many last words."""
        options = self.primitive.variant.options
        varying = self.rounds.params[-varying_words:]
        nibbles, aligns_keys = options.tables == "linear", bool(options.strict_alignment)
        return SimdKernel(self.rounds, varying, self.unit.keys_a_load, nibbles, aligns_keys)

    @cached_property
    def _groups(self) -> int:
        """How many registers' worth of blocks make a wide batch. The rest go a group at a time."""
        plan, unit, variant = self._stored, self.unit, self.primitive.variant
        options, count = variant.options, plan.lanes
        if not options.lanes:
            room = unit.registers - unit.keys_a_load - plan.constants - _TEMPORARIES
            fitting = 1 if variant.compact else min(max(room // plan.carried, 1), _MOST_GROUPS)
            return 1 << fitting.bit_length() - 1
        if options.lanes % count:
            raise InputError(
                f"a SIMD register holds {count} blocks of {self.setting.cipher.name}; "
                f"use a multiple of {count} lanes, or 1 for scalar code"
            )
        check_batch(self.rounds, options.lanes // count, count)
        return options.lanes // count

    def _break_even(self, kernel: SimdKernel) -> int:
        """The fewest bytes for which a group is quicker than scalar code."""
        block = self.setting.cipher.block_bytes
        saved_a_byte = max(self.scalar_cycles() / block - _COPIES_A_BYTE, 0.01)
        least = int((kernel.cost() * _STALLS + _CALL) / saved_a_byte) + 1
        return min(least, kernel.lanes * block)


def _varying_words(
    lanes: Lanes, blocks: NumberedBlocks, fixed: Sequence[ByteRef], last: Node, groups: int
) -> list[list[Node]]:
    """Each group's words that differ by block. `last` is the last word of the first block."""
    program, cipher, numbering = lanes.program, lanes.cipher, blocks.numbering
    is_little = cipher.order == "little"
    if not numbering.counter_bytes:
        shift = cipher.word.bits - 8 if numbering.in_last_byte and is_little else 0
        return [[each] for each in lanes.numbered(last, shift, groups)]
    if numbering.counter_bytes == cipher.word.size == lanes.kernel.lane:
        first = program.builder.shuffle(last.type, bytes_of([last], cipher.order)[::-1])
        counters = lanes.numbered(first, 0, groups)
        swaps = is_little and cipher.word.size > 1
        return [[lanes.simd.make(Op.REVERSE, lanes.bits, [c]) if swaps else c] for c in counters]
    # A carry may cross words, so scalar code makes the blocks.
    size, number, at = groups * lanes.group_bytes, Var(blocks.number.node), program.var(0)
    buffer = program.buffer(f"counters{groups}", size)
    with program.repeat_while((at, Relation.NE, size), at, number):
        block = bytes_of(numbering.words(program, fixed, number.node), cipher.order)
        program.write(program.compute(Op.ADD, buffer, at), block)
        program.add(number, 1)
        program.add(at, program.block_bytes)
    varying = numbering.varying_words(cipher.word)
    return [lanes.read(Var(buffer), group)[-varying:] for group in range(groups)]
