"""Chips, boards, cores and architectures by the names that people use, and the target for each.

A name is matched whole. One that merely begins like a known chip's may have another core.
"""

import re
from typing import NamedTuple

from ..gen import names
from ..gen.errors import InputError
from . import ALL_TARGETS, TARGETS
from .avr.devices import DEVICES


class Chip(NamedTuple):
    name: str  # as `list` shows it
    pattern: str  # for the whole name, as `_plain` writes it
    core: str  # for an AVR, its device

    @property
    def target(self) -> str | None:
        """The target that serves its core, if there is one."""
        return next((name for name, each in ALL_TARGETS.items() if self.core in each.cores), None)


# After a whole part number comes an ordering code or a board's name, but never another digit.
_TAIL = "([a-z-].*)?"
_KIT = r"(dk\d?|disc(o|overy|1)|eval|nucleo)?"
_PI = "(raspberrypi|raspi|rpi|pi)"


def _plain(name: str) -> str:
    """A name in lower case, with no punctuation but a hyphen that parts two numbers."""
    name = name.lower().replace("+", "plus").replace("ú", "u")
    return re.sub(r"(?<!\d)-|-(?!\d)", "", re.sub(r"[\W_]+", "-", name))


def _chip(name: str, core: str, pattern: str = "") -> Chip:
    return Chip(name, pattern or _plain(name), core)


def _family(name: str, core: str, numbers: str) -> Chip:
    """A family, known by its name alone or with one of the `numbers` of a part."""
    maker = "(at|at91)?" if name.startswith("SAM") else ""
    return _chip(name, core, f"{maker}{_plain(name)}(x*|-?({numbers}){_TAIL}|{_KIT})")


def _stm32(core: str, names: str, line: str = r"(\d|[\da-z][\dx]|plus|rs)") -> list[Chip]:
    """ST's series of one core. `line` matches the rest of a part number."""
    ending = rf"(x*|-?{line}{_TAIL}|{_KIT})"
    return [
        _chip(f"STM32{name}", core, f"(stm32|nucleo){name.lower()}{ending}")
        for name in names.split()
    ]


def _parts(core: str, names: str) -> list[Chip]:
    return [_chip(name, core, _plain(name) + _TAIL) for name in names.split()]


def _arduino(name: str, core: str, pattern: str = "") -> Chip:
    """An Arduino board. Some need the maker's name, since other makers use theirs too."""
    maker = "(arduino|genuino)" + ("" if name in ("Nano", "Micro", "Zero", "Mega") else "?")
    return _chip(f"Arduino {name}", core, f"{maker}({pattern or _plain(name)})")


def _architecture(name: str, pattern: str) -> Chip:
    return Chip(name, pattern, name)


