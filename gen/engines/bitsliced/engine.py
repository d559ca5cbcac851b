"""Runs 32 blocks at once, with one bit of each in a register.

A batch is gathered into the rows of a work area, transposed, run, transposed back and scattered.
Each of those steps is a local routine.
"""

from collections.abc import Callable
from functools import partial

from ...abi.key_layout import KeyLayout
from ...abi.reusing_layout import ReusingLayout
from ...abi.signatures import local, verb
from ...circuits.circuit import GateSet
from ...ir.nodes import Function, Node, has_lookups
from ...passes.linear.linear_layers import shape_linear_layers
from ...passes.linear.style import Style
from ...passes.loops.roll import Unrolling, roll
from ...program.blocks import Blocks, NumberedBlocks
from ...program.engine import Engine, Primitive
from ...program.program import Definition, Operand, Program, Var
from ...program.representation import Representation
from ...program.routines import LocalRoutines
from ...program.steps import LANES, SLICE_BYTES
from . import rows as moves
from .expand import can_expand, expand
from .kernel import Rows, plain_rows, rolled_for_slices, side_by_side, slice_function, with_fetches
from .substitution import expand_with_tables

_EXPANDED_TRIP = Unrolling(operations=200)  # of about 10 KB
# To fill or empty one matrix, and to transpose it: 650 to 790 on Cortex-M3, by the cycle model.
_CYCLES_A_MATRIX = 750


