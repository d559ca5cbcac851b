"""What the 32-bit and 64-bit Arm back ends share."""

import operator
from collections.abc import Callable

from ...gen.backend.machine import Conditions
from ...gen.ir.nodes import Op
from ...gen.ir.semantics import ror

CONDITION_CODES = Conditions("eq", "ne", "lo", "hs")
SHIFT_NAMES = {Op.ROR: "ror", Op.SHL: "lsl", Op.SHR: "lsr"}
SHIFTS: dict[str, Callable[[int, int], int]] = {
    "ror": ror,
    "lsl": operator.lshift,
    "lsr": operator.rshift,
}

ARM32 = "defined(__ARMEL__) && defined(__ELF__)"
# A core without Thumb-2 cannot run the file at all, and the core's guard says so.
THUMB_FORBIDS_MISALIGNED = (
    "!defined(__ARM_FEATURE_UNALIGNED) && defined(__arm__) && __ARM_ARCH_ISA_THUMB == 2"
)
