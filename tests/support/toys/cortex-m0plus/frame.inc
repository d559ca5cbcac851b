    .syntax unified
    .thumb

.macro function name
    .section .text.\name, "ax", %progbits
    .balign 4
    .global \name
    .type \name, %function
    .thumb_func
\name:
.endm

.macro end name
    .size \name, . - \name
.endm

.macro load_word to, from, spare // whatever its alignment
    ldrb \to, [\from, #3]
.irp at, 2, 1, 0
    lsls \to, \to, #8
    ldrb \spare, [\from, #\at]
    orrs \to, \spare
.endr
.endm
