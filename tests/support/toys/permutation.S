@ One byte through a table: 5 * state + 1.
#include "frame.inc"

function toy_permute
    movw r1, #:lower16:toy_table
    movt r1, #:upper16:toy_table
    ldrb r2, [r0]
    ldrb r2, [r1, r2] @ look up
    strb r2, [r0]
    bx lr
end toy_permute

    .section .rodata.toy_table, "a"
    .type toy_table, %object
toy_table:
    .set entry, 0
    .rept 256
    .byte (5 * entry + 1) & 255
    .set entry, entry + 1
    .endr
    .size toy_table, . - toy_table
