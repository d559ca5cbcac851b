"""The back end for ARMv7-A with NEON."""

from collections.abc import Sequence
from dataclasses import replace

from ...gen.backend.hide_latency import hide_latency
from ...gen.backend.machine import Form, Instr, Placed, Registers, Routine
from ...gen.backend.select import Selector
from ...gen.ir.nodes import U32, Node, Op
from ...gen.ir.simd import SIMD_BYTES, is_simd
from ...gen.target.features import Features, Products, SimdUnit
from ..arm.pairs import PairForms, pair_accesses
from ..neon.rules import SIMD_BANK, select_simd
from ..thumb import instructions as t
from ..thumb.processor import Thumb
from . import simd
from .simd import Q
from .writer import FAR, NeonWriter

_SIMD_REGISTERS = (*range(Q + 8, Q + 16), *range(Q, Q + 8))  # those that need no saving come first
_CALL = replace(t.CALL, clobbers=t.CALL_CLOBBERS.union(_SIMD_REGISTERS[:-4]))  # all but q4 to q7
_PAIR_REACH = 255  # words
_LOAD_PAIR = Form(
    "ldrd {d[0]}, {d[1]}, [{s[0]}, #{i[0]}]",
    accepts=lambda at: not at % 4 and abs(at) <= 4 * _PAIR_REACH,
    cycles=t.LOAD[4].cycles + 1,
    loads=True,
)


def _size_in_pair(instr: Instr) -> int:
    """LDRD needs an aligned address, which only the key structure promises."""
    is_key = instr.form is t.LOAD[4] and instr.defs[0].role == "precomputed"
    return 4 if is_key and not instr.immediates[0] % 4 else 0


_PAIRS = PairForms(_size_in_pair, lambda stores, size: _LOAD_PAIR, _PAIR_REACH, t.ADDW)


class Armv7(Thumb):
    template = "isa/armv7/source.S.j2"
    writer = NeonWriter
    call_form = _CALL

    @property
    def features(self) -> Features:
        unit = SimdUnit(len(_SIMD_REGISTERS), keys_a_load=1)
        # Arm promises no fixed time for a long multiplication on these cores.
        return super().features._replace(simd=unit, products=Products(low=32))

    def register_sets(self, compact: bool) -> Sequence[Registers]:
        both = Registers((*super().register_sets(compact)[0].banks, _SIMD_REGISTERS))
        return both, both.without({FAR})

    def short_encoding(self, placed: Placed) -> None:
        """The search for those knows one bank of registers, and no pairs."""

    def scratch_clearing(self) -> Sequence[str]:
        vectors = (f"vmov.i32 q{number - Q}, #0" for number in _SIMD_REGISTERS[:-4])
        return [*super().scratch_clearing(), *vectors]

    def select(self, selector: Selector, node: Node) -> None:
        if node.op in (Op.LOAD, Op.STORE) and node.access.size == SIMD_BYTES:
            _access(selector, node)
        elif is_simd(node.type):
            select_simd(selector, node, simd.FORMS)
        elif node.op is Op.TABLE:
            selector.emit(simd.TABLE_ADDRESS, [node], [], node.table)
        else:
            super().select(selector, node)

    def combine(self, routine: Routine, registers: Registers) -> None:
        super().combine(routine, registers)
        pair_accesses(routine, registers, _PAIRS)
        hide_latency(routine.body, SIMD_BANK, len(_SIMD_REGISTERS))


def _access(selector: Selector, node: Node) -> None:
    base, offset, *stored = node.args
    if not offset.value:
        address = selector.value(base)
    elif t.ADDW.accepts(offset.value):
        address = selector.temporary(t.ADDW, [base], offset.value)
    else:
        distance = selector.leaf(Op.CONST, U32, offset.value)
        address = selector.temporary(t.ADD.register, [base, distance])
    if stored:
        selector.emit(simd.STORE, [], [address, *stored])
    else:
        selector.emit(simd.LOAD, [node], [address])
