"""One subpackage for each instruction set. Nothing here knows a cipher."""

from ..gen.target.target import Target
from .aarch64.processor import AARCH64
from .armv7.processor import ARMV7_NEON
from .avr.processor import AVR, CHIPS
from .c.language import C
from .rv32i.processor import RV32I
from .thumb.processor import CORTEX_M3, CORTEX_M4

TARGETS: dict[str, Target] = {
    each.name: each for each in (CORTEX_M3, CORTEX_M4, AVR, RV32I, ARMV7_NEON, AARCH64, C)
}
ALL_TARGETS: dict[str, Target] = TARGETS | CHIPS
"""With each AVR device as a target of its own."""
