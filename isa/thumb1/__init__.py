"""The target `cortex-m0plus`: the 16-bit Thumb of ARMv6-M and ARMv8-M Baseline."""

from ...gen.simulation.machine import Platform
from ...gen.target.build import Guard, Toolchain
from ..arm import ARM32
from .processor import Thumb1


def _platform() -> Platform:
    from .platform import CortexM0Platform

    return CortexM0Platform()


CORTEX_M0PLUS = Thumb1(
    name="cortex-m0plus",
    summary="16-bit Thumb assembly for Cortex-M0, M0+ and M23",
    toolchain=Toolchain("arm-none-eabi-", "-mcpu=cortex-m0plus -mthumb"),
    platform=_platform,
    guard=Guard(f"{ARM32} && __ARM_ARCH_PROFILE == 'M'", precedence=3),
    protections=frozenset({"none", "fault-hardened", "bitsliced"}),
)
