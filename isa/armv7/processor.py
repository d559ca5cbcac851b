"""The back end for ARMv7-A with NEON."""

from collections.abc import Sequence
from dataclasses import replace

from ...gen.backend.hide_latency import hide_latency
from ...gen.backend.machine import Registers, Routine
from ...gen.backend.select import Selector
from ...gen.ir.nodes import U32, Node, Op
from ...gen.ir.simd import SIMD_BYTES, is_simd
from ...gen.target.features import Features, SimdUnit
from ..neon.rules import SIMD_BANK, select_simd
from ..thumb import instructions as t
from ..thumb.processor import Thumb
from . import simd
from .simd import Q
from .writer import FAR, NeonWriter

_SIMD_REGISTERS = (*range(Q + 8, Q + 16), *range(Q, Q + 8))  # those that need no saving come first
_CALL = replace(t.CALL, clobbers=t.CALL_CLOBBERS.union(_SIMD_REGISTERS[:-4]))  # all but q4 to q7


class Armv7(Thumb):
    template = "isa/armv7/source.S.j2"
    writer = NeonWriter
    call_form = _CALL

    @property
    def features(self) -> Features:
        return super().features._replace(simd=SimdUnit(len(_SIMD_REGISTERS), keys_a_load=1))

    def register_sets(self, compact: bool) -> Sequence[Registers]:
        both = Registers((*super().register_sets(compact)[0].banks, _SIMD_REGISTERS))
        return both, both.without({FAR})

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
