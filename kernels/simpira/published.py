"""The figures of Sim et al. (2022) for b = 1, Tables 5 and 6, with all their optimizations."""

from ..common.entry import Published

_TITLE = "Optimized Implementation of Simpira on Microcontrollers for Secure Massive Learning"

PUBLISHED = (
    Published("avr", "fast", "permute", 2485 / 16, 1978, _TITLE),
    Published("avr", "flash-tables", "permute", 2485 / 16, 1978, _TITLE),
    Published("rv32i", "t-table", "permute", 1052 / 16, 1781, _TITLE),
    Published("rv32i", "small", "permute", 1052 / 16, 1781, _TITLE),
)
