"""Known answers for HIGHT."""

from ...gen.describe import Vector

_PAPER = "Hong et al., CHES 2006, which prints the bytes in reverse"

VECTORS = (
    Vector(
        key="ffeeddccbbaa99887766554433221100",
        input="0000000000000000",
        output="f2034fd9ae18f400",
        source=_PAPER,
    ),
    Vector(
        key="e72b421db109a5cf7dd8ff49bcc3db28",
        input="144aa8ebe26b1eb4",
        output="c61f9c20757a04cc",
        source=_PAPER,
    ),
    Vector(
        key="88e34f8f081779f1e9f394370ad40589",
        input="d76d0d18327ec562",
        output="e4bc2e312277e4dd",
        source="KISA's reference code, by way of Crypto++ 8.7",
    ),
)
