"""Known answers for CHAM, with each word stored little-endian."""

from ...gen.describe import Vector

_REVISED = "Roh et al., Revised Version of Block Cipher CHAM, ICISC 2019"
_ORIGINAL = "Koo et al., CHAM, ICISC 2017, Appendix A"

VECTORS = {
    "cham-64-128": (
        Vector(
            key="000102030405060708090a0b0c0d0e0f",
            input="0011223344556677",
            output="796504123f12a9e5",
            source=_REVISED,
        ),
    ),
    "cham-128-128": (
        Vector(
            key="000102030405060708090a0b0c0d0e0f",
            input="00112233445566778899aabbccddeeff",
            output="ee1954d04c8f119f6964e399c15e881c",
            source=_REVISED,
        ),
    ),
    "cham-128-256": (
        Vector(
            key="000102030405060708090a0b0c0d0e0ff0f1f2f3f4f5f6f7f8f9fafbfcfdfeff",
            input="00112233445566778899aabbccddeeff",
            output="dc77730251560b12959b838f75c05e5e",
            source=_REVISED,
        ),
    ),
    "cham-64-128-2017": (
        Vector(
            key="000102030405060708090a0b0c0d0e0f",
            input="0011223344556677",
            output="3c45bc63fadc4ebf",
            source=_ORIGINAL,
        ),
    ),
    "cham-128-128-2017": (
        Vector(
            key="000102030405060708090a0b0c0d0e0f",
            input="00112233445566778899aabbccddeeff",
            output="346074c3c50057b532ec648df7329348",
            source=_ORIGINAL,
        ),
    ),
    "cham-128-256-2017": (
        Vector(
            key="000102030405060708090a0b0c0d0e0ff0f1f2f3f4f5f6f7f8f9fafbfcfdfeff",
            input="00112233445566778899aabbccddeeff",
            output="a0c899a85cd529c9380d67abc87a4f0c",
            source=_ORIGINAL,
        ),
    ),
}
