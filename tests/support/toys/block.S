@ A 4-byte block under a 4-byte key: ror(block + key, 5) ^ key. The structure ends in padding.
#include "frame.inc"

function toy_set_encrypt_key
    ldr r2, [r1]
    str r2, [r0] @ set
    bx lr
end toy_set_encrypt_key

function toy_set_decrypt_key
    b toy_set_encrypt_key
end toy_set_decrypt_key

function toy_encrypt
    ldr r3, [r0]
    ldr r2, [r2] @ load
    add r2, r3
    eor r2, r3, r2, ror #5
    str r2, [r1] @ store
    bx lr @ encrypted
end toy_encrypt

function toy_decrypt
    ldr r3, [r0]
    ldr r2, [r2]
    eor r2, r3
    rsb r2, r3, r2, ror #27
    str r2, [r1]
    bx lr
end toy_decrypt

.macro blocks name
function \name\()_blocks
    push {r4-r8, lr}
    mov r4, r0
    mov r5, r1
    mov r6, r2
    movs r7, r3 @ count
    beq 2f @ no blocks
1:  mov r0, r4
    mov r1, r5
    mov r2, r6
    bl \name
    adds r5, #4
    adds r6, #4
    subs r7, #1
    bne 1b
2:  pop {r4-r8, pc}
end \name\()_blocks
.endm
blocks toy_encrypt
blocks toy_decrypt

function toy_ctr
    push {r4-r7}
    ldr r12, [sp, #16]
    ldr r0, [r0]
    ldr r4, [r12] @ counter
    rev r4, r4
    cbz r3, 3f
1:  rev r5, r4
    adds r4, #1 @ step
    add r5, r0
    eor r5, r0, r5, ror #5
    movs r6, #4
2:  ldrb r7, [r2], #1
    eor r7, r5
    strb r7, [r1], #1
    lsrs r5, #8
    subs r3, #1
    beq 3f
    subs r6, #1
    bne 2b
    b 1b
3:  rev r4, r4
    str r4, [r12] @ advanced
    pop {r4-r7}
    bx lr
end toy_ctr
