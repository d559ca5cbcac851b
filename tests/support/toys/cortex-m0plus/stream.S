// 4-byte blocks of keystream: (key ^ the nonce's last word) + counter.
#include "frame.inc"

function toy_set_encrypt_key
    load_word r2, r1, r3
    str r2, [r0] // set
    bx lr
end toy_set_encrypt_key

function toy_xor
    push {r4-r7, lr}
    ldr r5, [sp, #24]
    subs r4, r3, #1
    bcc 3f
    lsrs r4, r4, #2
    adds r4, r4, r5
    bcs 4f
    ldr r4, [sp, #20]
    adds r4, #8
    load_word r6, r4, r7
    ldr r0, [r0]
    eors r0, r6
1:  adds r4, r0, r5 // block
    adds r5, #1
    movs r6, #4
2:  ldrb r7, [r2]
    eors r7, r4
    strb r7, [r1]
    lsrs r4, r4, #8
    adds r1, #1
    adds r2, #1
    subs r3, #1
    beq 3f
    subs r6, #1
    bne 2b
    b 1b
3:  ldr r0, =0x5AA5C33C
    pop {r4-r7, pc} // done
    .ltorg
4:  ldr r0, =0x3CC35AA5
    pop {r4-r7, pc}
    .ltorg
end toy_xor
