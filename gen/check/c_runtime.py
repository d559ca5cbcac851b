"""The routines that a C compiler calls on a core that cannot multiply, as plain loops."""

from collections.abc import Container

_ROUTINES = {8: "__mulqi3", 16: "__mulhi3", 32: "__mulsi3"}


def multiplications(symbols: Container[str]) -> str:
    """Write C for the routines that are among an object file's symbols."""
    return "".join(_multiplication(bits) for bits, name in _ROUTINES.items() if name in symbols)


def _multiplication(bits: int) -> str:
    word = f"uint{bits}_t"
    return f"""
#include <stdint.h>
{word} {_ROUTINES[bits]}({word} a, {word} b) {{
    {word} product = 0;
    for (; b; a <<= 1, b >>= 1) if (b & 1) product += a;
    return product;
}}
"""