_PARTS = (
    *_stm32("Cortex-M0", "F0"),
    *_stm32("Cortex-M0+", "C0 G0 L0 U0"),
    *_stm32("Cortex-M0+", "WB0 WL3", r"[\drx]"),
    *_stm32("Cortex-M3", "F1 F2 L1"),
    *_stm32("Cortex-M4", "F3 F4 G4 L4"),
    *_stm32("Cortex-M4", "WB", "([135][05mx]?|x[05])"),
    *_stm32("Cortex-M4", "WL", "[5e][45mx]?"),
    *_stm32("Cortex-M7", "F7 H7"),
    *_stm32("Cortex-M33", "H5 L5 U3 U5"),
    *_stm32("Cortex-M33", "WBA", r"\d[\dmx]"),
    *_stm32("Cortex-M55", "N6"),
    *_stm32("Cortex-A7", "MP1"),
    *_stm32("Cortex-A35", "MP2"),
    _family("nRF51", "Cortex-M0", r"[48]\d\d"),
    _family("nRF52", "Cortex-M4", r"8[\dx][\dx]"),
    _family("nRF53", "Cortex-M33", "40"),
    _family("nRF54", "Cortex-M33", r"(h|l[a-z]?)\d\d|[hl]x*$"),
    _family("nRF91", "Cortex-M33", r"[\dx][\dx]"),
    _family("SAMD09", "Cortex-M0+", "[cd]"),
    _family("SAMD1", "Cortex-M0+", "[01]"),
    _family("SAMD20", "Cortex-M0+", r"[egj]\d*"),
    _family("SAMD21", "Cortex-M0+", r"[egj]\d*"),
    _family("SAMC2", "Cortex-M0+", "[01]"),
    _family("SAML1", "Cortex-M23", "[01]"),
    _family("SAML2", "Cortex-M0+", "[12]"),
    _family("SAM3", "Cortex-M3", r"[ansux]\d*"),
    _family("SAM4", "Cortex-M4", r"[celns]\d*"),
    _family("SAMD51", "Cortex-M4", r"[gjnp]\d*"),
    _family("SAME5", "Cortex-M4", "[134]"),
    _family("SAME70", "Cortex-M7", r"[jnq]\d*"),
    _family("SAMS70", "Cortex-M7", r"[jnq]\d*"),
    _family("SAMV7", "Cortex-M7", "[01]"),
    _family("LPC8", "Cortex-M0+", r"[0-6x][\dx]"),
    _family("LPC11", "Cortex-M0", r"[acdeu]?[\dx][\dx]"),
    _family("LPC17", "Cortex-M3", r"\d[\dx](6x)?"),
    _family("MSPM0", "Cortex-M0+", r"[cghl]\d*"),
    _family("PY32F0", "Cortex-M0+", r"[\dx][\dx]"),
    _family("XMC1", "Cortex-M0", r"[\dx]{3}"),
    _family("GD32E23", "Cortex-M23", r"\d"),
    _family("RA2", "Cortex-M23", r"[ael]\d"),
    _chip("Kinetis L", "Cortex-M0+", r"kinetisl|(frdm|m)?kl\d\dz.*"),
    *_parts("Cortex-M0+", "RP2040"),
    *_parts("Cortex-M33", "RP2350 RP2354"),
    *_parts("RV32", "ESP32-C2 ESP32-C3 ESP32-C5 ESP32-C6 ESP32-C61 ESP32-H2 ESP32-H21 ESP32-H4"),
    *_parts("RV32", "ESP32-P4 ESP32-S31 GD32VF103"),
    *_parts("RV32", "CH32V103 CH32V203 CH32V208 CH32V303 CH32V305 CH32V307 CH32X035 CH32L103"),
    *_parts("RV32E", "CH32V002 CH32V003 CH32V004 CH32V005 CH32V006 CH32V007 CH32M007 CH641"),
    *_parts("Xtensa", "ESP32-S2 ESP32-S3 ESP8266"),
    _chip("ESP32", "Xtensa", r"esp32(([dsu]\dwd|pico|wroom|wrover|solo|mini|devkit[cmv]?|cam).*)?"),
)

