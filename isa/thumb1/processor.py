"""The back end for 16-bit Thumb."""

from collections.abc import Sequence

from ...gen.backend.machine import Copy, Parking, PlacedStep, Registers, Routine, Slot
from ...gen.backend.processor import Processor
from ...gen.ir.nodes import Op
from ...gen.options import Cost
from ...gen.target.features import Features, Products
from ..thumb.instructions import CALL, LR, RETURN, SCRATCH_CLEARING
from . import instructions as t
from .cursors import walk_pointers
from .rules import RULES, branch, is_immediate
from .writer import Thumb1Writer

# A high register goes through a low one to be pushed, and again to be popped.
_FREE = (Parking(12, cycles=0), Parking(LR, cycles=2))
_SAVED = tuple(Parking(number, cycles=4) for number in range(8, 12))
_FOR_SPEED = Registers((t.LOW_REGISTERS,), parking=_FREE + _SAVED)
_FOR_SIZE = Registers((t.LOW_REGISTERS,), parking=_FREE)
_RESERVABLE = {f"r{number}": number for number in range(4, 12)}


class Thumb1(Processor):
    address_bits = 32
    template = "isa/thumb1/source.S.j2"
    features = Features(
        aligned=True,
        splits_accesses=True,
        keeps_operands_of=frozenset({Op.ADD, Op.SUB, Op.SHL, Op.SHR, Op.REVERSE}),
        products=Products(low=32),
        rotates=True,
        narrow_rotations=frozenset({(16, 8), (16, 15), (8, 7)}),
        rotates_by_secret=True,
        spreads=True,
        inverts_operand_of=frozenset({Op.AND}),
        is_immediate=is_immediate,
        operation_bytes=3.0,
        call=Cost(cycles=28, flash=10, ram=24),
    )
    rules = RULES
    branch = staticmethod(branch)
    writer = Thumb1Writer
    reservable = _RESERVABLE
    call_form, return_form = CALL, RETURN

    def register_sets(self, compact: bool) -> Sequence[Registers]:
        return [_FOR_SIZE if compact else _FOR_SPEED]

    def combine(self, routine: Routine, registers: Registers) -> None:
        walk_pointers(routine, registers)

    def scratch_clearing(self) -> Sequence[str]:
        return SCRATCH_CLEARING

    def cycles(self, steps: Sequence[PlacedStep]) -> int:
        copies = (step for step in steps if isinstance(step, Copy))
        on_stack = sum(Slot in (type(copy.to), type(copy.source)) for copy in copies)
        return super().cycles(steps) + on_stack
