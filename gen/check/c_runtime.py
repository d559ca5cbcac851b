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