_BOARDS = (
    _chip("Raspberry Pi Pico", "Cortex-M0+", f"{_PI}?picow?h?"),
    _chip("Raspberry Pi Pico 2", "Cortex-M33", f"{_PI}?pico2w?h?"),
    _chip("Raspberry Pi 1", "ARM1176", f"{_PI}1(model)?[ab]?(plus)?"),
    _chip("Raspberry Pi Zero", "ARM1176", f"{_PI}zerow?h?"),
    _chip("Raspberry Pi 2", "Cortex-A7", f"{_PI}2(model)?b?"),
    _chip("Raspberry Pi Zero 2", "Cortex-A53", f"{_PI}zero2w?h?"),
    _chip("Raspberry Pi 3", "Cortex-A53", f"{_PI}(cm)?3(model)?[ab]?(plus)?"),
    _chip("Raspberry Pi 4", "Cortex-A72", f"{_PI}(cm)?4(00|(model)?b)?"),
    _chip("Raspberry Pi 5", "Cortex-A76", f"{_PI}(cm)?5(00|(model)?b)?"),
    _arduino("Uno", "atmega328p", "uno(r3|rev3|mini)?(smd)?"),
    _arduino("Nano", "atmega328p", "nano(v?3(-0)?)?"),
    _arduino("Pro Mini", "atmega328p"),
    _arduino("Mega", "atmega2560", "mega(2560-?|adk)?(r3|rev3)?"),
    *(_arduino(name, "atmega32u4") for name in ("Leonardo", "Micro", "Esplora", "Yun")),
    _chip("Pro Micro", "atmega32u4", "(arduino|sparkfun)?promicro"),
    _arduino("Nano Every", "AVRxt"),
    _arduino("Uno WiFi Rev2", "AVRxt", "unowifir(ev)?2"),
    _arduino("Zero", "Cortex-M0+"),
    _arduino("MKR", "Cortex-M0+", r"mkr(1000|zero|(wifi)?1010|(fox|wan|gsm|nb|vidor)\d{4})?"),
    _arduino("Nano 33 IoT", "Cortex-M0+"),
    _arduino("Nano RP2040 Connect", "Cortex-M0+", "nanorp2040(connect)?"),
    _arduino("Due", "Cortex-M3"),
    _arduino("Uno R4", "Cortex-M4", "unor4(minima|wifi)?"),
    _arduino("Nano R4", "Cortex-M4"),
    _arduino("Nano 33 BLE", "Cortex-M4", "nano33ble(sense)?(rev2)?"),
    _arduino("Giga R1", "Cortex-M7", "giga(r1)?(wifi)?"),
    _arduino("Portenta H7", "Cortex-M7"),
    _arduino("Nano ESP32", "Xtensa"),
    _chip("Teensy 2.0", "atmega32u4", "teensy2(-?0)?"),
    _chip("Teensy LC", "Cortex-M0+"),
    _chip("Teensy 3", "Cortex-M4", "teensy3(-?[01256x])?"),
    _chip("Teensy 4", "Cortex-M7", "teensy4(-?[01x])?"),
    _chip("micro:bit v1", "Cortex-M0", "(bbc)?microbitv?1"),
    _chip("micro:bit v2", "Cortex-M4", "(bbc)?microbitv?2"),
    _chip("Blue Pill", "Cortex-M3", "(stm32)?bluepill"),
    _chip("WeAct Black Pill", "Cortex-M4"),
    _chip("BeagleBone Black", "Cortex-A8"),
    _chip("Digispark", "attiny85"),
    _chip("HiFive1", "RV32", "(sifive)?hifive1(revb)?"),
)

_FPU = r"(plus(no)?fp(v5|dp)*)*"
_TRIPLE = "((unknown)?none(eabi(hf)?|elf))?"
_AARCH64_TRIPLE = "aarch64(unknown|none)?(linux(gnu|musl)?|none|elf)"
_DSP = "plus(dsp|mve(fp)?)"
_V8_MAIN = "(arm|thumb)v8(-?1)?mmain(line)?"
_CORTEX_MODELS = (
    "M0 M1 M23 M3 M7 M33 M35P M52 M55 M85 A5 A7 A8 A9 A15 A17 A35 A53 A55 A57 A72 A73 A76 A78 "
    "R4 R5 R7 R8 R52"
)
_CORES = (
    *(
        _chip(core, core, f"(arm)?{_plain(core)}f?{_FPU}")
        for core in (f"Cortex-{model}" for model in _CORTEX_MODELS.split())
    ),
    _chip("Cortex-M0+", "Cortex-M0+", "(arm)?cortexm0p(lus)?"),
    _chip("Cortex-M4F", "Cortex-M4", f"(arm)?cortexm4f?{_FPU}"),
    _chip("QingKe V2", "RV32E", "qingkev2[ac]?"),
    # Architectures, as -march, uname and target triples spell them.
    _architecture("ARMv6-M", f"(arm|thumb)v6s?m{_TRIPLE}"),
    _architecture("ARMv7-M", f"(arm|thumb)v7m{_TRIPLE}"),
    _architecture("ARMv7E-M", f"(arm|thumb)v7em{_FPU}{_TRIPLE}"),
    _architecture("ARMv8-M.base", f"(arm|thumb)v8mbase(line)?{_TRIPLE}"),
    _architecture("ARMv8-M.main", f"({_V8_MAIN}|armv8-1m){_FPU}{_TRIPLE}"),
    _architecture("ARMv8-M.main+dsp", f"{_V8_MAIN}({_FPU}{_DSP})+{_FPU}"),
    _architecture("ARMv6", "armv(4t?|5(te?j?)?l?|6(l|j|kz?|zk?|t2)?)|armel"),
    _architecture("ARMv7-R", f"armv[78]r{_FPU}{_TRIPLE}"),
    _architecture("ARMv7-A", "armv7(a|l|ve)?(neon|plus(neon|simd))?|armhf"),
    _architecture("ARM64", rf"arm64|armv[89]a?|armv[89]-\da|{_AARCH64_TRIPLE}"),
    _architecture("RV32IMC", f"(rv|riscv)32([ig][a-z]*([zx][a-z\\d]+)?)?{_TRIPLE}"),
    _architecture("RV32E", f"(rv|riscv)32e[a-z]*([zx][a-z\\d]+)?{_TRIPLE}"),
    _architecture("RV64", "(rv|riscv)64([ig][a-z]*)?"),
    _architecture("x86", "x86(-?64)?|x64|amd64|i[36]86"),
)

