"""Where each target's output is run. Apart from the targets, since it loads the emulator."""

from roundsmith.gen.check.machine import Platform
from roundsmith.isa.aarch64.platform import AARCH64
from roundsmith.isa.armv7.platform import ARMV7_NEON
from roundsmith.isa.avr.devices import DEVICES
from roundsmith.isa.avr.platform import Avr
from roundsmith.isa.rv32i.platform import RV32I
from roundsmith.isa.thumb.platform import CORTEX_M3, CORTEX_M4

PLATFORMS: dict[str, Platform] = {
    "cortex-m3": CORTEX_M3,
    "cortex-m4": CORTEX_M4,
    "avr": Avr(DEVICES["atmega128"]),
    **{name: Avr(device) for name, device in DEVICES.items()},
    "rv32i": RV32I,
    "armv7-neon": ARMV7_NEON,
    "aarch64": AARCH64,
    "c": CORTEX_M4,
}
