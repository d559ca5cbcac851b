"""XTEA: a Feistel network on big-endian 32-bit words, with shifts and a public key index."""

from roundsmith import BlockCipher, Vector, rounds

DELTA = 0x9E3779B9


def encrypt(block, key):
    v0, v1 = block
    total = 0
    for _ in rounds(32):
        v0 += (((v1 << 4) ^ (v1 >> 5)) + v1) ^ (total + key[total & 3])
        total = (total + DELTA) % 2**32
        v1 += (((v0 << 4) ^ (v0 >> 5)) + v0) ^ (total + key[total >> 11 & 3])
    return [v0, v1]


ANSWER = Vector(
    key="000102030405060708090a0b0c0d0e0f", input="4142434445464748", output="497df3d072612cb5"
)
cipher = BlockCipher(
    encrypt, word_bits=32, block_words=2, key_words=4, byte_order="big", vectors=[ANSWER]
)
