"""EAX on plain bytes."""

from ...gen.constructions.kinds import BoundPrimitive
from ..cmac.reference import mac
from ..common.strings import blocks_of, xor


def seal(
    cipher: BoundPrimitive, key: bytes, nonce: bytes, ad: bytes, plaintext: bytes, tag_bytes: int
) -> tuple[bytes, bytes]:
    size = cipher.block_bytes
    start = mac(cipher, key, bytes(size) + nonce)
    ciphertext = b"".join(
        xor(block, cipher((number % 256**size).to_bytes(size)))
        for number, block in enumerate(blocks_of(plaintext, size), int.from_bytes(start))
    )
    tag = start[:tag_bytes]
    for tweak, string in ((1, ad), (2, ciphertext)):
        tag = xor(tag, mac(cipher, key, tweak.to_bytes(size) + string))
    return ciphertext, tag
