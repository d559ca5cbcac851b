"""The target `cortex-m0plus`: the 16-bit Thumb of ARMv6-M and ARMv8-M Baseline."""

from ...gen.simulation.machine import Platform
from ...gen.target.build import Guard, RustBuild, Toolchain
from ..arm import ARM32
from .processor import Thumb1


def _platform() -> Platform:
    from .platform import CortexM0Platform

    return CortexM0Platform()


CORTEX_M0PLUS = Thumb1(
    name="cortex-m0plus",
    summary="16-bit Thumb assembly for Cortex-M0, M0+ and M23",
    toolchain=Toolchain(
        "arm-none-eabi-",
        "-mcpu=cortex-m0plus -mthumb",
        rust=RustBuild(("thumbv6m-", "thumbv7m-", "thumbv7em-", "thumbv8m."), assembles=True),
        frameworks=("zephyr",),
    ),
    platform=_platform,
    # Every Cortex-M runs this code, unless its build needs landing pads, which are Thumb-2.
    guard=Guard(
        f"{ARM32} && __ARM_ARCH_PROFILE == 'M' && !defined(__ARM_FEATURE_BTI_DEFAULT)",
        precedence=3,
    ),
    cores=("Cortex-M0", "Cortex-M0+", "Cortex-M1", "Cortex-M23", "ARMv6-M", "ARMv8-M.base"),
    protections=frozenset({"none", "fault-hardened", "bitsliced"}),
)
