"""Runs 32 blocks at once, with one bit of each in a register.

A batch is gathered into the rows of a work area, transposed, run, transposed back and scattered.
Each of those steps is a local routine.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from ...abi.key_layout import KeyLayout
from ...abi.signatures import Signature, local, verb
from ...errors import InputError
from ...ir.builder import Builder, Folding
from ...ir.nodes import Mark, Node, Op, nodes
from ...passes.loops.roll import Unrolling, roll
from ...program.blocks import Blocks, NumberedBlocks, StoredBlocks
from ...program.engine import Engine, Primitive
from ...program.program import Definition, Operand, Program, Var, whole_words
from ...protect.masking.wires import Secrets
from . import rows as moves
from .expand import can_expand, expand
from .kernel import Rows, plain_rows, rolled_for_slices, side_by_side, slice_function, with_fetches
from .loops import Shape, Sliced
from .steps import LANES, SLICE_BYTES

_EXPANDED_TRIP = Unrolling(operations=200)  # of about 10 KB


class BitslicedEngine(Engine):
    note = (
        "Bitsliced: a call costs a whole batch, however short its message. The variant fast suits "
        "single blocks."
    )

    def __init__(self, primitive: Primitive, shares: int = 1, transitions: bool = False) -> None:
        super().__init__(primitive)
        self.shares, self.transitions, cipher = shares, transitions, self.setting.cipher
        self._refuse_tables()
        keyless = "inverse" if primitive.backward else "permute"
        name = verb(primitive.backward) if cipher.key_words else keyless
        self.rounds = local(
            f"{name}_slices", "Runs the rounds on the slices in the work area.", "k", "work"
        )
        definition, self.rows, work_slices = self._slice_rounds()
        self.routines[self.rounds.name] = lambda: definition
        matrices = max(len(self.rows.inputs), len(self.rows.outputs))
        self.work_bytes = SLICE_BYTES * max(work_slices, LANES * matrices)
        self.batch_blocks = LANES // self.rows.groups

    @property
    def best_batch(self) -> int:
        return self.batch_blocks

    @property
    def key_layout(self) -> KeyLayout:
        layout = super().key_layout
        return layout.repeated(self.shares) if self.shares > 1 else layout

    def one(self, program: Program, out: Operand, source: Operand) -> None:
        self._stored_batch(program, out, source, None, program.var(program.block_bytes))

    def run(self, program: Program, blocks: Blocks) -> None:
        block = program.block_bytes
        with program.while_(blocks.any_left, *blocks.cursors):
            if isinstance(blocks, NumberedBlocks):
                self._numbered_batch(program, blocks)
            else:
                assert isinstance(blocks, StoredBlocks)
                count = program.smaller(blocks.left, self.batch_blocks)
                size = Var(program.times(count.node, block))
                self._stored_batch(program, blocks.out, blocks.source, blocks.xored, size)
                for pointer in blocks.pointers:
                    program.add(pointer, size)
                program.subtract(blocks.left, count)

    def _stored_batch(
        self, program: Program, out: Operand, source: Operand, xored: Var | None, size: Var
    ) -> None:
        work = program.buffer("work", self.work_bytes)
        gather = partial(moves.gather, rows=self.rows)
        self._call(program, moves.GATHER, gather, Mark.MASKING, work, source, size)
        self._transpose_in(program, work, Mark.MASKING)
        self._run_and_scatter(program, work, out, xored, size)

    def _numbered_batch(self, program: Program, blocks: NumberedBlocks) -> None:
        work, numbering = program.buffer("work", self.work_bytes), blocks.numbering
        size = program.smaller(blocks.left, self.batch_blocks * program.block_bytes)
        number = partial(moves.number, rows=self.rows, numbering=numbering)
        # Its rows replace the last batch's output.
        self._call(program, moves.NUMBER, number, Mark.MASKING, work, blocks.fixed, blocks.number)
        if not moves.numbers_in_slices(numbering, self.rows):
            self._transpose_in(program, work, Mark.MASKING if numbering.in_last_byte else "")
        self._run_and_scatter(program, work, blocks.out, blocks.xored, size)
        blocks.advance_by(program, size, program.blocks_begun(size))

    def _transpose_in(self, program: Program, work: Node, mark: str) -> None:
        self._call(program, moves.TRANSPOSE_IN, moves.transpose, mark, work, len(self.rows.inputs))

    def _run_and_scatter(
        self, program: Program, work: Node, out: Operand, xored: Var | None, size: Var
    ) -> None:
        if self.shares > 1:  # its table replaces the last batch's output
            choose = partial(moves.choose_lanes, rows=self.rows)
            self._call(program, moves.CHOOSE_LANES, choose, Mark.MASKING, work, size)
        program.call(self.rounds.name, program.keys, work)
        back = moves.TRANSPOSE_OUT if self.shares > 1 else moves.TRANSPOSE_IN
        self._call(program, back, moves.transpose, Mark.REVEALED, work, len(self.rows.outputs))
        signature = moves.SCATTER_XORED if xored else moves.SCATTER
        scatter, sources = partial(moves.scatter, rows=self.rows), [xored] if xored else []
        self._call(program, signature, scatter, Mark.REVEALED, work, out, size, *sources)

    def _call(
        self,
        program: Program,
        signature: Signature,
        body: Callable[[Program], None],
        mark: str,
        *arguments: Operand,
    ) -> None:
        def define() -> Definition:
            routine = Program(self.setting, signature)
            body(routine)
            return routine.finish()._replace(secrets=self._secrets(Secrets(mark=mark)))

        self.routines.setdefault(signature.name, define)
        program.call(signature.name, *arguments)

    def set_key(self, program: Program, structure: Operand, key: Operand) -> None:
        """With shares, `key` has each in whole words, one after the other."""
        if self.shares == 1:
            super().set_key(program, structure, key)
            return
        name = f"{verb(self.primitive.backward)}_schedule"
        routine = local(name, "Runs the key schedule on two shares.", "k", "shares")
        self.routines[name] = partial(self._slice_setter, routine)
        program.call(name, structure, key)

    def _slice_setter(self, routine: Signature) -> Definition:
        constants, layout = Builder(Folding.NONE), self.primitive.schedule.layout
        setter = roll(self.setter(), constants, Unrolling())
        function = with_fetches(setter, constants, KeyLayout(), takes_keys=False)
        shape = Shape(self.shares, 1, whole_words(self.setting.cipher.key_bytes), layout.size)
        return self._as_written(routine, slice_function(function, 2, shape, secret_input=False))

    def _slice_rounds(self) -> tuple[Definition, Rows, int]:
        rounds, schedule, cipher = (
            self.primitive.rounds,
            self.primitive.schedule,
            self.setting.cipher,
        )
        unroll, builder, layout = (
            self.primitive.variant.options.unroll,
            schedule.builder,
            schedule.layout,
        )
        if self.shares == 1 and can_expand(rounds):
            unrolling = Unrolling(unroll) if unroll else _EXPANDED_TRIP
            kernel = rounds if unroll == 0 else roll(rounds, builder, unrolling)
            return Definition(self.rounds, expand(kernel, builder), schedule), plain_rows(kernel), 0
        kernel = rolled_for_slices(rounds, builder, unroll)
        # Both directions share the routines that fill the rows, so theirs must be alike.
        kernel, rows = (
            (kernel, plain_rows(kernel)) if cipher.backward else side_by_side(kernel, builder)
        )
        function = with_fetches(kernel, builder, layout, takes_keys=True)
        wanted = rows.wanted_lanes
        free = wanted.stop if self.shares > 1 else wanted.start
        shape = Shape(self.shares, rows.groups, layout.size, wanted_at=wanted.start, random_at=free)
        made = slice_function(function, 1, shape, secret_input=cipher.kind != "stream")
        return self._as_written(self.rounds, made), rows, made.work_slices

    def _secrets(self, secrets: Secrets) -> Secrets | None:
        return replace(secrets, transitions=self.transitions) if self.shares > 1 else None

    def _as_written(self, signature: Signature, made: Sliced) -> Definition:
        secrets = self._secrets(Secrets(made.wires, made.replaced))
        return Definition(signature, made.function, self.primitive.schedule, secrets, True)

    def _refuse_tables(self) -> None:
        schedule = nodes(self.primitive.schedule.builder.finish().body) if self.shares > 1 else ()
        if any(node.op is Op.LOOKUP for node in (*nodes(self.primitive.rounds.body), *schedule)):
            described = nodes(self.setting.cipher.forward.body)
            place = next(node for node in described if node.op is Op.LOOKUP).origin.place
            raise InputError(
                f"{place}: a table look-up cannot be {('bitsliced', 'masked')[self.shares - 1]}; "
                "write it with logic, sums and rotations, or ask for neither slices nor masks"
            )
