"""The target `aarch64`: 64-bit Arm, with NEON."""

from ...gen.simulation.machine import Platform
from ...gen.target.build import Guard, RustBuild, Toolchain
from .processor import Arm64


def _platform() -> Platform:
    from .platform import Arm64Platform

    return Arm64Platform()


AARCH64 = Arm64(
    name="aarch64",
    summary="64-bit Arm assembly with NEON, for ELF and Mach-O",
    toolchain=Toolchain("aarch64-linux-gnu-", "", is_hosted=True, rust=RustBuild(("aarch64-",))),
    platform=_platform,
    guard=Guard(
        "defined(__AARCH64EL__) && defined(__LP64__) && (defined(__ELF__) || defined(__APPLE__))"
        " && defined(__ARM_NEON)",
        precedence=2,
        forbids_misaligned="!defined(__ARM_FEATURE_UNALIGNED) && defined(__aarch64__)",
    ),
    cores=(*(f"Cortex-A{model}" for model in (35, 53, 55, 57, 72, 73, 76, 78)), "ARM64"),
)
