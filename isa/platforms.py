"""Where each target's output is run. Apart from the targets, since it loads the emulator."""

from roundsmith.gen.check.machine import Platform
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
    "c": CORTEX_M4,
}
