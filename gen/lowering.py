"""The pipeline from a function of the C interface, in word-level IR, to its text."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from roundsmith.gen.backend.allocate import allocate
from roundsmith.gen.backend.check_allocation import check_allocation
from roundsmith.gen.backend.floating import place_floating
from roundsmith.gen.backend.machine import Allocated
from roundsmith.gen.backend.select import select
from roundsmith.gen.backend.sink import sink
from roundsmith.gen.ir.builder import Builder
from roundsmith.gen.ir.nodes import U32, Function
from roundsmith.gen.modes.signatures import Signature
from roundsmith.gen.passes.fetch_early import fetch_early
from roundsmith.gen.passes.hoist_invariants import hoist_invariants
from roundsmith.gen.passes.key_layout import KeyLayout
from roundsmith.gen.passes.pending import KeyForms, pend_rotations
from roundsmith.gen.passes.represent import represent
from roundsmith.gen.passes.split_wide import split_wide
from roundsmith.gen.target import Processor, Target

Pass = Callable[[Function], Function]


@dataclass
class Lowering:
    """Lowers the functions of one direction, which share a key structure."""

    target: Target
    schedule: Builder
    layout: KeyLayout = field(default_factory=KeyLayout)
    key_forms: KeyForms = field(default_factory=set)

    def passes(self) -> Sequence[Pass]:
        target = self.target
        if not isinstance(target, Processor):
            return [lambda f: fetch_early(f, self.layout, target.address, target.size)]
        return [
            lambda f: split_wide(f, self._builder(), U32.bits),
            lambda f: represent(f, self._builder(), target.features),
            lambda f: pend_rotations(f, self._builder(), target.features, self.key_forms),
            lambda f: fetch_early(f, self.layout, U32, U32),
            hoist_invariants,
        ]

    def lower(self, function: Function) -> Function:
        for run in self.passes():
            function = run(function)
        return function

    def _builder(self) -> Builder:
        return Builder(schedule=self.schedule)


def machine_code(
    function: Function, signature: Signature, processor: Processor, compact: bool
) -> Allocated:
    registers = processor.registers(compact)
    routine = select(function, processor, [parameter.name for parameter in signature.parameters])
    sink(routine)
    place_floating(routine, len(registers.order))
    processor.combine(routine)
    allocated = allocate(routine, registers)
    check_allocation(allocated, registers)
    return allocated
