"""Known answers for AES-128."""

from ...gen.describe import Vector

VECTORS = (
    Vector(
        key="000102030405060708090a0b0c0d0e0f",
        input="00112233445566778899aabbccddeeff",
        output="69c4e0d86a7b0430d8cdb78070b4c55a",
        source="FIPS 197, appendix C.1",
    ),
    Vector(
        key="2b7e151628aed2a6abf7158809cf4f3c",
        input="3243f6a8885a308d313198a2e0370734",
        output="3925841d02dc09fbdc118597196a0b32",
        source="FIPS 197, appendix B",
    ),
    Vector(
        key="2b7e151628aed2a6abf7158809cf4f3c",
        input=(
            "6bc1bee22e409f96e93d7e117393172aae2d8a571e03ac9c9eb76fac45af8e51"
            "30c81c46a35ce411e5fbc1191a0a52eff69f2445df4f9b17ad2b417be66c3710"
        ),
        output=(
            "3ad77bb40d7a3660a89ecaf32466ef97f5d3d58503b9699de785895a96fdbaaf"
            "43b1cd7f598ece23881b00e3ed0306887b0c785e27e8ad3f8223207104725dd4"
        ),
        source="NIST SP 800-38A, F.1.1",
    ),
)
