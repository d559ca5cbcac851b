"""The routines that any C compiler may call unasked, as plain loops."""

MEMORY_ROUTINES = r"""
#include <stddef.h>
#include <stdint.h>
void *memcpy(void *to, const void *from, size_t size) {
    for (size_t at = 0; at < size; at++) ((char *)to)[at] = ((const char *)from)[at];
    return to;
}
void *memset(void *to, int value, size_t size) {
    for (size_t at = 0; at < size; at++) ((char *)to)[at] = (char)value;
    return to;
}
"""


def multiplication(bits: int) -> str:
    """For a core that cannot multiply words of this size."""
    word, mode = f"uint{bits}_t", {8: "qi", 16: "hi", 32: "si"}[bits]
    return f"""
{word} __mul{mode}3({word} a, {word} b) {{
    {word} product = 0;
    for (; b; a <<= 1, b >>= 1) if (b & 1) product += a;
    return product;
}}
"""
