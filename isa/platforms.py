"""Where each target's output is run. Apart from the targets, since it loads the emulator."""

from roundsmith.gen.check.machine import Platform
from roundsmith.isa.rv32i.platform import RV32I
from roundsmith.isa.thumb.platform import CORTEX_M3, CORTEX_M4

PLATFORMS: dict[str, Platform] = {
    "cortex-m3": CORTEX_M3,
    "cortex-m4": CORTEX_M4,
    "rv32i": RV32I,
    "c": CORTEX_M4,
}
