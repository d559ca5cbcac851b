"""The forms in which the architecture lets an instruction name sp."""

import re

from ....gen.symbolic.core import Jump, StateChange
from ....gen.symbolic.state import SymbolicState
from ....gen.symbolic.stops import Breach
from .decoded import DecodedThumb

_OTHER = r"(r\d+|lr)"
_WIDE_FORMS = re.compile(
    rf"(add|sub)[sw]? ({_OTHER}, sp, (?!sp).*|sp, sp, (#\w+|{_OTHER}(, lsl #[123])?))"
    rf"|cm[pn] sp, (?!sp).*|mov (sp, {_OTHER}|{_OTHER}, sp)"
    r"|(ldr|str) sp, \[\w+(?!.*sp).*"
    r"|(v?ld|v?st)\S* ((?!.*sp.*\[).*\[sp|sp!?, \{)(?!.*sp).*"  # as the base, and nothing else
)


def with_stack_pointer(decoded: DecodedThumb, effect: StateChange) -> StateChange | None:
    if decoded.size == 4 and not _WIDE_FORMS.fullmatch(decoded.text):
        return None
    if decoded.registers[0] != "sp" and decoded.operands.endswith("]"):
        return effect  # the usual case, which cannot move it

    def checked(state: SymbolicState) -> Jump | None:
        jump = effect(state)
        if state.stack_start % 4:  # a Cortex-M would drop the low bits
            raise Breach("misaligns the stack pointer")
        return jump

    return checked
