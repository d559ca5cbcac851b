"""Known answers for CRAX-S-10. Its designers fix no byte order: this one is libkripto's."""

from ...gen.describe import Vector

VECTORS = (
    Vector(
        key="85ae72425490c6f9e0c1d0042e386802",
        input="4d2e0bb6bbc6332f",
        output="0078b2caf2402faf",
        source="libkripto's tests, made with the designers' code",
    ),
)
