"""Known answers for SPECK-64/128, in the implementation guide's byte order."""

from ...gen.describe import Vector

VECTORS = (
    Vector(
        key="0001020308090a0b1011121318191a1b",
        input="2d4375747465723b",
        output="8b024e4548a56f8c",
        source="Beaulieu et al., The SIMON and SPECK Families of Lightweight Block Ciphers",
    ),
)
