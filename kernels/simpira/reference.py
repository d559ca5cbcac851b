"""Simpira v2 on plain bytes, for one to four subblocks."""

import struct

from ..aes.reference import full_round, last_round, xor


def _first_round(subblock: bytes, use: int, count: int) -> bytes:
    return full_round(subblock, struct.pack("<4I", *(16 * j ^ use ^ count for j in range(4))))


def permute(state: bytes) -> bytes:
    count, zero = len(state) // 16, bytes(16)
    if count == 1:
        for use in range(1, 7):
            state = (full_round if use < 6 else last_round)(_first_round(state, use, 1), zero)
        return state
    sources = {2: range(15), 3: range(21), 4: [n // 2 + n % 2 * 2 for n in range(30)]}[count]
    subblocks = [state[at : at + 16] for at in range(0, len(state), 16)]
    for use, source in enumerate(sources, 1):
        halfway, target = _first_round(subblocks[source % count], use, count), (source + 1) % count
        subblocks[target] = xor(subblocks[target], full_round(halfway, zero))
    return b"".join(subblocks)
