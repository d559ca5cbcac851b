@ The toy stream cipher, with the interface of a masked variant. Only its key is in shares.
#include "frame.inc"

function toy_set_encrypt_key
    push {r0, r1, r4, lr}
    movs r1, #4 @ mask length
    bl toy_random
    pop {r0, r1, r4, lr}
    ldr r2, [r1]
    ldr r3, [r0]
    eors r2, r3
    str r2, [r0, #4]
    movs r2, #0
    movs r3, #0 @ forget the mask
    bx lr
    udf #0
end toy_set_encrypt_key

function toy_set_encrypt_key_shares
    ldr r1, [r1]
    ldr r2, [r2] @ second share
    strd r1, r2, [r0]
    movs r1, #0
    movs r2, #0
    bx lr
end toy_set_encrypt_key_shares

function toy_xor
    push {r4-r7, lr}
    sub sp, #4
    mov r4, r0
    mov r5, r1
    mov r6, r2
    mov r7, r3
    mov r0, sp @ buffer
    movs r1, #4
    bl toy_random @ fresh mask
    ldrd r0, r1, [r4]
    eors r0, r1
    mov r1, r5
    mov r2, r6
    mov r3, r7
    ldrd r4, r5, [sp, #24]
    cbz r3, 3f
    subs r6, r3, #1
    adds r6, r5, r6, lsr #2
    bcs 4f
    ldr r4, [r4, #8]
    eor r0, r4
1:  adds r4, r0, r5
    adds r5, #1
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
3:  movw r0, #0xC33C
    movt r0, #0x5AA5
    b 5f
4:  movw r0, #0x5AA5
    movt r0, #0x3CC3
5:  str r0, [sp] @ wipe
    add sp, #4
    pop {r4-r7, pc}
end toy_xor

function toy_refresh_key
    push {r0, r1, r4, lr}
    mov r4, r0
    mov r0, sp
    movs r1, #4
    bl toy_random
    ldr r0, [sp] @ new mask
    ldrd r1, r2, [r4]
    eor r1, r0 @ one share
    eor r2, r0 @ the other
    strd r1, r2, [r4]
    movs r0, #0
    movs r1, #0
    movs r2, #0 @ forget the share
    str r0, [sp] @ forget the new mask
    add sp, #8
    pop {r4, pc}
end toy_refresh_key
