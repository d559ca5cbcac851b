"""Which instructions each core has, and which of them take a fixed time there."""

import re
from typing import NamedTuple

from .decoded import DecodedThumb
from .products import LONG_PRODUCTS

_DSP = re.compile(r"[us][qh]?(add|sub)(8|16)|sel|pkh..|umaal|[us]xta.*|[us]xtb16")


class ThumbProfile(NamedTuple):
    architecture: str
    has_thumb2: bool = True  # without it, every misaligned access traps too
    has_dsp: bool = True
    is_microcontroller: bool = True
    early_ending: frozenset[str] = LONG_PRODUCTS  # those on whose time we do not rely

    def has(self, decoded: DecodedThumb) -> bool:
        name = decoded.name
        if not self.has_thumb2:
            return name == "bl" if decoded.size == 4 else not name.startswith("cb")
        if name in ("udiv", "sdiv"):
            return self.is_microcontroller
        return self.has_dsp or not _DSP.fullmatch(name)


PROFILES = {
    "cortex-m0plus": ThumbProfile("ARMv6-M", has_thumb2=False, has_dsp=False),
    "cortex-m3": ThumbProfile("ARMv7-M", has_dsp=False),
    "cortex-m4": ThumbProfile("ARMv7E-M", early_ending=frozenset({"smull", "smlal"})),
    "cortex-a9": ThumbProfile("ARMv7-A", is_microcontroller=False),
}
