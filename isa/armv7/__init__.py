"""The target `armv7-neon`: the Thumb-2 back end, with NEON."""

from ...gen.simulation.machine import Platform
from ...gen.target.build import Guard, RustBuild, Toolchain
from ..arm import ARM32, THUMB_FORBIDS_MISALIGNED
from .processor import Armv7


def _platform() -> Platform:
    from .platform import Armv7Platform

    return Armv7Platform()


ARMV7_NEON = Armv7(
    name="armv7-neon",
    summary="Thumb-2 assembly with NEON, for ARMv7-A",
    toolchain=Toolchain(
        "arm-linux-gnueabihf-",
        "-march=armv7-a -mfpu=neon",
        is_hosted=True,
        cmake="isa/armv7/cmake.j2",
        rust=RustBuild(("armv7-", "armv7a-", "thumbv7neon-")),
    ),
    platform=_platform,
    guard=Guard(
        f"{ARM32} && defined(__ARM_NEON) && __ARM_ARCH >= 7",
        precedence=3,
        near_miss="isa/armv7/near_miss.j2",
        forbids_misaligned=THUMB_FORBIDS_MISALIGNED,
    ),
    cores=(*(f"Cortex-A{model}" for model in (5, 7, 8, 9, 15, 17)), "ARMv7-A"),
    dsp=True,
)
