"""The targets, each in a subpackage of its own. Nothing here knows a cipher."""

from collections import ChainMap

from ..gen.target.target import Target
from .aarch64 import AARCH64
from .armv7 import ARMV7_NEON
from .avr import AVR
from .c import C
from .riscv import RV32E, RV32I
from .thumb import CORTEX_M3, CORTEX_M4
from .thumb1 import CORTEX_M0PLUS

TARGETS: dict[str, Target] = {
    each.name: each
    for each in (CORTEX_M0PLUS, CORTEX_M3, CORTEX_M4, AVR, RV32I, RV32E, ARMV7_NEON, AARCH64, C)
}
_DEVICES = {device.name: device for each in TARGETS.values() for device in each.devices}
ALL_TARGETS = ChainMap(TARGETS, _DEVICES)

PORTABLE: Target = C  # the baseline of benchmarks, and the way out where no back end serves
