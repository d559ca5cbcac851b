"""The back end for AArch64."""

from collections.abc import Sequence

from ...gen.backend.hide_latency import hide_latency
from ...gen.backend.machine import Registers, Routine
from ...gen.backend.processor import Processor
from ...gen.backend.select import Selector
from ...gen.ir.nodes import Node, Op
from ...gen.ir.simd import is_simd
from ...gen.options import Cost
from ...gen.target.features import Features, Products, SimdUnit
from ..arm.pairs import PairForms, pair_accesses
from ..neon.rules import SIMD_BANK, select_simd
from . import instructions as a
from .registers import KEY_WINDOW, SCRATCH, USABLE
from .rules import RULES, branch, resizes_in_place, with_constant
from .simd import FORMS
from .strict import select_strict_access
from .writer import Arm64Writer

_RESERVABLE = {f"x{number}": number for number in range(19, 29)}
_SIZES = {a.access(stores, size, "scaled"): size for stores in (False, True) for size in (4, 8)}
_PAIRS = PairForms(
    lambda instr: _SIZES.get(instr.form, 0), a.pair, a.PAIR_REACH, a.immediate("add", "x")
)


class Arm64(Processor):
    address_bits = 64
    template = "isa/aarch64/source.S.j2"
    header_template = "isa/aarch64/header.h.j2"
    features = Features(
        long_words=True,
        products=Products(low=32, whole=32),  # on small cores, longer operands can end one early
        rotates_by_secret=True,
        rotates_operand_of=frozenset({Op.XOR, Op.AND, Op.OR}),
        inverts_operand_of=frozenset({Op.XOR, Op.AND, Op.OR}),
        is_immediate=lambda *operation: with_constant(*operation) is not None,
        simd=SimdUnit(len(USABLE.banks[SIMD_BANK]), len(KEY_WINDOW)),
        operation_bytes=2.7,
        call=Cost(cycles=8, flash=16, ram=48),
    )
    rules = RULES
    branch = staticmethod(branch)
    resizes_in_place = staticmethod(resizes_in_place)
    writer = Arm64Writer
    reservable = _RESERVABLE
    call_form, return_form = a.CALL, a.RETURN
    # The other registers then keep keys from block to block. On seven ciphers, llvm-mca's
    # Cortex-A55 is quicker with 8 than with 4, or with no limit.
    longest_load_group = 8

    def register_sets(self, compact: bool) -> Sequence[Registers]:
        return [USABLE, USABLE.without({SCRATCH})]

    def scratch_clearing(self) -> Sequence[str]:
        """Restoring the low half of a preserved SIMD register has zeroed its high half."""
        words = (f"mov x{number}, #0" for number in range(1, 18))
        vectors = (f"movi v{number}.2d, #0" for number in (*range(8), *range(16, 32)))
        return [*words, *vectors, "cmp x1, x1"]

    def select(self, selector: Selector, node: Node) -> None:
        if node.op in (Op.LOAD, Op.STORE) and node.access.strict:
            select_strict_access(selector, node)
        elif is_simd(node.type) and node.op is not Op.LOAD:
            select_simd(selector, node, FORMS)
        else:
            super().select(selector, node)

    def combine(self, routine: Routine, registers: Registers) -> None:
        pair_accesses(routine, registers, _PAIRS)
        hide_latency(routine.body, SIMD_BANK, len(registers.banks[SIMD_BANK]) - len(KEY_WINDOW) - 1)
