"""One subpackage for each instruction set. Nothing here knows a cipher."""

from roundsmith.gen.target import Target
from roundsmith.isa.c.language import C
from roundsmith.isa.thumb.processor import CORTEX_M3, CORTEX_M4

TARGETS: dict[str, Target] = {target.name: target for target in (CORTEX_M3, CORTEX_M4, C)}
