"""The target `avr`, with a target of its own for each device."""

from dataclasses import replace
from functools import partial

from ...gen.simulation.machine import Platform
from ...gen.target.build import Guard, RustBuild, Toolchain
from .devices import DEVICES, Device
from .processor import Avr


def _platform(device: Device) -> Platform:
    from .platform import AvrPlatform

    return AvrPlatform(device)


_CLASSIC_CORE = "defined(__AVR_HAVE_MOVW__) && defined(__AVR_HAVE_LPMX__) && __AVR_ARCH__ < 100"
_ADVICE = (
    ("defined(__AVR_ATmega128__)", "--target avr"),
    (_CLASSIC_CORE, "your chip's name as the --target"),
)


def _target(device: Device) -> Avr:
    return Avr(
        name=device.name,
        summary=f"AVR assembly for the {device.name}",
        toolchain=Toolchain(
            "avr-", f"-mmcu={device.name}", arduino="avr", rust=RustBuild(("avr-",))
        ),
        platform=partial(_platform, device),
        guard=Guard(_CLASSIC_CORE, advice=_ADVICE),
        cores=(device.name,),
        device=device,
    )


AVR = replace(
    _target(DEVICES["atmega128"]),
    name="avr",
    summary="AVR assembly, for the ATmega128; name a chip for any other",
    cores=(),
    devices=tuple(map(_target, DEVICES.values())),
)
