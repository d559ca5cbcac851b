"""The pipeline from a function of the C interface, in word-level IR, to machine code."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from ..abi.key_layout import KeyLayout
from ..abi.signatures import Signature
from ..backend.allocate import allocate
from ..backend.any_alignment import group_accesses
from ..backend.check_allocation import check_allocation
from ..backend.machine import Allocated, NeedsFrame, Registers, Routine
from ..backend.processor import Processor
from ..backend.rematerialize import place_floating
from ..backend.select import select
from ..backend.sink import sink
from ..ir.builder import Builder
from ..ir.nodes import BYTE, U32, Function, Kind
from ..options import Variant
from ..passes.bytes.split_bytes import split_bytes
from ..passes.bytes.step_rotations import step_rotations
from ..passes.bytes.two_address import order_for_two_addresses
from ..passes.keys.fetch_early import fetch_early
from ..passes.loops.hoist_invariants import hoist_invariants
from ..passes.memory.align_accesses import align_accesses
from ..passes.memory.place_tables import place_tables
from ..passes.words.pending_rotations import KeyForms, pend_rotations
from ..passes.words.plain_shifts import plain_shifts
from ..passes.words.represent import represent
from ..passes.words.split_wide import split_wide
from ..target.features import Features
from ..target.target import Target

Pass = Callable[[Function], Function]


@dataclass
class Lowering:
    """Lowers the functions of one direction, which share a key structure."""

    target: Target
    variant: Variant
    schedule: Builder
    layout: KeyLayout = field(default_factory=KeyLayout)
    key_forms: KeyForms = field(default_factory=set)

    def passes(self) -> Sequence[Pass]:
        target = self.target
        if not isinstance(target, Processor):
            return [lambda f: fetch_early(f, self.layout, target.address, target.size)]
        features = target.features
        in_flash = self.variant.options.table_memory == "flash"
        fit = self._into_bytes if features.register == BYTE else self._into_words
        return [*fit(features), lambda f: place_tables(f, features.tables, in_flash)]

    def _into_words(self, features: Features) -> Sequence[Pass]:
        target, repeats = self.target, self.variant.options.tables == "linear"
        address, size = (target.address, target.size) if target.address_bits > 32 else (U32, U32)
        return [
            *self._strict_alignment(features),
            lambda f: split_wide(f, self.builder(), U32.bits),
            lambda f: represent(f, self.builder(), features, repeats),
            lambda f: (
                pend_rotations(f, self.builder(), features, self.key_forms)
                if features.rotates_operand_of
                else plain_shifts(f, self.builder())
            ),
            lambda f: fetch_early(f, self.layout, address, size),
            hoist_invariants,
        ]

    def _strict_alignment(self, features: Features) -> Sequence[Pass]:
        options = self.variant.options
        if features.aligned or not options.strict_alignment:
            return []
        # A test takes room, and gives protected code a second path to fault or to leak on.
        may_test = not self.variant.compact and options.protection in (None, "none", "bitsliced")
        return [lambda f: align_accesses(f, self.builder(), may_test)]

    def _into_bytes(self, features: Features) -> Sequence[Pass]:
        address, size = self.target.address, self.target.size
        return [
            lambda f: step_rotations(f, self.builder(), features.multiplies),
            order_for_two_addresses,
            lambda f: split_bytes(f, self.builder(), {Kind.WORD}),
            lambda f: fetch_early(f, self.layout, address, size, BYTE),
            hoist_invariants,
            lambda f: split_bytes(f, self.builder(), {Kind.SIZE, Kind.ADDRESS}),
        ]

    def lower(self, function: Function) -> Function:
        for run in self.passes():
            function = run(function)
        return function

    def builder(self) -> Builder:
        return Builder(schedule=self.schedule)

    def machine_code(self, function: Function, signature: Signature) -> Allocated:
        processor = self.target
        assert isinstance(processor, Processor)
        reserved = processor.reserved(self.variant.options.reserve or ())
        for offered in processor.register_sets(self.variant.compact):
            registers = offered.without(reserved)
            with suppress(NeedsFrame):
                allocated = self.allocate(select(function, processor, signature), registers)
                if processor.can_frame(allocated, registers):
                    break
        check_allocation(allocated, registers)
        return allocated

    def allocate(self, routine: Routine, registers: Registers) -> Allocated:
        assert isinstance(self.target, Processor)
        if self.target.features.register != BYTE:  # byte code comes in a good order
            sink(routine)
        place_floating(routine, registers)
        group_accesses(routine.body, registers)
        self.target.combine(routine, registers)
        return allocate(routine, registers)
