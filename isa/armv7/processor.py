"""The back end for ARMv7-A with NEON."""

from collections.abc import Sequence
from dataclasses import replace

from ...gen.abi.signatures import Signature
from ...gen.backend.calls import select_call
from ...gen.backend.hide_latency import hide_latency
from ...gen.backend.machine import Allocated, Registers, Routine, Value
from ...gen.backend.select import Selector
from ...gen.ir.nodes import U32, Node, Op
from ...gen.ir.simd import SIMD_BYTES, is_simd
from ...gen.options import Options
from ...gen.target.features import Features, SimdUnit
from ...gen.target.target import Listing, Symbols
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

    @property
    def features(self) -> Features:
        return super().features._replace(simd=SimdUnit(len(_SIMD_REGISTERS), keys_a_load=1))

    def defaults(self, compact: bool) -> Options:
        """Prefers tables for linear functions: they are in registers, so they leak nothing."""
        return Options(tables="linear")

    def register_sets(self, compact: bool) -> Sequence[Registers]:
        both = Registers((*super().register_sets(compact)[0].banks, _SIMD_REGISTERS))
        return both, both.without({FAR})

    def can_frame(self, code: Allocated, registers: Registers) -> bool:
        writer = NeonWriter.trial(code)
        return writer.is_near or FAR not in registers.banks[0]

    def select(self, selector: Selector, node: Node) -> None:
        if node.op in (Op.LOAD, Op.STORE) and node.access.size == SIMD_BYTES:
            _access(selector, node)
        elif is_simd(node.type):
            select_simd(selector, node, simd.FORMS)
        elif node.op is Op.CALL:
            select_call(selector, node, _CALL)
        elif node.op is Op.TABLE:
            selector.emit(simd.TABLE_ADDRESS, [node], [], node.table)
        else:
            super().select(selector, node)

    def combine(self, routine: Routine, registers: Registers) -> None:
        super().combine(routine, registers)
        hide_latency(routine.body, SIMD_BANK, len(_SIMD_REGISTERS))

    def write(self, code: Allocated, signature: Signature, symbols: Symbols) -> Listing:
        return NeonWriter(code, signature, symbols).write()


def _access(selector: Selector, node: Node) -> None:
    base, offset, *stored = node.args
    address = selector.value(base)
    if offset.value:
        address = Value()
        if t.ADDW.accepts(offset.value):
            selector.emit(t.ADDW, [address], [base], offset.value)
        else:
            distance = selector.leaf(Op.CONST, U32, offset.value)
            selector.emit(t.ADD.register, [address], [base, distance])
    if stored:
        selector.emit(simd.STORE, [], [address, *stored])
    else:
        selector.emit(simd.LOAD, [node], [address])
