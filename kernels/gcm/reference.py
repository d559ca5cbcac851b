"""GCM on plain integers, whose highest bit is the first of a block."""

import struct

from ...gen.constructions.kinds import BoundPrimitive
from ..common.strings import blocks_of, xor, zero_padded

_R = 0xE1 << 120


def _product(x: int, y: int) -> int:
    z = 0
    for position in reversed(range(128)):
        if x >> position & 1:
            z ^= y
        y = y >> 1 ^ _R if y & 1 else y >> 1
    return z


def _ghash(subkey: bytes, string: bytes) -> bytes:
    y = 0
    for block in blocks_of(string, 16):
        y = _product(y ^ int.from_bytes(block), int.from_bytes(subkey))
    return y.to_bytes(16)


def seal(
    cipher: BoundPrimitive, key: bytes, nonce: bytes, ad: bytes, plaintext: bytes, tag_bytes: int
) -> tuple[bytes, bytes]:
    subkey = cipher(bytes(16))
    if len(nonce) == 12:
        first = nonce + b"\0\0\0\1"
    else:
        first = _ghash(subkey, zero_padded(nonce, 16) + struct.pack(">8xQ", 8 * len(nonce)))
    fixed, count = struct.unpack(">12sI", first)
    ciphertext = b"".join(
        xor(block, cipher(struct.pack(">12sI", fixed, number & 0xFFFFFFFF)))
        for number, block in enumerate(blocks_of(plaintext, 16), count + 1)
    )
    lengths = struct.pack(">QQ", 8 * len(ad), 8 * len(ciphertext))
    hashed = _ghash(subkey, zero_padded(ad, 16) + zero_padded(ciphertext, 16) + lengths)
    return ciphertext, xor(hashed[:tag_bytes], cipher(first))
