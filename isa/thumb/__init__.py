"""The targets `cortex-m3` and `cortex-m4`: Thumb-2."""

from dataclasses import replace
from functools import partial

from ...gen.options import CHOICES
from ...gen.simulation.machine import Platform
from ...gen.target.build import Guard, RustBuild, Toolchain
from ..arm import ARM32, THUMB_FORBIDS_MISALIGNED
from .processor import Thumb


def _platform(core: str) -> Platform:
    from .platform import CortexMPlatform

    return CortexMPlatform(core)


_GUARD = Guard(
    f"{ARM32} && __ARM_ARCH_PROFILE == 'M' && __ARM_ARCH_ISA_THUMB == 2",
    precedence=4,
    forbids_misaligned=THUMB_FORBIDS_MISALIGNED,
)

CORTEX_M3 = Thumb(
    name="cortex-m3",
    summary="Thumb-2 assembly for Cortex-M3",
    toolchain=Toolchain(
        "arm-none-eabi-",
        "-mcpu=cortex-m3 -mthumb",
        rust=RustBuild(("thumbv7m-", "thumbv7em-", "thumbv8m.main-"), assembles=True),
        frameworks=("zephyr",),
    ),
    platform=partial(_platform, "cortex-m3"),
    guard=_GUARD,
    cores=("Cortex-M3", "ARMv7-M", "ARMv8-M.main"),
    protections=frozenset(CHOICES["protection"]),
    dsp=False,
)
CORTEX_M4 = replace(
    CORTEX_M3,
    name="cortex-m4",
    summary="Thumb-2 assembly for Cortex-M4, with its DSP instructions",
    toolchain=Toolchain(
        "arm-none-eabi-",
        "-mcpu=cortex-m4 -mthumb",
        # Rust has one target for ARMv8-M Mainline, which leaves the DSP instructions out.
        rust=RustBuild(("thumbv7em-", "thumbv8m.main-"), assembles=True, opening=".arch armv7e-m"),
        frameworks=("zephyr",),
    ),
    platform=partial(_platform, "cortex-m4"),
    guard=_GUARD._replace(
        condition=f"{_GUARD.condition} && defined(__ARM_FEATURE_DSP)", precedence=5
    ),
    cores=(
        *(f"Cortex-M{model}" for model in (4, 7, 33, "35P", 52, 55, 85)),
        *("ARMv7E-M", "ARMv8-M.main+dsp"),
    ),
    dsp=True,
)
