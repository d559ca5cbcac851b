"""The flash of small 32-bit chips, where a part number tells it."""

import re

_KILOBYTE = 1024
_STM32_KILOBYTES = {"3": 8, "4": 16, "6": 32, "8": 64, "b": 128}
_PART_KILOBYTES = {"ch32v002": 16, "ch32v003": 16, "lpc810": 4, "lpc811": 8, "lpc812": 16}


def flash_bytes(chip: str) -> int | None:
    """Give None for a family, a core or a board, and for a chip with ample flash."""
    name = re.sub(r"[\W_]", "", chip.lower())
    if match := re.match(r"stm32[cfglu]\d{3}[a-w]([3468b])", name):
        return _STM32_KILOBYTES[match[1]] * _KILOBYTE
    if match := re.match(r"(?:at)?sam[cdl]\d\d[a-w](1[3-7])", name):
        return 1 << int(match[1])
    sizes = (size * _KILOBYTE for part, size in _PART_KILOBYTES.items() if name.startswith(part))
    return next(sizes, None)