class BitslicedEngine(Engine):
    note = (
        "Bitsliced: a call costs a whole batch, however short its message. The variant fast suits "
        "single blocks."
    )

    def __init__(
        self, primitive: Primitive, representation: type[Representation], gates: GateSet
    ) -> None:
        super().__init__(primitive)
        self.gates = gates
        self.routines = LocalRoutines(after_rounds=moves.AFTER_ROUNDS)
        self.representation, cipher = representation, self.setting.cipher
        self.in_parts = representation.parts > 1  # then only steps can work on its secrets
        keyless = "inverse" if primitive.backward else "permute"
        name = verb(primitive.backward) if cipher.key_words else keyless
        self.rounds = local(
            f"{name}_slices", "Runs the rounds on the slices in the work area.", "k", "work"
        )
        # In parts, this is only a draft: where the keys lie is settled by the other engine.
        layout = KeyLayout() if self.in_parts else self.key_layout
        self._function, self.rows, work_slices = self._slice_rounds(layout)
        self.routines[self.rounds.name] = self._define_rounds
        self.late_routines = (self.rounds.name,) * self.in_parts
        matrices = max(len(self.rows.inputs), len(self.rows.outputs))
        self.work_bytes = SLICE_BYTES * max(work_slices, LANES * matrices)
        self.batch_blocks = LANES // self.rows.groups

    @property
    def best_batch(self) -> int:
        return self.batch_blocks

    def one(self, program: Program, out: Operand, source: Operand) -> None:
        self._stored_batch(program, out, source, None, program.var(program.block_bytes))

    def run(self, program: Program, blocks: Blocks) -> None:
        with program.while_(blocks.any_left, *blocks.cursors):
            if isinstance(blocks, NumberedBlocks):
                self._numbered_batch(program, blocks)
                return
            count = program.smaller(blocks.left, self.batch_blocks)
            size = Var(program.times(count.node, program.block_bytes))
            self._stored_batch(program, blocks.out, blocks.source, blocks.xored, size)
            blocks.skip(program, count)

    def batch_cycles(self, cycles_of: Callable[[Definition], float]) -> float:
        """The modelled cost of a batch, given a way to price its rounds."""
        rounds = Definition(self.rounds, self._function, self.primitive.schedule)
        return cycles_of(rounds) + _CYCLES_A_MATRIX * len([*self.rows.inputs, *self.rows.outputs])

    def _define_rounds(self) -> Definition:
        if self.in_parts:
            self._function = self._slice_rounds(ReusingLayout(self.key_layout))[0]
        return Definition(self.rounds, self._function, self.primitive.schedule)

    def _stored_batch(
        self, program: Program, out: Operand, source: Operand, xored: Var | None, size: Var
    ) -> None:
        work = program.buffer("work", self.work_bytes, in_clear=True)
        gather = partial(moves.gather, rows=self.rows)
        self.routines.call(program, moves.GATHER, gather, work, source, size)
        self._transpose_in(program, work)
        self._run_and_scatter(program, work, out, xored, size)

    def _numbered_batch(self, program: Program, blocks: NumberedBlocks) -> None:
        work, numbering = program.buffer("work", self.work_bytes, in_clear=True), blocks.numbering
        size = program.smaller(blocks.left, self.batch_blocks * program.block_bytes)
        number = partial(moves.number, rows=self.rows, numbering=numbering)
        self.routines.call(program, moves.NUMBER, number, work, blocks.fixed, blocks.number)
        if not moves.numbers_in_slices(numbering, self.rows):
            self._transpose_in(program, work)
        self._run_and_scatter(program, work, blocks.out, blocks.xored, size)
        blocks.skip(program, size)

    def _transpose_in(self, program: Program, work: Node) -> None:
        # In parts, each way has a routine with its own mark. A public input may borrow the other.
        is_public = self.in_parts and not any(word.taint for word in self.primitive.rounds.params)
        routine = moves.TRANSPOSE_OUT if is_public else moves.TRANSPOSE_IN
        self.routines.call(program, routine, moves.transpose, work, len(self.rows.inputs))

    def _run_and_scatter(
        self, program: Program, work: Node, out: Operand, xored: Var | None, size: Var
    ) -> None:
        if self.representation.withholds_output:
            choose = partial(moves.choose_lanes, rows=self.rows)
            self.routines.call(program, moves.CHOOSE_LANES, choose, work, size)
        program.call(self.rounds.name, program.keys, work)
        back = moves.TRANSPOSE_OUT if self.in_parts else moves.TRANSPOSE_IN
        self.routines.call(program, back, moves.transpose, work, len(self.rows.outputs))
        signature = moves.SCATTER_XORED if xored else moves.SCATTER
        scatter, sources = partial(moves.scatter, rows=self.rows), [xored] if xored else []
        self.routines.call(program, signature, scatter, work, out, size, *sources)

    def _slice_rounds(self, layout: KeyLayout) -> tuple[Function, Rows, int]:
        """Return the routine for the rounds, its rows, and how many slices it needs to work in."""
        rounds, unroll = self.primitive.rounds, self.primitive.variant.options.unroll
        builder = self.primitive.schedule.builder
        if has_lookups(rounds):
            return self._slice_tables()
        if not self.in_parts and can_expand(rounds):
            unrolling = Unrolling(unroll) if unroll else _EXPANDED_TRIP
            kernel = rounds if unroll == 0 else roll(rounds, builder, unrolling)
            return expand(kernel, builder), plain_rows(kernel), 0
        kernel = rolled_for_slices(rounds, builder, unroll)
        if self.setting.cipher.backward:  # both directions share the routines that fill the rows
            rows = plain_rows(kernel)
        else:
            kernel, rows = side_by_side(kernel, builder)
        function = with_fetches(kernel, builder, layout)
        representation = self.representation(layout.size, wanted=rows.wanted_lanes)
        sliced = slice_function(function, representation, rows.groups)
        return sliced, rows, representation.work_slices

    def _slice_tables(self) -> tuple[Function, Rows, int]:
        unroll, schedule = self.primitive.variant.options.unroll, self.primitive.schedule
        rounds = shape_linear_layers(self.primitive.rounds, schedule.builder, Style(spreads=True))
        kernel = rounds if unroll == 0 else roll(rounds, schedule.builder, Unrolling(unroll or 1))
        made = expand_with_tables(kernel, schedule.builder, self.gates, f"{self.rounds.name}_table")
        for name, function in made.routines.items():
            signature = local(name, "Looks up the cells from in to end.", "in", "out", "end")
            self.routines[name] = partial(Definition, signature, function, schedule)
        return made.rounds, plain_rows(kernel), made.work_slices
