"""CHAM (Koo et al., ICISC 2017; Roh et al., ICISC 2019): four words of 16 or 32 bits."""

from ...gen.describe import Word, rounds


def round_keys(key: list[Word]) -> list[Word]:
    n, rk = len(key), {}
    for i in range(n):
        common = key[i] ^ key[i].rol(1)
        rk[i] = common ^ key[i].rol(8)
        rk[(i + n) ^ 1] = common ^ key[i].rol(11)
    return [rk[i] for i in range(2 * n)]


def encrypt(block: list[Word], key: list[Word], round_count: int) -> list[Word]:
    x, rk = block, round_keys(key)
    for i in rounds(round_count):
        a, b = (8, 1) if i % 2 else (1, 8)
        x = [*x[1:], ((x[0] ^ i) + (x[1].rol(a) ^ rk[i % len(rk)])).rol(b)]
    return x
