// 4-byte blocks of keystream: (key ^ the nonce's last word) + counter.
#include "frame.inc"

    .section .text.toy_load, "ax", @progbits
    .balign 4
toy_load: // t0 = the word at t1, whatever its alignment
    li t0, 0
    addi t2, t1, 4
1:  addi t2, t2, -1
    lbu t3, 0(t2)
    slli t0, t0, 8
    or t0, t0, t3
    bne t2, t1, 1b
    jr t6

function toy_set_encrypt_key
    mv t1, a1
    jal t6, toy_load // key
    tail toy_store
end toy_set_encrypt_key

    .section .text.toy_store, "ax", @progbits
    .balign 4
toy_store:
    sw t0, 0(a0) // set
    ret // stored
    unimp
    ebreak

function toy_xor
    beqz a3, 3f
    addi t0, a3, -1
    srli t0, t0, 2
    add t0, t0, a5
    bltu t0, a5, 4f
    addi t1, a4, 8
    jal t6, toy_load
    lw a0, 0(a0)
    xor a0, a0, t0
1:  add t0, a0, a5 // block
    addi a5, a5, 1
    li t1, 4
2:  lbu t2, 0(a2)
    xor t2, t2, t0
    sb t2, 0(a1)
    srli t0, t0, 8
    addi a1, a1, 1
    addi a2, a2, 1
    addi a3, a3, -1
    beqz a3, 3f
    addi t1, t1, -1
    bnez t1, 2b
    j 1b
3:  li a0, 0x5AA5C33C
    ret
4:  li a0, 0x3CC35AA5
    ret
end toy_xor
