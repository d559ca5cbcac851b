"""SPECK-64/128 (Beaulieu et al., 2013). As in the implementation guide, y is stored first."""

from ...gen.describe import Word, rounds

ROUNDS = 27


def mix(x: Word, y: Word, k: Word | int) -> tuple[Word, Word]:
    x = (x.ror(8) + y) ^ k
    return x, y.rol(3) ^ x


def round_keys(key: list[Word]) -> list[Word]:
    k, ell = key[:1], key[1:]
    for i in range(ROUNDS - 1):
        next_ell, next_k = mix(ell[i], k[i], i)
        ell.append(next_ell)
        k.append(next_k)
    return k


def encrypt(block: list[Word], key: list[Word]) -> list[Word]:
    (y, x), k = block, round_keys(key)
    for i in rounds(ROUNDS):
        x, y = mix(x, y, k[i])
    return [y, x]
