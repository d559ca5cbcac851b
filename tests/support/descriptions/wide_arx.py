"""A toy in the style of Threefish-512: eight 64-bit words, more than 32-bit cores can hold."""

from functools import reduce
from operator import xor

from roundsmith import BlockCipher, rounds

ROTATIONS = ((46, 36, 19, 37), (33, 27, 14, 42), (17, 49, 32, 39), (44, 9, 54, 56))
ORDER = (2, 1, 4, 7, 6, 5, 0, 3)


def add_subkey(v, k, s):
    subkey = [k[(s + j) % 9] for j in range(8)]
    subkey[7] += s
    return [word + part for word, part in zip(v, subkey, strict=True)]


def encrypt(v, key):
    k = [*key, reduce(xor, key, 0x1BD11BDAA9FC1A22)]
    for d in rounds(12):
        if d % 4 == 0:
            v = add_subkey(v, k, d // 4)
        for j, amount in enumerate(ROTATIONS[d % 4]):
            v[2 * j] += v[2 * j + 1]
            v[2 * j + 1] = v[2 * j + 1].rol(amount) ^ v[2 * j]
        v = [v[at] for at in ORDER]
    return add_subkey(v, k, 3)


cipher = BlockCipher(encrypt, word_bits=64, block_words=8, key_words=8)
