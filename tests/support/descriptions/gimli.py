"""Gimli: a permutation of twelve words whose rounds differ. Its inverse goes bit by bit."""

from roundsmith import Permutation, rounds


def permute(s):
    for number in rounds(24, 0, -1):
        for j in range(4):
            x, y, z = s[j].rol(24), s[4 + j].rol(9), s[8 + j]
            s[8 + j] = x ^ (z << 1) ^ ((y & z) << 2)
            s[4 + j] = y ^ x ^ ((x | z) << 1)
            s[j] = z ^ y ^ ((x & y) << 3)
        if number % 4 == 0:
            s[:4] = s[1] ^ (0x9E377900 | number), s[0], s[3], s[2]
        elif number % 4 == 2:
            s[:4] = s[2], s[3], s[0], s[1]
    return s


cipher = Permutation(permute, word_bits=32, state_words=12, forward_only=True)
