@ 4-byte blocks of keystream: (key ^ the nonce's last word) + counter.
#include "frame.inc"

function toy_set_encrypt_key
    ldr r2, [r1]
    str r2, [r0]
    bx lr
end toy_set_encrypt_key

function toy_xor
    push {r4-r7}
    ldrd r4, r5, [sp, #16]
    cbz r3, 3f
    subs r6, r3, #1 @ last byte
    adds r6, r5, r6, lsr #2
    bcs 4f @ limit
    ldr r0, [r0]
    ldr r4, [r4, #8]
    eor r0, r4
1:  adds r4, r0, r5
    adds r5, #1 @ step
    movs r6, #4
2:  ldrb r7, [r2], #1
    eor r7, r4
    strb r7, [r1], #1
    lsrs r4, #8
    subs r3, #1
    beq 3f
    subs r6, #1
    bne 2b
    b 1b
3:  movw r0, #0xC33C @ ok
    movt r0, #0x5AA5
    b 5f
4:  movw r0, #0x5AA5 @ too long
    movt r0, #0x3CC3
5:  pop {r4-r7}
    bx lr
end toy_xor
