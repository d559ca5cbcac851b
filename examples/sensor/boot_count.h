#include <stdint.h>

/* Counts this boot in flash, and returns a number that no earlier boot got; or 0 if it cannot. */
uint32_t count_boot(void);
