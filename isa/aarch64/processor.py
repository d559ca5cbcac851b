"""The back end for AArch64."""

from collections.abc import Mapping, Sequence

from ...gen.abi.signatures import Signature
from ...gen.backend.calls import word_arguments
from ...gen.backend.hide_latency import hide_latency
from ...gen.backend.machine import Allocated, Instr, Location, Registers, Routine
from ...gen.backend.processor import Processor
from ...gen.backend.select import Selector
from ...gen.ir.nodes import Condition, Node, Op
from ...gen.ir.simd import is_simd
from ...gen.options import Cost, Options
from ...gen.target.features import Features, SimdUnit
from ...gen.target.target import Listing, Symbols
from ..neon.rules import SIMD_BANK, select_simd
from . import instructions as a
from . import rules
from .registers import ARGUMENTS, KEY_WINDOW, USABLE
from .simd import FORMS
from .strict import select_strict_access
from .writer import Arm64Writer


class Arm64(Processor):
    address_bits = 64
    template = "isa/aarch64/source.S.j2"
    header_template = "isa/aarch64/header.h.j2"

    @property
    def features(self) -> Features:
        return Features(
            rotates_operand_of=frozenset({Op.XOR, Op.AND, Op.OR}),
            is_immediate=lambda *operation: rules.with_constant(*operation) is not None,
            simd=SimdUnit(len(USABLE.banks[SIMD_BANK]), len(KEY_WINDOW)),
            operation_bytes=2.7,
            call=Cost(cycles=8, flash=16, ram=48),
        )

    def defaults(self, compact: bool) -> Options:
        """Prefers tables for linear functions: they are in registers, so they leak nothing."""
        return Options(tables="linear")

    @property
    def reservable(self) -> Mapping[str, int]:
        return {f"x{number}": number for number in range(19, 29)}

    def register_sets(self, compact: bool) -> Sequence[Registers]:
        return [USABLE]

    def arguments(self, signature: Signature) -> Sequence[tuple[str, Location]]:
        return word_arguments(signature, ARGUMENTS)

    def select(self, selector: Selector, node: Node) -> None:
        if node.op in (Op.LOAD, Op.STORE) and node.access.strict:
            select_strict_access(selector, node)
        elif is_simd(node.type) and node.op is not Op.LOAD:
            select_simd(selector, node, FORMS)
        else:
            rules.RULES[node.op](selector, node)

    def branch(self, selector: Selector, condition: Condition, holds: bool) -> Instr:
        return rules.branch(selector, condition, holds)

    def leave(self, selector: Selector, results: Sequence[Node]) -> None:
        selector.emit(a.RETURN, [], results)

    def combine(self, routine: Routine, registers: Registers) -> None:
        hide_latency(routine.body, SIMD_BANK, len(registers.banks[SIMD_BANK]) - len(KEY_WINDOW) - 1)

    def write(self, code: Allocated, signature: Signature, symbols: Symbols) -> Listing:
        return Arm64Writer(code, signature, symbols).write()
