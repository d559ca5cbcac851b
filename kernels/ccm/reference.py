"""CCM on plain bytes."""

from ...gen.constructions.kinds import BoundPrimitive
from ..common.strings import blocks_of, xor, zero_padded


def _with_its_length(ad: bytes) -> bytes:
    if not ad:
        return b""
    if len(ad) < 0xFF00:
        return len(ad).to_bytes(2) + ad
    if len(ad) <= 0xFFFFFFFF:
        return b"\xff\xfe" + len(ad).to_bytes(4) + ad
    return b"\xff\xff" + len(ad).to_bytes(8) + ad


def seal(
    cipher: BoundPrimitive, key: bytes, nonce: bytes, ad: bytes, plaintext: bytes, tag_bytes: int
) -> tuple[bytes, bytes]:
    q = 15 - len(nonce)
    flags = bool(ad) << 6 | (tag_bytes - 2) // 2 << 3 | q - 1
    formatted = bytes([flags]) + nonce + len(plaintext).to_bytes(q)
    formatted += zero_padded(_with_its_length(ad), 16) + zero_padded(plaintext, 16)
    chained = bytes(16)
    for block in blocks_of(formatted, 16):
        chained = cipher(xor(block, chained))
    tag, *ciphertext = (
        xor(block, cipher(bytes([q - 1]) + nonce + number.to_bytes(q)))
        for number, block in enumerate([chained[:tag_bytes], *blocks_of(plaintext, 16)])
    )
    return b"".join(ciphertext), tag
