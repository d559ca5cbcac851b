"""CRAX-S-10 (Beierle et al., CRYPTO 2020): ten steps of the Alzette box, with no key schedule."""

from ...gen.describe import Word, rounds

CONSTANTS = (0xB7E15162, 0xBF715880, 0x38B4DA56, 0x324E7738, 0xBB1185EB)


def alzette(x: Word, y: Word, c: int) -> tuple[Word, Word]:
    for a, b in ((31, 24), (17, 17), (0, 31), (24, 16)):
        x += y.ror(a) if a else y
        y ^= x.ror(b)
        x ^= c
    return x, y


def encrypt(block: list[Word], k: list[Word]) -> list[Word]:
    x, y = block
    for i in rounds(10):
        x ^= k[2 * (i % 2)] ^ i
        y ^= k[2 * (i % 2) + 1]
        x, y = alzette(x, y, CONSTANTS[i % 5])
    return [x ^ k[0], y ^ k[1]]
