#include "../round_trip.h"

enum { WRITE = 64, EXIT = 93 }; /* Linux's system calls, which QEMU serves */

static void system_call(long number, long first, const void *second, long third)
{
    register long a0 __asm__("a0") = first, a2 __asm__("a2") = third, a7 __asm__("a7") = number;
    register const void *a1 __asm__("a1") = second;
    __asm__ volatile("ecall" : "+r"(a0) : "r"(a1), "r"(a2), "r"(a7) : "memory");
}

void _start(void)
{
    int works = round_trip();
    system_call(WRITE, 1, works ? "round trip passed\n" : "round trip FAILED\n", 18);
    system_call(EXIT, !works, 0, 0);
}
