"""Cortex-M0+ as the checks see it: ARMv6-M's instructions, and aligned accesses only."""

from collections.abc import Iterable
from typing import Self

from ...gen.simulation.emulator import Instruction
from ...gen.simulation.fault_core import Faultable
from ...gen.symbolic.core import Provable, SymbolicCore
from ..thumb.faults import FAULT_CORE
from ..thumb.platform import ThumbPlatform
from ..thumb.symbolic.core import ThumbCore
from ..thumb.symbolic.profiles import PROFILES
from . import timing

# By Capstone's names. Unicorn's Cortex-M0 also runs CBZ and IT, so `objection` must refuse them.
_NARROW = timing.CONDITIONAL_BRANCHES | {
    *("mov", "movs", "mvns", "adr", "add", "adds", "adcs", "sub", "subs", "sbcs", "rsbs", "muls"),
    *("ands", "orrs", "eors", "bics", "lsls", "lsrs", "asrs", "rors", "cmp", "cmn", "tst"),
    *("uxtb", "uxth", "sxtb", "sxth", "rev", "rev16", "revsh"),
    *("ldr", "ldrb", "ldrh", "ldrsb", "ldrsh", "str", "strb", "strh", "ldm", "stm", "push", "pop"),
    *("b", "bx", "blx", "nop"),
    *("udf", "trap"),  # both trap
}
_BY_SIZE = {2: _NARROW, 4: frozenset({"bl"})}
_ACCESS_BYTES = {
    **dict.fromkeys(("ldrh", "ldrsh", "strh"), 2),
    **dict.fromkeys(("ldr", "str", "ldm", "stm", "push", "pop"), 4),
}


class CortexM0Platform(ThumbPlatform, Faultable, Provable):
    fault_core = FAULT_CORE
    has_literal_pools = True

    def __init__(self) -> None:
        super().__init__("cortex-m0plus")

    def trapping_misaligned(self) -> Self:
        return self  # it always does

    def objection(self, instruction: Instruction) -> str | None:
        if instruction.mnemonic in _BY_SIZE[instruction.size]:
            return None
        return "is not one of ARMv6-M's computing instructions"

    def required_alignment(self, instruction: Instruction) -> int:
        return _ACCESS_BYTES.get(instruction.mnemonic, 1)

    def cycles(self, executed: Iterable[Instruction]) -> int:
        return timing.cycles(executed)

    def symbolic_core(self) -> SymbolicCore:
        return ThumbCore(PROFILES[self.name])
