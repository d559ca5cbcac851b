/* What compiled Rust calls, for a core that has no C library here. */
#include <stddef.h>

void *memcpy(void *to, const void *from, size_t length)
{
    for (size_t at = 0; at < length; at++)
        ((volatile char *)to)[at] = ((const char *)from)[at];
    return to;
}

void *memset(void *to, int value, size_t length)
{
    for (size_t at = 0; at < length; at++)
        ((volatile char *)to)[at] = value;
    return to;
}

int memcmp(const void *left, const void *right, size_t length)
{
    int difference = 0;
    for (size_t at = 0; at < length && !difference; at++)
        difference = ((const unsigned char *)left)[at] - ((const unsigned char *)right)[at];
    return difference;
}

int bcmp(const void *left, const void *right, size_t length) { return memcmp(left, right, length); }
