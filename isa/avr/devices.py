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


DEVICES: dict[str, Device] = {
    device.name: device
    for device in (
        Device("atmega128", 128 * 1024, 0x100, 4096, True, True, True, 2),
        Device("atmega328p", 32 * 1024, 0x100, 2048, True, True, False, 2),
        Device("atmega2560", 256 * 1024, 0x200, 8192, True, True, True, 3),
        Device("attiny85", 8 * 1024, 0x60, 512, False, False, False, 2),
    )
}
