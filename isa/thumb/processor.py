"""The back end for Thumb-2."""

from collections.abc import Sequence
from dataclasses import dataclass

from ...gen.backend.machine import (
    Allocated,
    Copy,
    Form,
    Placed,
    PlacedStep,
    Registers,
    Routine,
    Slot,
)
from ...gen.backend.processor import Processor
from ...gen.backend.secrecy import Secrecy
from ...gen.backend.short_encodings import ShortEncoding
from ...gen.ir.nodes import Op
from ...gen.options import Cost
from ...gen.target.features import Features, Products
from . import clearing, latches
from . import instructions as t
from .advance import advance_pointers
from .gather_loads import gather_loads
from .narrow import narrow_encoding
from .rules import RULES, branch, with_constant
from .writer import ThumbWriter

# Registers that need no saving come first; for size, those with 16-bit encodings.
_FOR_SPEED = Registers(((0, 1, 2, 3, 12, t.LR, *range(4, 12)),))
_FOR_SIZE = Registers(((*range(8), 12, t.LR, *range(8, 12)),))
_RESERVABLE = {f"r{number}": number for number in range(4, 12)}
_SHIFTER = frozenset({Op.XOR, Op.AND, Op.OR, Op.ADD, Op.SUB, Op.HALVES})


@dataclass(frozen=True, kw_only=True)
class Thumb(Processor):
    dsp: bool

    address_bits = 32
    template = "isa/thumb/source.S.j2"
    rules = RULES
    branch = staticmethod(branch)
    writer = ThumbWriter
    reservable = _RESERVABLE
    call_form, return_form = t.CALL, t.RETURN
    load_stall = 1

    @property
    def features(self) -> Features:
        def is_immediate(op: Op, constant: int, rotation: int, bits: int = 32) -> bool:
            return with_constant(op, constant, rotation, self.dsp) is not None

        return Features(
            lane_arithmetic=self.dsp,
            halves=self.dsp,
            products=Products(low=32, whole=32 if self.dsp else 0, adds_two=self.dsp),
            rotates_by_secret=True,
            rotates_operand_of=_SHIFTER,
            inverts_operand_of=frozenset({Op.AND, Op.OR}),
            is_immediate=is_immediate,
            keys_in_any_order=True,
            operation_bytes=2.3,
            call=Cost(cycles=21, flash=10, ram=24),
        )

    def register_sets(self, compact: bool) -> Sequence[Registers]:
        registers = _FOR_SIZE if compact else _FOR_SPEED
        return registers, registers.without({ThumbWriter.far})

    def short_encoding(self, placed: Placed) -> ShortEncoding | None:
        return narrow_encoding(placed)

    def combine(self, routine: Routine, registers: Registers) -> None:
        gather_loads(routine.body)
        advance_pointers(routine.body)

    def prepare_for_secrets(
        self, routine: Routine, registers: Registers, secrecy: Secrecy
    ) -> Registers:
        if secrecy.transitions:
            latches.forbid_overwriting(routine)
        return registers.without({latches.ZERO})

    def clear_secrets(self, code: Allocated, secrecy: Secrecy) -> Allocated:
        return clearing.clear_secrets(code, secrecy)

    def scratch_clearing(self) -> Sequence[str]:
        lane_flags = ["uadd8 r1, r1, r1"] if self.dsp else []
        return [*t.SCRATCH_CLEARING, *lane_flags]

    def cycles(self, steps: Sequence[PlacedStep]) -> int:
        total, after_load = 0, False
        for step in steps:
            if isinstance(step, Copy):
                form: Form = t.LOAD[4] if isinstance(step.source, Slot) else t.MOV
            else:
                form = step.instr.form
            single_load = form.loads and not form.tied
            total += form.cycles - (single_load and after_load)
            after_load = single_load
        return total
