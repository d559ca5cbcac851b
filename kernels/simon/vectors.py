"""Known answers for SIMON-64/128, in the implementation guide's byte order."""

from ...gen.describe import Vector

VECTORS = (
    Vector(
        key="0001020308090a0b1011121318191a1b",
        input="756e64206c696b65",
        output="7aa0dfb920fcc844",
        source="Beaulieu et al., The SIMON and SPECK Families of Lightweight Block Ciphers",
    ),
)
