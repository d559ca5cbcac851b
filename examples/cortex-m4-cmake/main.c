#include "../round_trip.h"

enum { WRITE_STRING = 0x04, EXIT = 0x18, FINISHED = 0x20026, FAILED = 0x20023 };

static void semihost(int operation, uintptr_t argument)
{
    register int r0 __asm__("r0") = operation;
    register uintptr_t r1 __asm__("r1") = argument;
    __asm__ volatile("bkpt 0xab" : "+r"(r0) : "r"(r1) : "memory");
}

void reset(void)
{
    int works = round_trip();
    semihost(WRITE_STRING, (uintptr_t)(works ? "round trip passed\n" : "round trip FAILED\n"));
    semihost(EXIT, works ? FINISHED : FAILED);
}

extern char stack_top[];
__attribute__((section(".vectors"), used))
static const struct { char *stack; void (*start)(void); } vectors = { stack_top, reset };