CHIPS = (*_PARTS, *_BOARDS, *_CORES)

# Letters after the number mark a revision or a voltage. Then may come a speed and a package, as
# in -20PU. Any other ending, as in ATmega32-U2 or ATmega128-RFA1, makes it another chip.
_AVR = re.compile(
    r"(at(?:mega|tiny))-?(\d+(?:-?u\d)?)(?:-?(?:p[abv]?|[alv]|rc))?"
    r"(?:-(?:\d\d?|(?:a?\d\d?-?)?[acempsux][a-z]{1,4}\d?|[tv]?qf[np]|dip))?"
)
_NAMED_CORE = re.compile(r"\d.*[\W_](?:c?(m\d+\+?)|risc-?v|hazard3)$")


def choose_target(given: str) -> str:
    """The target of that name, or the one that serves the chip of that name."""
    if given in ALL_TARGETS:  # which saves compiling every chip's pattern
        return given
    chip = find_chip(given)
    if chip and chip.target:
        return chip.target
    if chip:
        core = "" if chip.core == chip.name else f", whose core is {chip.core}"
        raise InputError(f"there is no back end for {given}{core}; use --target c for portable C")
    if _is_avr_part(given):
        raise InputError(
            f"there is no back end for {given}; "
            "use --target c for portable C, or an AVR that `roundsmith list` shows"
        )
    if found := names.find(given, TARGETS):
        return found
    if meant := names.misspelt_model(given, TARGETS):
        raise InputError(f"unknown target {given!r}; did you mean {meant}?")
    raise InputError(
        f"unknown target {given!r}; name the chip's core, such as Cortex-M33, or use one of "
        "the names that `roundsmith list` shows, or --target c for portable C"
    )


def _chips() -> list[Chip]:
    """The chips above, and any further core that a target serves."""
    known = {chip.core for chip in CHIPS}
    further = (core for each in TARGETS.values() for core in each.cores if core not in known)
    return [*CHIPS, *(_chip(core, core) for core in further)]


def find_chip(given: str) -> Chip | None:
    name = given.strip().lower()
    if _is_avr_part(name):
        return _avr_chip(name)
    chip = next((chip for chip in _chips() if re.fullmatch(chip.pattern, _plain(name))), None)
    # Some chips have a second core, which is not the one that the table gives: RP2350-RISCV.
    if chip and chip in _PARTS and (named := _NAMED_CORE.search(name)):
        core = find_chip(f"cortex-{named[1]}" if named[1] else "rv32")
        is_own = chip.core == "RV32E" and not named[1]
        return chip if is_own or (core and core.target == chip.target) else None
    return chip


def _is_avr_part(given: str) -> bool:
    return bool(re.match(r"(atx?mega|attiny|at90[a-z]*)\d|avr\d+[a-z]{2}\d", _plain(given)))


def back_ends() -> dict[str, str | None]:
    """The target for each chip. The AVR devices, each a target of its own, share one back end."""
    chips = sorted([*_chips(), *_avr_chips()], key=lambda chip: chip.name.lower())
    return {chip.name: "avr" if chip.target in DEVICES else chip.target for chip in chips}


def _avr_chips() -> list[Chip]:
    return [Chip(f"AT{name[2:6]}{name[6:].upper()}", name, name) for name in sorted(DEVICES)]


def _avr_chip(name: str) -> Chip | None:
    number = _avr_number(name)
    return next((chip for chip in _avr_chips() if _avr_number(chip.pattern) == number), None)


def _avr_number(name: str) -> str | None:
    match = _AVR.fullmatch(re.sub(r"^at-", "at", re.sub(r"[\W_]+", "-", name)))
    return match[1] + match[2].replace("-", "") if match else None
