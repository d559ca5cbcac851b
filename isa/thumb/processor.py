"""The back end for Thumb-2."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from ...gen.abi.signatures import Signature
from ...gen.backend.calls import word_arguments
from ...gen.backend.machine import (
    Allocated,
    Copy,
    Form,
    Instr,
    Location,
    Registers,
    Routine,
    Slot,
    Step,
)
from ...gen.backend.processor import Processor
from ...gen.backend.secrecy import Secrecy
from ...gen.backend.select import Selector
from ...gen.ir.nodes import Condition, Node, Op
from ...gen.options import Cost
from ...gen.target.features import Features
from ...gen.target.target import Listing, Symbols
from . import clearing, rules, writer
from . import instructions as t
from .advance import advance_pointers
from .gather_loads import gather_loads

# Registers that need no saving come first; for size, those with 16-bit encodings.
_FOR_SPEED = Registers(((0, 1, 2, 3, 12, t.LR, *range(4, 12)),))
_FOR_SIZE = Registers(((*range(8), 12, t.LR, *range(8, 12)),))
_SHIFTER = frozenset({Op.XOR, Op.AND, Op.OR, Op.ADD, Op.SUB, Op.HALVES})


@dataclass(frozen=True, kw_only=True)
class Thumb(Processor):
    dsp: bool

    address_bits = 32
    template = "isa/thumb/source.S.j2"

    @property
    def features(self) -> Features:
        def is_immediate(op: Op, constant: int, rotation: int) -> bool:
            return rules.with_constant(op, constant, rotation, self.dsp) is not None

        return Features(
            lane_arithmetic=self.dsp,
            halves=self.dsp,
            rotates_operand_of=_SHIFTER,
            is_immediate=is_immediate,
            operation_bytes=2.3,
            call=Cost(cycles=21, flash=10, ram=24),
        )

    @property
    def reservable(self) -> Mapping[str, int]:
        return {f"r{number}": number for number in range(4, 12)}

    def register_sets(self, compact: bool) -> Sequence[Registers]:
        registers = _FOR_SIZE if compact else _FOR_SPEED
        return registers, registers.without({writer.ThumbWriter.far})

    def can_frame(self, code: Allocated, registers: Registers) -> bool:
        framed = writer.ThumbWriter.trial(code)
        return framed.is_near or framed.far not in registers.banks[0]

    def arguments(self, signature: Signature) -> Sequence[tuple[str, Location]]:
        return word_arguments(signature, t.ARGUMENT_REGISTERS)

    def select(self, selector: Selector, node: Node) -> None:
        rules.RULES[node.op](selector, node, self.dsp)

    def branch(self, selector: Selector, condition: Condition, holds: bool) -> Instr:
        return rules.branch(selector, condition, holds)

    def leave(self, selector: Selector, results: Sequence[Node]) -> None:
        selector.emit(t.RETURN, [], results)

    def combine(self, routine: Routine, registers: Registers) -> None:
        gather_loads(routine.body)
        advance_pointers(routine.body)

    def prepare_for_secrets(
        self, routine: Routine, registers: Registers, secrecy: Secrecy
    ) -> Registers:
        if secrecy.transitions:
            clearing.forbid_overwriting(routine)
        return registers.without({clearing.ZERO})

    def clear_secrets(self, code: Allocated, secrecy: Secrecy) -> Allocated:
        return clearing.clear_secrets(code, secrecy)

    def cycles(self, steps: Sequence[Step]) -> int:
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

    def write(self, code: Allocated, signature: Signature, symbols: Symbols) -> Listing:
        return writer.ThumbWriter(code, signature, symbols).write()
