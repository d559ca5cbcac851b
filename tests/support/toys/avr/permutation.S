// One byte through a table in RAM, and then through one in flash that changes nothing.
#include "frame.inc"

function toy_permute
    movw r26, r24
    ld r30, X // load
    ldi r31, hi8(toy_table)
    ld r30, Z // look up
    ldi r31, 0
    subi r30, lo8(-(toy_identity))
    sbci r31, hi8(-(toy_identity))
    lpm r18, Z
    st X, r18 // store
    ret
end toy_permute

.macro table name, factor, term
    .type \name, @object
\name:
    .set entry, 0
    .rept 256
    .byte (\factor * entry + \term) & 255
    .set entry, entry + 1
    .endr
    .size \name, . - \name
.endm

    .section .progmem.data.toy_identity, "a", @progbits
    table toy_identity, 1, 0

    .global __do_copy_data
    .section .rodata.toy_table, "a", @progbits
    .balign 256
    table toy_table, 5, 1
