"""Where each target's output is run. Apart from the targets, since it loads the emulator."""

from ..gen.check.machine import Platform
from .aarch64.platform import AARCH64
from .armv7.platform import ARMV7_NEON
from .avr.devices import DEVICES
from .avr.platform import Avr
from .rv32i.platform import RV32I
from .thumb.platform import CORTEX_M3, CORTEX_M4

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
