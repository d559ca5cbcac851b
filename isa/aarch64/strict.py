"""Selection rules for accesses that must not be misaligned, though their addresses may be."""

from ...gen.backend.machine import Form
from ...gen.backend.select import Selector
from ...gen.ir.nodes import Node, Op
from ...gen.ir.simd import SIMD_BYTES
from ..arm.any_alignment import Dialect, select_at_any_alignment
from . import instructions as a

_A64 = Dialect(".w", "b.eq", a.register("add", "x"))
# These ask only that each element be aligned, where LDR and STR ask it of the whole register.
_LOAD_BYTES = Form("ld1 {{{d[0]}.16b}}, [{s[0]}]", loads=True, latency=4)
_STORE_BYTES = Form("st1 {{{s[1]}.16b}}, [{s[0]}]", pinned=True, latency=4)


def select_strict_access(selector: Selector, node: Node) -> None:
    if node.access.size < SIMD_BYTES:
        return select_at_any_alignment(selector, node, _A64)
    base, offset, *stored = node.args
    if offset.op is not Op.CONST or not a.is_small(offset.value):
        address = selector.temporary(_A64.add, [base, offset])
    elif offset.value:
        address = selector.temporary(a.immediate("add", "x"), [base], offset.value)
    else:
        address = selector.value(base)
    if stored:
        return selector.emit(_STORE_BYTES, [], [address, *stored])
    return selector.emit(_LOAD_BYTES, [node], [address])
