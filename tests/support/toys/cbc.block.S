@ The toy block cipher in CBC.
#include "frame.inc"

function toy_set_encrypt_key
    ldr r2, [r1]
    str r2, [r0]
    bx lr
end toy_set_encrypt_key

function toy_set_decrypt_key
    b toy_set_encrypt_key
end toy_set_decrypt_key

function toy_encrypt
    push {r4-r6}
    ldr r12, [sp, #12]
    ldr r0, [r0]
    ldr r4, [r12] @ first IV
    cbz r3, 2f
1:  ldr r5, [r2], #4
    eor r5, r4 @ chain
    add r5, r0
    eor r5, r0, r5, ror #5
    str r5, [r1], #4
    mov r4, r5 @ next IV
    subs r3, #1 @ count
    bne 1b
2:  str r4, [r12] @ leave the IV
    pop {r4-r6}
    bx lr
end toy_encrypt

function toy_decrypt
    push {r4-r6}
    ldr r12, [sp, #12]
    ldr r0, [r0]
    ldr r4, [r12]
    cbz r3, 2f
1:  ldr r6, [r2], #4
    eor r5, r6, r0
    rsb r5, r0, r5, ror #27
    eor r5, r4 @ unchain
    str r5, [r1], #4
    mov r4, r6 @ keep the ciphertext
    subs r3, #1
    bne 1b
2:  str r4, [r12] @ leave the last block
    pop {r4-r6}
    bx lr
end toy_decrypt
