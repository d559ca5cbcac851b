"""A toy in the style of PRESENT: nibble S-boxes and a bit permutation, on four bytes."""

from roundsmith import BlockCipher, Table, join, rounds, split

S = Table([12, 5, 6, 11, 9, 0, 10, 13, 3, 14, 15, 8, 4, 7, 1, 2])


def swap_bits(x, mask, distance):
    t = (x ^ (x >> distance)) & mask
    return x ^ t ^ (t << distance)


def encrypt(block, key):
    for i in rounds(10):
        keyed = [x ^ key[(3 * i + j) % 10] for j, x in enumerate(block)]
        word = join([S[x & 15] | S[x >> 4] << 4 for x in keyed])
        word = swap_bits(swap_bits(word, 0x00AA00AA, 7), 0x0000CCCC, 14)
        block = split(word ^ (i + 1), 8)
    return [x ^ k for x, k in zip(block, key[6:], strict=True)]


cipher = BlockCipher(encrypt, word_bits=8, block_words=4, key_words=10)
