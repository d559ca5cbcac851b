"""HIGHT (Hong et al., CHES 2006): a generalized Feistel network on eight bytes."""

from ...gen.describe import Word, rounds


def f0(x: Word) -> Word:
    return x.rol(1) ^ x.rol(2) ^ x.rol(7)


def f1(x: Word) -> Word:
    return x.rol(3) ^ x.rol(4) ^ x.rol(6)


def deltas() -> list[int]:
    """The 128 successive states of the LFSR x^7 + x^3 + 1."""
    delta = [0b1011010]
    for _ in range(127):
        s = delta[-1]
        delta.append(s >> 1 | ((s >> 3 ^ s) & 1) << 6)
    return delta


def subkeys(mk: list[Word]) -> list[Word]:
    delta = deltas()
    return [
        mk[(j - i) % 8 + half] + delta[16 * i + half + j]
        for i in range(8)
        for half in (0, 8)
        for j in range(8)
    ]


def whiten(x: list[Word], wk: list[Word]) -> list[Word]:
    return [x[0] + wk[0], x[1], x[2] ^ wk[1], x[3], x[4] + wk[2], x[5], x[6] ^ wk[3], x[7]]


def encrypt(block: list[Word], key: list[Word]) -> list[Word]:
    sk = subkeys(key)
    x = whiten(block, key[12:])
    for i in rounds(32):
        x2 = x[1] + (f1(x[0]) ^ sk[4 * i])
        x4 = x[3] ^ (f0(x[2]) + sk[4 * i + 1])
        x6 = x[5] + (f1(x[4]) ^ sk[4 * i + 2])
        x0 = x[7] ^ (f0(x[6]) + sk[4 * i + 3])
        x = [x0, x[0], x2, x[2], x4, x[4], x6, x[6]]
    # The final transformation takes back the last round's swap.
    return whiten(x[1:] + x[:1], key[:4])
