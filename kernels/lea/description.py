"""LEA (Hong et al., WISA 2013): four 32-bit words, under a key of four, six or eight."""

from ...gen.describe import Word, constant, rounds

ROUNDS = {4: 24, 6: 28, 8: 32}  # by the key's length in words
DELTA = (
    0xC3EFE9DB,
    0x44626B02,
    0x79E27C8A,
    0x78DF30EC,
    0x715EA49E,
    0xC785DA0A,
    0xE04EF22A,
    0xE5C40957,
)
KEY_ROTATIONS = (1, 3, 6, 11, 13, 17)


def round_keys(key: list[Word]) -> list[list[Word]]:
    t, n, rk = list(key), len(key), []
    for i in range(ROUNDS[n]):
        updated = [(6 * i + j) % 8 for j in range(6)] if n == 8 else list(range(n))
        for j, at in enumerate(updated):
            t[at] = (t[at] + constant(DELTA[i % n], 32).rol(i + j)).rol(KEY_ROTATIONS[j])
        rk.append([t[at] for at in ((0, 1, 2, 1, 3, 1) if n == 4 else updated)])
    return rk


def encrypt(block: list[Word], key: list[Word]) -> list[Word]:
    x, rk = block, round_keys(key)
    for i in rounds(len(rk)):
        x = [
            ((x[0] ^ rk[i][0]) + (x[1] ^ rk[i][1])).rol(9),
            ((x[1] ^ rk[i][2]) + (x[2] ^ rk[i][3])).ror(5),
            ((x[2] ^ rk[i][4]) + (x[3] ^ rk[i][5])).ror(3),
            x[0],
        ]
    return x
