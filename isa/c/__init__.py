"""The target `c`: portable C99."""

from ...gen.simulation.machine import Platform
from ...gen.target.build import Toolchain
from .language import PortableC


def _platform() -> Platform:
    from ..thumb.platform import ThumbPlatform

    return ThumbPlatform("cortex-m4")


C = PortableC(
    name="c",
    summary="portable C99, for hosts and all other cores",
    toolchain=Toolchain("", "", is_hosted=True, frameworks=("zephyr", "esp-idf")),
    platform=_platform,
)
