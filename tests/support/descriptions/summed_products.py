"""A toy with 64-bit sums of products and of words, which Cortex-M4 makes in one instruction."""

from roundsmith import BlockCipher


def encrypt(block, key):
    a, b, c, d = ((word ^ key[0]).resize(64) for word in block)
    first, second = a + b + c * d, b + c + d
    first += a * c
    return [(total >> by).resize(32) for total in (first, second) for by in (0, 32)]


cipher = BlockCipher(encrypt, word_bits=32, block_words=4, key_words=1, forward_only=True)
