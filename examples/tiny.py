"""A toy with no security, which docs/architecture.md follows through the compiler."""

from roundsmith import BlockCipher, rounds


def encrypt(block, key):
    (x, y), (k,) = block, key
    for _ in rounds(8):
        k = k.rol(1)
        x, y = y, (x.ror(8) + y) ^ k
    return [x, y]


cipher = BlockCipher(encrypt, word_bits=32, block_words=2, key_words=1)
