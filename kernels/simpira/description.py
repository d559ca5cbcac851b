"""Simpira v2 (Gueron and Mouha, ASIACRYPT 2016): permutations of b subblocks of 128 bits."""

from ...gen.describe import Word, rounds
from ..aes.round import State, aes_round, inv_mix_columns

ROUNDS = {1: 6, 2: 15, 3: 21, 4: 15}


def f(x: State, c: int, b: int) -> State:
    constant = b"".join((word ^ c ^ b).to_bytes(4, "little") for word in (0x00, 0x10, 0x20, 0x30))
    return aes_round(aes_round(x, constant), bytes(16))


def xor(x: State, y: State) -> State:
    return [p ^ q for p, q in zip(x, y, strict=True)]


def permute_one(x: State) -> State:
    for c in rounds(1, ROUNDS[1] + 1):
        x = f(x, c, 1)
    return inv_mix_columns(x)


def permute_several(state: list[Word]) -> list[Word]:
    x = [state[at : at + 16] for at in range(0, len(state), 16)]
    b, c = len(x), 1
    for r in rounds(ROUNDS[b]):
        for at in (r, r + 2) if b == 4 else (r,):
            x[(at + 1) % b] = xor(x[(at + 1) % b], f(x[at % b], c, b))
            c += 1
    return [byte for subblock in x for byte in subblock]
