"""Ascon-p on strings of bits, with the S-box as a table; and its modes on plain integers."""

import struct

from ...gen.constructions.kinds import BoundPrimitive
from ..common.strings import blocks_of

_S_BOX = bytes.fromhex("040b1f141a150902 1b0508121d03061c 1e13070e000d1118 100c0119160a0f17")
_SIGMA = {0: (19, 28), 1: (61, 39), 2: (1, 6), 3: (10, 17), 4: (7, 41)}


def permute(state: bytes, count: int = 12) -> bytes:
    words = list(struct.unpack("<5Q", state))
    for number in range(12 - count, 12):
        words[2] ^= (15 - number) % 16 * 16 + number % 16
        columns = zip(*(f"{word:064b}" for word in words), strict=True)
        substituted = [f"{_S_BOX[int(''.join(column), 2)]:05b}" for column in columns]
        for at, amounts in _SIGMA.items():
            row = "".join(column[at] for column in substituted)
            words[at] = int(row, 2)
            for amount in amounts:
                words[at] ^= int(row[-amount:] + row[:-amount], 2)
    return struct.pack("<5Q", *words)


def _number(string: bytes) -> int:
    return int.from_bytes(string, "little")


def _permuted(permutation: BoundPrimitive, state: int, *count: int) -> int:
    """The state is one number, of which the first word is the lowest."""
    return _number(permutation(state.to_bytes(40, "little"), *count))


def seal(
    p: BoundPrimitive, key: bytes, nonce: bytes, ad: bytes, plaintext: bytes, tag_bytes: int
) -> tuple[bytes, bytes]:
    k, iv = _number(key), struct.pack("<BxBHBxx", 1, 8 << 4 | 12, 128, 16)
    state = _permuted(p, _number(iv + key + nonce)) ^ k << 192
    for block in blocks_of(ad + b"\1", 16) if ad else ():
        state = _permuted(p, state ^ _number(block), 8)
    state ^= 1 << 319
    ciphertext = bytearray()
    for number, block in enumerate(blocks_of(plaintext + b"\1", 16)):
        state = (_permuted(p, state, 8) if number else state) ^ _number(block)
        ciphertext += (state % 2**128).to_bytes(16, "little")
    tag = _permuted(p, state ^ k << 128) >> 192 ^ k
    return bytes(ciphertext[: len(plaintext)]), tag.to_bytes(16, "little")[:tag_bytes]


def hash256(p: BoundPrimitive, message: bytes) -> bytes:
    state = _number(struct.pack("<BxBHBxx", 2, 12 << 4 | 12, 256, 8))
    for block in blocks_of(message + b"\1", 8):
        state = _permuted(p, state) ^ _number(block)
    words = []
    for _ in range(4):
        state = _permuted(p, state)
        words.append(state % 2**64)
    return struct.pack("<4Q", *words)
