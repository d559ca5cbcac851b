.macro function name
    .section .text.\name, "ax", @progbits
    .balign 4
    .global \name
    .type \name, @function
\name:
.endm

.macro end name
    .size \name, . - \name
.endm
