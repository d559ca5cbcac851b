"""Known answers for Simpira v2."""

from ...gen.describe import Vector

_SOURCE = "computed with Gueron and Mouha's reference code, on AES-NI"

VECTORS = {
    "simpira-128": (
        Vector(
            input=bytes(16).hex(),
            output="d5f6aad74d37b5518cbbbef7a90ddfca",
            source=_SOURCE,
        ),
        Vector(
            input=bytes(range(16)).hex(),
            output="fbd4e841f66a41de95605952bfb3cb6c",
            source=_SOURCE,
        ),
    ),
    "simpira-256": (
        Vector(
            input=bytes(32).hex(),
            output="6b95ca7d8cda46cf97ab4430a8ef27c631b464a6ed106a553e30a83ba08c14c2",
            source=_SOURCE,
        ),
        Vector(
            input=bytes(range(32)).hex(),
            output="6034efb1f029e92a407d406d4941d5e8dbd9dfca4643d39b8ea14e40f5722b8f",
            source=_SOURCE,
        ),
    ),
    "simpira-384": (
        Vector(
            input=bytes(48).hex(),
            output=(
                "d7cf9411aa4581417507b6f1f4cf8ecd2cc519d88a3372610513214aad1c5094"
                "002a9e6b726eed4951363b0d842384db"
            ),
            source=_SOURCE,
        ),
        Vector(
            input=bytes(range(48)).hex(),
            output=(
                "e91e947387b677217f0cbe3ad69a530c19e775eccdbe5e0a45843db9ed217e8c"
                "861e9d24d30f243a8defca64a8a1f6fa"
            ),
            source=_SOURCE,
        ),
    ),
    "simpira-512": (
        Vector(
            input=bytes(64).hex(),
            output=(
                "085727e5a09556892f95f629ae534ba18316ac501e85a4cf1b574e605d1b215e"
                "bcd7835744f8c880cdd054e7f3438c1a460ca6c24bdb0779068ed270cd9d9bdb"
            ),
            source=_SOURCE,
        ),
        Vector(
            input=bytes(range(64)).hex(),
            output=(
                "a7b07d4d1d9da0e90d5586604afe37371f7ec2c11aa4757898b9fae688e647cc"
                "2c16f3d2e0f53c0a7fc84d0be5f18e643840b434596a58d74f5ac10c730431ca"
            ),
            source=_SOURCE,
        ),
    ),
}
