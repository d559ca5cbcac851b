"""A toy in the style of SM4: four big-endian branches, with a byte S-box and a linear map."""

from roundsmith import BlockCipher, Table, join, rounds, split

S = Table([pow(45, x, 257) % 256 for x in range(256)])


def substitute(word):
    return join([S[byte] for byte in split(word, 8, "big")], "big")


def round_keys(key):
    k = list(key)
    for i in range(16):
        t = substitute(k[i + 1] ^ k[i + 2] ^ k[i + 3] ^ 0x07070707 * (i + 1))
        k.append(k[i] ^ t ^ t.rol(13) ^ t.rol(23))
    return k[4:]


def encrypt(x, key):
    rk = round_keys(key)
    for i in rounds(16):
        t = substitute(x[1] ^ x[2] ^ x[3] ^ rk[i])
        x = [*x[1:], x[0] ^ t ^ t.rol(2) ^ t.rol(10) ^ t.rol(18) ^ t.rol(24)]
    return x[::-1]


cipher = BlockCipher(encrypt, word_bits=32, block_words=4, key_words=4, byte_order="big")
