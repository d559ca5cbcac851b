"""The systems that each target's code is built for, and how the GNU tools are called for them."""

from typing import NamedTuple

from .avr.devices import DEVICES


class Toolchain(NamedTuple):
    prefix: str  # of gcc, ar and the rest
    flags: str
    is_hosted: bool = False  # it runs under an operating system
    may_cache: bool = True


GNU = {
    "cortex-m3": Toolchain("arm-none-eabi-", "-mcpu=cortex-m3 -mthumb"),
    "cortex-m4": Toolchain("arm-none-eabi-", "-mcpu=cortex-m4 -mthumb"),
    "rv32i": Toolchain("riscv64-unknown-elf-", "-march=rv32i -mabi=ilp32"),
    "avr": Toolchain("avr-", "-mmcu=atmega128", may_cache=False),
    **{device: Toolchain("avr-", f"-mmcu={device}", may_cache=False) for device in DEVICES},
    "armv7-neon": Toolchain("arm-linux-gnueabihf-", "-march=armv7-a -mfpu=neon", is_hosted=True),
    "aarch64": Toolchain("aarch64-linux-gnu-", "", is_hosted=True),
    "c": Toolchain("", "", is_hosted=True),
}
