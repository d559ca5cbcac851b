"""An AVR device as the checks see it: build flags, two address spaces, and the simulator."""

from ...gen.simulation.image import Image
from ...gen.simulation.machine import Machine, Platform
from ...gen.symbolic.core import Provable, SymbolicCore
from .devices import Device
from .simulator.machine import AvrMachine
from .simulator.memory import RAM
from .symbolic.core import AvrSymbolicCore


class AvrPlatform(Platform, Provable):
    code_start = 0x100
    pointer_bytes = 2
    alignment = 1
    page_bytes = 256
    cycle_basis = "exact"
    allows_balanced_branches = True

    def __init__(self, device: Device) -> None:
        self.name, self._device = device.name, device
        # The warnings are about a C library to link with, which is never used.
        self.clang_flags = ("--target=avr", f"-mmcu={device.name}", "-Wno-avr-rtlib-linking-quirks")

    def origin(self, section: str) -> int:
        """Puts tables in flash before the code, as GNU's linker scripts do."""
        if section.startswith(".progmem"):
            return self.code_start
        return self.code_start + 1 if section.startswith(".text") else RAM + self._device.ram_start

    def takes_ram(self, section: str) -> bool:
        return self.origin(section) >= RAM

    def boot(self, image: Image, *, from_c: bool) -> Machine:
        return AvrMachine(self._device, image, from_c)

    def symbolic_core(self) -> SymbolicCore:
        return AvrSymbolicCore(self._device)
