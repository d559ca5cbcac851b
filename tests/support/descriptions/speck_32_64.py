"""SPECK-32/64: 16-bit words, big-endian as the designers print them, with a supplied inverse."""

from roundsmith import BlockCipher, Vector, rounds


def round_keys(key):
    k, *ell = reversed(key)
    keys = [k]
    for i in range(21):
        ell.append((ell[i].ror(7) + keys[i]) ^ i)
        keys.append(keys[i].rol(2) ^ ell[-1])
    return keys


def encrypt(block, key):
    (x, y), k = block, round_keys(key)
    for i in rounds(22):
        x = (x.ror(7) + y) ^ k[i]
        y = y.rol(2) ^ x
    return [x, y]


def decrypt(block, key):
    (x, y), k = block, round_keys(key)
    for i in reversed(rounds(22)):
        y = (y ^ x).ror(2)
        x = ((x ^ k[i]) - y).rol(7)
    return [x, y]


cipher = BlockCipher(
    encrypt,
    decrypt=decrypt,
    word_bits=16,
    block_words=2,
    key_words=4,
    byte_order="big",
    vectors=[Vector(key="1918111009080100", input="6574694c", output="a86842f2")],
)
