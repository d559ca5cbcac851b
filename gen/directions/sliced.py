"""Bitsliced code: plain, masked, or masked and hardened against transitions."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from ..abi.key_layout import KeyLayout
from ..abi.signatures import Signature, local
from ..backend.allocate import allocate
from ..backend.machine import Allocated, Registers, Routine, Value
from ..backend.processor import Processor
from ..backend.rematerialize import place_floating
from ..engines.bitsliced.expand import can_expand, expand
from ..engines.bitsliced.kernel import (
    Rows,
    plain_rows,
    rolled_for_slices,
    side_by_side,
    slice_function,
    with_fetches,
)
from ..engines.bitsliced.loops import Shape, Sliced
from ..engines.bitsliced.steps import LANES, SLICE_BYTES
from ..errors import InputError
from ..ir.builder import Builder, Folding
from ..ir.nodes import Function, Mark, Op, nodes
from ..modes import sliced
from ..modes.set_key import set_key
from ..passes.loops.roll import Unrolling, roll
from ..passes.memory.place_tables import place_tables
from ..passes.words.plain_shifts import plain_shifts
from ..pipeline.lowering import Lowering, Pass
from ..program.program import Program
from ..protect.masking.wires import Secrets
from .plain import Direction, Lowered

_EXPANDED_TRIP = Unrolling(operations=200)  # of about 10 KB


@dataclass
class _Guarded(Lowering):
    """For a routine that handles secrets. No pass touches one that is `as_written`."""

    secrets: Secrets | None = None
    as_written: bool = field(default=False)

    def passes(self) -> Sequence[Pass]:
        assert isinstance(self.target, Processor)
        features = self.target.features
        if not self.as_written:
            return super().passes()
        shifts: list[Pass] = [lambda f: plain_shifts(f, self.builder())]
        return [
            *shifts * (not features.rotates_operand_of),
            lambda f: place_tables(f, features.tables, False),
        ]

    def allocate(self, routine: Routine, registers: Registers) -> Allocated:
        assert isinstance(self.target, Processor)
        secrets = self.secrets
        if secrets:
            registers = self.target.prepare_for_secrets(routine, registers, secrets)
        if not self.as_written:
            return super().allocate(routine, registers)
        place_floating(routine, registers)

        def clashes(new: Value, old: Value) -> bool:
            return bool(secrets and secrets.clash(new, old))

        return allocate(routine, registers, clashes if secrets and secrets.transitions else None)

    def machine_code(self, function: Function, signature: Signature) -> Allocated:
        assert isinstance(self.target, Processor)
        code = super().machine_code(function, signature)
        return self.target.clear_secrets(code, self.secrets) if self.secrets else code


class Bitsliced(Direction):
    families: tuple[str, ...] = ("thumb", "rv32i")
    shares, transitions = 1, False
    note = (
        "Bitsliced: a call costs a whole batch, however short its message. The variant fast suits "
        "single blocks."
    )

    @property
    def rolls(self) -> bool:
        return True

    def lower(self, lowered: Lowered) -> None:
        cipher, verb = self.cipher, self.verb if self.cipher.key_words else self.in_place_name
        self.refuse_tables()
        routine = local(
            f"{verb}_slices", "Runs the rounds on the slices in the work area.", "k", "work"
        )
        rows, work_slices = self.lower_rounds(lowered, routine)
        work_slices = max(work_slices, LANES * max(len(rows.inputs), len(rows.outputs)))
        batch = sliced.Batch(rows, routine.name, SLICE_BYTES * work_slices, self.shares > 1)
        if self.forwards:
            self.lower_helpers(lowered, rows)
        lowered.batch_blocks = batch.blocks
        for program in self.modes(batch):
            lowered.add(program.signature, program.finish(), self.plain_lowering())
        if cipher.key_words:
            self.lower_setters(lowered)
            lowered.layouts["key" if self.forwards else "decrypt_key"] = self.stored_layout()

    def refuse_tables(self) -> None:
        schedule = nodes(self.schedule.finish().body) if self.shares > 1 else ()
        if any(node.op is Op.LOOKUP for node in (*nodes(self.kernel.body), *schedule)):
            place = next(
                n for n in nodes(self.cipher.forward.body) if n.op is Op.LOOKUP
            ).origin.place
            raise InputError(
                f"{place}: a table look-up cannot be {('bitsliced', 'masked')[self.shares - 1]}; "
                "write it with logic, sums and rotations, or ask for neither slices nor masks"
            )

    def stored_layout(self) -> KeyLayout:
        return self.lowering.layout

    def lower_rounds(self, lowered: Lowered, routine: Signature) -> tuple[Rows, int]:
        unroll, layout = self.variant.options.unroll, self.lowering.layout
        if self.shares == 1 and can_expand(self.kernel):
            unrolling = Unrolling(unroll) if unroll else _EXPANDED_TRIP
            kernel = self.kernel if unroll == 0 else roll(self.kernel, self.schedule, unrolling)
            lowered.add(routine, expand(kernel, self.schedule), self.lowering)
            return plain_rows(kernel), 0
        kernel = rolled_for_slices(self.kernel, self.schedule, unroll)
        # Both directions share the routines that fill the rows, so theirs must be alike.
        kernel, rows = (
            (kernel, plain_rows(kernel))
            if self.cipher.backward
            else side_by_side(kernel, self.schedule)
        )
        function = with_fetches(kernel, self.schedule, layout, takes_keys=True)
        wanted = rows.wanted_lanes
        free = wanted.stop if self.shares > 1 else wanted.start
        shape = Shape(self.shares, rows.groups, layout.size, wanted_at=wanted.start, random_at=free)
        made = slice_function(function, 1, shape, secret_input=self.cipher.kind != "stream")
        self.add_sliced(lowered, routine, made)
        return rows, made.work_slices

    def guarded(self, secrets: Secrets, as_written: bool = False) -> Lowering:
        secret = replace(secrets, transitions=self.transitions) if self.shares > 1 else None
        return _Guarded(
            self.target, self.variant, self.schedule, secrets=secret, as_written=as_written
        )

    def add_sliced(self, lowered: Lowered, signature: Signature, made: Sliced) -> None:
        lowered.add(
            signature, made.function, self.guarded(Secrets(made.wires, made.replaced), True)
        )

    def lower_helpers(self, lowered: Lowered, rows: Rows) -> None:
        for program, mark in self.helpers(rows):
            lowered.add(program.signature, program.finish(), self.guarded(Secrets(mark=mark)))

    def new(self, signature: Signature) -> Program:
        return Program(self.setting, signature)

    def helpers(self, rows: Rows) -> Iterator[tuple[Program, str]]:
        """Each with its mark. A stream cipher's input is public, and needs none."""
        kind = self.cipher.kind
        yield sliced.transpose(self.new(sliced.TRANSPOSE_IN)), Mark.MASKING * (kind != "stream")
        if kind != "stream":
            yield sliced.gather(self.new(sliced.GATHER), rows), Mark.MASKING
            yield sliced.scatter(self.new(sliced.SCATTER), rows), Mark.REVEALED
        if kind != "permutation":  # its rows replace the last batch's output
            yield sliced.number(self.new(sliced.NUMBER), rows), Mark.MASKING
            yield sliced.scatter(self.new(sliced.SCATTER_XORED), rows), Mark.REVEALED

    def modes(self, batch: sliced.Batch) -> Iterator[Program]:
        if self.cipher.kind == "stream":
            yield sliced.stream(self.program("xor"), batch)
        elif self.cipher.kind == "permutation":
            yield sliced.blocks(self.program(self.in_place_name), batch)
        else:
            yield sliced.blocks(self.program(self.verb), batch)
            yield sliced.blocks(self.program(f"{self.verb}_blocks"), batch)
            if self.forwards:
                yield sliced.counter_mode(self.program("ctr"), batch)


