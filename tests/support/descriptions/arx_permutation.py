"""A toy in the style of Sparkle: ARX boxes on pairs of words, then a linear Feistel layer."""

from roundsmith import Permutation, rounds

C = (0xB7E15162, 0xBF715880, 0x38B4DA56, 0x324E7738)


def box(x, y, c):
    for a, b in ((31, 24), (17, 17)):
        x += y.ror(a)
        y ^= x.ror(b)
        x ^= c
    return x, y


def ell(x):
    return (x ^ (x << 16)).ror(16)


def permute(state):
    x, y = state[0::2], state[1::2]
    for i in rounds(6):
        y[1] ^= i
        for j in range(4):
            x[j], y[j] = box(x[j], y[j], C[j])
        tx, ty = ell(x[0] ^ x[1]), ell(y[0] ^ y[1])
        x = [x[3] ^ x[1] ^ ty, x[2] ^ x[0] ^ ty, x[0], x[1]]
        y = [y[3] ^ y[1] ^ tx, y[2] ^ y[0] ^ tx, y[0], y[1]]
    return [word for pair in zip(x, y, strict=True) for word in pair]


cipher = Permutation(permute, word_bits=32, state_words=8)
