"""The routines that a C compiler calls for products that a core cannot make."""

from collections.abc import Container

_BY_LOOPS = {8: "__mulqi3", 16: "__mulhi3", 32: "__mulsi3", 64: "__muldi3"}

# For a core that multiplies, but keeps only a product's low word.
_BY_HALVES = """
#include <stdint.h>
uint64_t __aeabi_lmul(uint64_t a, uint64_t b) {
    uint32_t x = (uint32_t)a, y = (uint32_t)b;
    volatile uint32_t low = (x & 0xFFFF) * (y & 0xFFFF); /* or Clang would call this routine */
    uint32_t cross = (x >> 16) * (y & 0xFFFF) + (low >> 16);
    uint32_t middle = (x & 0xFFFF) * (y >> 16) + (cross & 0xFFFF);
    uint32_t high = (x >> 16) * (y >> 16) + (cross >> 16) + (middle >> 16);
    high += x * (uint32_t)(b >> 32) + y * (uint32_t)(a >> 32);
    return (uint64_t)high << 32 | x * y;
}
"""


def multiplications(symbols: Container[str]) -> str:
    """Write C for the routines that are among an object file's symbols."""
    routines = {name: _by_loop(name, bits) for bits, name in _BY_LOOPS.items()}
    routines["__aeabi_lmul"] = _BY_HALVES
    return "".join(text for name, text in routines.items() if name in symbols)


def _by_loop(name: str, bits: int) -> str:
    word = f"uint{bits}_t"
    return f"""
#include <stdint.h>
{word} {name}({word} a, {word} b) {{
    {word} product = 0;
    for (; b; a <<= 1, b >>= 1) if (b & 1) product += a;
    return product;
}}
"""
