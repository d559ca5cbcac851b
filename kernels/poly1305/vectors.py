"""Known answers for ChaCha20-Poly1305."""

from ...gen.describe import Vector
from ..chacha20.vectors import VECTORS as _OF_THE_CIPHER

VECTORS = (
    Vector(
        key=bytes(range(0x80, 0xA0)).hex(),
        nonce="070000004041424344454647",
        ad="50515253c0c1c2c3c4c5c6c7",
        input=_OF_THE_CIPHER[0].input,
        output="d31a8d34648e60db7b86afbc53ef7ec2a4aded51296e08fea9e2b5a736ee62d6"
        "3dbea45e8ca9671282fafb69da92728b1a71de0a9e060b2905d6a5b67ecd3b36"
        "92ddbd7f2d778b8c9803aee328091b58fab324e4fad675945585808b4831d7bc"
        "3ff4def08e4b7a9de576d26586cec64b6116",
        tag="1ae10b594f09e26a7e902ecbd0600691",
        source="RFC 8439, section 2.8.2",
    ),
)