_MODEL = (
    " That is a result for single samples in a simulated model; nothing was measured on silicon. "
    "The key structure holds two shares. Your generator must give fresh, uniform bytes: with "
    "others, nothing is masked. A call costs a whole batch, however short its message. The _update "
    "functions keep unmasked keystream in their state."
)


class Masked(Bitsliced):
    families = ("thumb",)
    uses_random = takes_shares = True
    shares = 2
    note = (
        "Masking: between masking the input and revealing the output, no single value depends on a "
        "secret. WARNING: transitions between values do leak; masked-hardened removes those."
        + _MODEL
    )

    def helpers(self, rows: Rows) -> Iterator[tuple[Program, str]]:
        yield from super().helpers(rows)
        yield sliced.transpose(self.new(sliced.TRANSPOSE_OUT)), Mark.REVEALED
        # Its table replaces the last batch's output.
        yield sliced.choose_lanes(self.new(sliced.CHOOSE_LANES), rows), Mark.MASKING
        yield sliced.forget(self.new(sliced.FORGET)), Mark.REVEALED
        if self.cipher.key_words:
            yield sliced.mask_bytes(self.new(sliced.MASK_KEY)), Mark.MASKING
            yield sliced.mask_bytes(self.new(sliced.MASK_SHARE)), ""

    def stored_layout(self) -> KeyLayout:
        return self.lowering.layout.repeated(self.shares)

    def lower_setters(self, lowered: Lowered) -> None:
        layout, constants = self.lowering.layout, Builder(Folding.NONE)
        routine = local(
            f"{self.verb}_schedule", "Runs the key schedule on two shares.", "k", "shares"
        )
        for suffix in ("", "_shares"):
            program = sliced.set_key(self.program(f"set_{self.verb}_key{suffix}"), routine.name)
            lowered.add(program.signature, program.finish(), self.plain_lowering())
        setter = roll(set_key(self.setting, layout, self.last_described), constants, Unrolling())
        function = with_fetches(setter, constants, KeyLayout(), takes_keys=False)
        shape = Shape(self.shares, 1, sliced.key_plane(program), layout.size)
        self.add_sliced(lowered, routine, slice_function(function, 2, shape, secret_input=False))


class MaskedHardened(Masked):
    transitions = True
    note = (
        "Masking: between masking the input and revealing the output, no single value depends on a "
        "secret, and no single transition in a register, the ALU's operand registers, the memory "
        "bus or a memory cell." + _MODEL
    )
