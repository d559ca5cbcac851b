#include "../round_trip.h"
#include "../semihosting.h"

void reset(void) { report(round_trip()); }

/* A misaligned access ends here, and so does an instruction that the core lacks. */
static void hard_fault(void) { report(0); }

extern char stack_top[];
__attribute__((section(".vectors"), used))
static const struct { char *stack; void (*handlers[3])(void); } vectors = {
    stack_top, { reset, 0, hard_fault }
};
