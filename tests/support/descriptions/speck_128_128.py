"""SPECK-128/128: little-endian 64-bit words."""

from roundsmith import BlockCipher, Vector, rounds


def mix(x, y, k):
    x = (x.ror(8) + y) ^ k
    return x, y.rol(3) ^ x


def encrypt(block, key):
    (y, x), (k, ell) = block, key
    for i in rounds(32):  # the key schedule runs among the rounds
        x, y = mix(x, y, k)
        ell, k = mix(ell, k, i)
    return [y, x]


ANSWER = Vector(
    key="000102030405060708090a0b0c0d0e0f",
    input="206d616465206974206571756976616c",
    output="180d575cdffe60786532787951985da6",
)
cipher = BlockCipher(encrypt, word_bits=64, block_words=2, key_words=2, vectors=[ANSWER])
