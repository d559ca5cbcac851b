"""Known answers for CCM."""

from ...gen.describe import Vector


def _example(number: int, nonce_bytes: int, ad_bytes: int, output: str, tag: str) -> Vector:
    return Vector(
        cipher="aes-128",
        key=bytes(range(0x40, 0x50)).hex(),
        nonce=bytes(range(0x10, 0x10 + nonce_bytes)).hex(),
        ad=bytes(range(ad_bytes)).hex(),
        input=bytes(range(0x20, 0x20 + len(output) // 2)).hex(),
        output=output,
        tag=tag,
        source=f"NIST SP 800-38C, appendix C.{number}",
    )


VECTORS = (
    _example(1, 7, 8, "7162015b", "4dac255d"),
    _example(2, 8, 16, "d2a1f0e051ea5f62081a7792073d593d", "1fc64fbfaccd"),
    _example(3, 12, 20, "e3b201a9f5b71a7a9b1ceaeccd97e70b6176aad9a4428aa5", "484392fbc1b09951"),
)
