"""Chips, boards and cores by the names that people use, and the target that serves each."""

import re
from typing import NamedTuple

from roundsmith.isa.avr.devices import DEVICES


class Chip(NamedTuple):
    name: str  # as `list` shows it
    pattern: str  # for the whole name, in lower case and without punctuation
    core: str
    target: str | None  # None: there is no back end for its core


def _parts(core: str, target: str | None, names: str) -> list[Chip]:
    """Families whose part numbers go on in any way. Microchip's may begin with AT."""
    return [
        Chip(name, f"(at)?{name.replace('-', '').lower()}.*", core, target)
        for name in names.split()
    ]


def _cores(target: str | None, names: str) -> list[Chip]:
    return [
        Chip(f"Cortex-{name}", f"(arm)?cortex{name.lower()}f?", f"Cortex-{name}", target)
        for name in names.split()
    ]


_PI = "(raspberrypi|raspi|rpi|pi)"

# The first match counts, so a family stands after those whose names begin with its own.
CHIPS = (
    *_parts("Cortex-M0", None, "STM32F0 nRF51"),
    *_parts("Cortex-M0+", None, "STM32C0 STM32G0 STM32L0 STM32U0 STM32WB0 STM32WL3 RP2040"),
    *_parts("Cortex-M0+", None, "SAMD09 SAMD1 SAMD20 SAMD21 SAMC2 SAML2"),
    *_parts("Cortex-M3", "cortex-m3", "STM32F1 STM32F2 STM32L1 SAM3 LPC17"),
    *_parts("Cortex-M33", "cortex-m4", "STM32H5 STM32L5 STM32U3 STM32U5 STM32WBA"),
    *_parts("Cortex-M33", "cortex-m4", "nRF53 nRF54 nRF91 RP2350 RP2354"),
    *_parts("Cortex-M4", "cortex-m4", "STM32F3 STM32F4 STM32G4 STM32L4 STM32WB STM32WL"),
    *_parts("Cortex-M4", "cortex-m4", "nRF52 SAM4 SAMD51 SAME5"),
    *_parts("Cortex-M7", "cortex-m4", "STM32F7 STM32H7 SAME70 SAMS70 SAMV7"),
    *_parts("Cortex-A7", "armv7-neon", "STM32MP1"),
    *_parts("Cortex-A35", "aarch64", "STM32MP2"),
    *_parts("RV32", "rv32i", "ESP32-C2 ESP32-C3 ESP32-C5 ESP32-C6 ESP32-H2 ESP32-P4 GD32VF103"),
    *_parts("Xtensa", None, "ESP32-S2 ESP32-S3 ESP32 ESP8266"),
    Chip("Raspberry Pi Pico", f"{_PI}?pico[wh]*", "Cortex-M0+", None),
    Chip("Raspberry Pi Pico 2", f"{_PI}?pico2w?", "Cortex-M33", "cortex-m4"),
    Chip("Raspberry Pi 1", f"{_PI}1(model)?[ab]?(plus)?", "ARM1176", None),
    Chip("Raspberry Pi Zero", f"{_PI}zero[wh]*", "ARM1176", None),
    Chip("Raspberry Pi 2", f"{_PI}2(model)?b?", "Cortex-A7", "armv7-neon"),
    Chip("Raspberry Pi Zero 2", f"{_PI}zero2[wh]*", "Cortex-A53", "aarch64"),
    Chip("Raspberry Pi 3", f"{_PI}(cm)?3(model)?[ab]?(plus)?", "Cortex-A53", "aarch64"),
    Chip("Raspberry Pi 4", f"{_PI}(cm)?4(00|(model)?b)?", "Cortex-A72", "aarch64"),
    Chip("Raspberry Pi 5", f"{_PI}(cm)?5(00|(model)?b)?", "Cortex-A76", "aarch64"),
    Chip("Arduino Uno", "arduinouno(r3|rev3)?", "AVR", "atmega328p"),
    Chip("Arduino Nano", "arduinonano", "AVR", "atmega328p"),
    Chip("Arduino Mega", "arduinomega(2560)?", "AVR", "atmega2560"),
    Chip("Arduino Due", "arduinodue", "Cortex-M3", "cortex-m3"),
    Chip("Arduino Uno R4", "arduinounor4(minima|wifi)?", "Cortex-M4", "cortex-m4"),
    *_cores(None, "M0 M1 M23"),
    Chip("Cortex-M0+", "(arm)?cortexm0p(lus)?", "Cortex-M0+", None),
    *_cores("cortex-m4", "M4F M7 M33 M55 M85"),
    *_cores("armv7-neon", "A7 A8 A9 A15"),
    *_cores("aarch64", "A35 A53 A55 A72 A76"),
    Chip("RV32IMC", "(rv32(i[a-z]*|gc?)?|riscv32)", "RV32", "rv32i"),
    Chip("ARMv7-A", "armv7a?(neon)?|armhf", "ARMv7-A", "armv7-neon"),
    Chip("ARM64", "arm64|armv8a?", "AArch64", "aarch64"),
)

# Letters after the number mark a revision or a voltage; the package follows a hyphen.
_AVR = re.compile(r"(at(?:mega|tiny))[-_ ]?(\d+(?:u\d)?)[abplv]*(?:[-_ ].+)?")


def find_chip(given: str) -> Chip | None:
    name = given.strip().lower()
    if name.startswith(("atmega", "attiny", "atxmega")):
        return _avr_chip(name)
    bare = re.sub(r"[\W_]", "", name.replace("+", "plus"))
    return next((chip for chip in CHIPS if re.fullmatch(chip.pattern, bare)), None)


def back_ends() -> dict[str, str | None]:
    """By chip. The AVR devices, each a target of its own, share one back end."""
    chips = sorted([*CHIPS, *_avr_chips()], key=lambda chip: chip.name.lower())
    return {chip.name: "avr" if chip.target in DEVICES else chip.target for chip in chips}


def _avr_chips() -> list[Chip]:
    return [Chip(f"AT{name[2:6]}{name[6:].upper()}", name, "AVR", name) for name in sorted(DEVICES)]


def _avr_chip(name: str) -> Chip | None:
    if not any(character.isdigit() for character in name):
        return None
    alike = [chip for chip in _avr_chips() if _avr_number(chip.pattern) == _avr_number(name)]
    return alike[0] if alike else Chip(name, name, "AVR", None)


def _avr_number(name: str) -> tuple[str, ...] | None:
    match = _AVR.fullmatch(name)
    return match.group(1, 2) if match else None
