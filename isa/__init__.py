"""One subpackage for each instruction set. Nothing here knows a cipher."""

from roundsmith.gen.target import Target
from roundsmith.isa.aarch64.processor import AARCH64
from roundsmith.isa.armv7.processor import ARMV7_NEON
from roundsmith.isa.avr.processor import AVR, CHIPS
from roundsmith.isa.c.language import C
from roundsmith.isa.rv32i.processor import RV32I
from roundsmith.isa.thumb.processor import CORTEX_M3, CORTEX_M4

TARGETS: dict[str, Target] = {
    each.name: each for each in (CORTEX_M3, CORTEX_M4, AVR, RV32I, ARMV7_NEON, AARCH64, C)
}
ALL_TARGETS: dict[str, Target] = TARGETS | CHIPS
"""With each AVR device as a target of its own."""
