// 4-byte blocks of keystream: (key ^ the nonce's last word) + counter.
#include "frame.inc"

function toy_set_encrypt_key
    movw r30, r24
    movw r26, r22
    .rept 4
    ld r0, X+
    st Z+, r0 // set
    .endr
    ret // set
end toy_set_encrypt_key

    .section .text.toy_block, "ax", @progbits
    .balign 2
toy_block: // the keystream of block r12-r15, to Y+1 and on
    .irp at, 0, 1, 2, 3
    movw r30, r24
    ldd r0, Z + \at
    movw r30, r16
    ldd r26, Z + 8 + \at
    eor r0, r26
    adc r0, 12 + \at
    std Y + 1 + \at, r0
    .endr
    ret

.macro frame operation
    \operation r28, 4
    in r0, 0x3F
    cli
    out 0x3E, r29
    out 0x3F, r0
    out 0x3D, r28
.endm

function toy_xor
    .irp saved, 12, 13, 14, 15, 28, 29
    push \saved
    .endr
    in r28, 0x3D
    in r29, 0x3E
    frame sbiw
    movw r26, r18
    sbiw r26, 1
    brcs 3f
    .rept 2
    lsr r27
    ror r26
    .endr
    add r26, r12
    adc r27, r13
    movw r30, r14
    adc r30, r1
    adc r31, r1
    brcs 4f
1:  clc
    rcall toy_block
    sec
    .irp byte, 12, 13, 14, 15
    adc \byte, r1
    .endr
    ldi r26, 4
2:  ldd r0, Y + 1
    .irp at, 1, 2, 3
    ldd r27, Y + 1 + \at
    std Y + \at, r27
    .endr
    movw r30, r20
    ld r27, Z+ // input
    movw r20, r30
    eor r0, r27
    movw r30, r22
    st Z+, r0
    movw r22, r30
    subi r18, 1
    sbci r19, 0
    breq 3f
    dec r26
    brne 2b
    rjmp 1b
3:  ldi r22, 0x3C
    ldi r23, 0xC3
    ldi r24, 0xA5
    ldi r25, 0x5A
    rjmp 5f
4:  ldi r22, 0xA5
    ldi r23, 0x5A
    ldi r24, 0xC3
    ldi r25, 0x3C
5:  frame adiw
    .irp saved, 29, 28, 15, 14, 13, 12
    pop \saved
    .endr
    ret // done
end toy_xor
