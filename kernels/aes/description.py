"""AES-128 (FIPS 197): ten rounds, of which the last has no MixColumns."""

from ...gen.describe import Word, rounds
from .round import add_round_key, aes_round, shift_rows, sub_bytes

RCON = (0x01, 0x02, 0x04, 0x08, 0x10, 0x20, 0x40, 0x80, 0x1B, 0x36)


def key_expansion(key: list[Word]) -> list[list[Word]]:
    """The eleven round keys."""
    w = [key[at : at + 4] for at in range(0, 16, 4)]
    for i in range(4, 44):
        temp = w[i - 1]
        if i % 4 == 0:
            temp = sub_bytes(temp[1:] + temp[:1])
            temp[0] ^= RCON[i // 4 - 1]
        w.append([a ^ b for a, b in zip(w[i - 4], temp, strict=True)])
    return [[b for word in w[i : i + 4] for b in word] for i in range(0, 44, 4)]


def encrypt(block: list[Word], key: list[Word]) -> list[Word]:
    round_keys = key_expansion(key)
    state = add_round_key(block, round_keys[0])
    for i in rounds(1, 11):
        if i < 10:
            state = aes_round(state, round_keys[i])
        else:
            state = add_round_key(shift_rows(sub_bytes(state)), round_keys[i])
    return state
