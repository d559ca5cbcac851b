"""The AVR chips: their memories and their optional instructions."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Device:
    """One chip. Its name is the one that `-mmcu` takes."""

    name: str
    flash_bytes: int
    ram_start: int
    ram_bytes: int
    has_mul: bool
    has_jmp: bool
    """JMP and CALL. Without them, RJMP and RCALL wrap around the flash and reach all of it."""
    has_elpm: bool
    """ELPM and RAMPZ, which read flash above 64 KB."""
    return_address_bytes: int


def _device(name: str, flash_kb: int, ram_start: int, ram_bytes: int) -> Device:
    """Describes a chip.

    The ATtiny chips have no multiplier. The size of the flash decides the other features.
    """
    return Device(
        name,
        flash_kb * 1024,
        ram_start,
        ram_bytes,
        has_mul=name.startswith("atmega"),
        has_jmp=flash_kb > 8,
        has_elpm=flash_kb > 64,
        return_address_bytes=3 if flash_kb > 128 else 2,
    )


# All have the classic core, with MOVW, LPM to any register, and a stack pointer of two bytes.
DEVICES: dict[str, Device] = {
    device.name: device
    for device in (
        _device("atmega8", 8, 0x60, 1024),
        _device("atmega16", 16, 0x60, 1024),
        _device("atmega32", 32, 0x60, 2048),
        _device("atmega64", 64, 0x100, 4096),
        _device("atmega128", 128, 0x100, 4096),
        _device("atmega48", 4, 0x100, 512),
        _device("atmega88", 8, 0x100, 1024),
        _device("atmega168", 16, 0x100, 1024),
        _device("atmega328p", 32, 0x100, 2048),
        _device("atmega16u4", 16, 0x100, 1280),
        _device("atmega32u4", 32, 0x100, 2560),
        _device("atmega164p", 16, 0x100, 1024),
        _device("atmega324p", 32, 0x100, 2048),
        _device("atmega644p", 64, 0x100, 4096),
        _device("atmega1284p", 128, 0x100, 16384),
        _device("atmega640", 64, 0x200, 8192),
        _device("atmega1280", 128, 0x200, 8192),
        _device("atmega1281", 128, 0x200, 8192),
        _device("atmega2560", 256, 0x200, 8192),
        _device("atmega2561", 256, 0x200, 8192),
        _device("attiny44", 4, 0x60, 256),
        _device("attiny84", 8, 0x60, 512),
        _device("attiny45", 4, 0x60, 256),
        _device("attiny85", 8, 0x60, 512),
        _device("attiny88", 8, 0x100, 512),
        _device("attiny167", 16, 0x100, 512),
        _device("attiny841", 8, 0x100, 512),
        _device("attiny861", 8, 0x60, 512),
        _device("attiny1634", 16, 0x100, 1024),
    )
}
