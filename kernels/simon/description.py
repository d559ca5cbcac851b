"""SIMON-64/128 (Beaulieu et al., 2013). As in the implementation guide, y is stored first."""

from ...gen.describe import Word, rounds

ROUNDS = 44
C = 2**32 - 4
Z3 = "11011011101011000110010111100000010010001010011100110100001111"


def f(x: Word) -> Word:
    return (x.rol(1) & x.rol(8)) ^ x.rol(2)


def round_keys(key: list[Word]) -> list[Word]:
    k = list(key)
    for i in range(ROUNDS - 4):
        t = k[i + 3].ror(3) ^ k[i + 1]
        k.append(k[i] ^ t ^ t.ror(1) ^ (C ^ int(Z3[i])))
    return k


def encrypt(block: list[Word], key: list[Word]) -> list[Word]:
    (y, x), k = block, round_keys(key)
    for i in rounds(ROUNDS):
        x, y = y ^ f(x) ^ k[i], x
    return [y, x]
