/* The program that the bootloader installs. */
#include "console.h"

int main(void) { stop("round trip passed\n"); }
