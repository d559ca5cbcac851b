/* How the Cortex-M examples end: QEMU, or a debugger, prints the result and stops. */
#include <stdint.h>

enum { WRITE_STRING = 0x04, EXIT = 0x18, FINISHED = 0x20026, FAILED = 0x20023 };

static void semihost(int operation, uintptr_t argument)
{
    register int r0 __asm__("r0") = operation;
    register uintptr_t r1 __asm__("r1") = argument;
    __asm__ volatile("bkpt 0xab" : "+r"(r0) : "r"(r1) : "memory");
}

static inline void report(int works)
{
    semihost(WRITE_STRING, (uintptr_t)(works ? "round trip passed\n" : "round trip FAILED\n"));
    semihost(EXIT, works ? FINISHED : FAILED);
}
