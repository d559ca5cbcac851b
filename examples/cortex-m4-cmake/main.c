#include "../round_trip.h"
#include "../semihosting.h"

void reset(void) { report(round_trip()); }

extern char stack_top[];
__attribute__((section(".vectors"), used))
static const struct { char *stack; void (*start)(void); } vectors = { stack_top, reset };
