"""ChaCha20-Poly1305 on plain integers."""

import struct

from ...gen.constructions.kinds import BoundPrimitive
from ..common.strings import blocks_of, xor, zero_padded


def poly1305(key: bytes, message: bytes) -> bytes:
    clamped = bytearray(key[:16])
    for at in (3, 7, 11, 15):
        clamped[at] &= 15
    for at in (4, 8, 12):
        clamped[at] &= 252
    r, total = int.from_bytes(clamped, "little"), 0
    for block in blocks_of(message, 16):
        total = (total + int.from_bytes(block, "little") + 256 ** len(block)) * r % (2**130 - 5)
    return ((total + int.from_bytes(key[16:], "little")) % 2**128).to_bytes(16, "little")


def seal(
    stream: BoundPrimitive, key: bytes, nonce: bytes, ad: bytes, plaintext: bytes, tag_bytes: int
) -> tuple[bytes, bytes]:
    blocks = enumerate(blocks_of(plaintext, 64), 1)
    ciphertext = b"".join(xor(block, stream(nonce, number)) for number, block in blocks)
    lengths = struct.pack("<QQ", len(ad), len(ciphertext))
    message = zero_padded(ad, 16) + zero_padded(ciphertext, 16) + lengths
    return ciphertext, poly1305(stream(nonce, 0)[:32], message)
