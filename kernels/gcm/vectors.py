"""Known answers for GCM."""

from ...gen.describe import Vector

_PAPER = "The Galois/Counter Mode of Operation (McGrew and Viega, 2005)"


def _test_case(number: int, nonce: str, output: str, tag: str) -> Vector:
    return Vector(
        cipher="aes-128",
        key="feffe9928665731c6d6a8f9467308308",
        nonce=nonce,
        ad="feedfacedeadbeeffeedfacedeadbeefabaddad2",
        input="d9313225f88406e5a55909c5aff5269a86a7a9531534f7da2e4c303d8a318a72"
        "1c3c0c95956809532fcf0e2449a6b525b16aedf5aa0de657ba637b39",
        output=output,
        tag=tag,
        source=f"{_PAPER}, test case {number}",
    )


VECTORS = (
    Vector(
        cipher="aes-128",
        key="00" * 16,
        nonce="00" * 12,
        input="",
        tag="58e2fccefa7e3061367f1d57a4e7455a",
        source=f"{_PAPER}, test case 1",
    ),
    _test_case(
        4,
        "cafebabefacedbaddecaf888",
        "42831ec2217774244b7221b784d0d49ce3aa212f2c02a4e035c17e2329aca12e"
        "21d514b25466931c7d8f6a5aac84aa051ba30b396a0aac973d58e091",
        "5bc94fbc3221a5db94fae95ae7121a47",
    ),
    _test_case(
        5,
        "cafebabefacedbad",
        "61353b4c2806934a777ff51fa22a4755699b2a714fcdc6f83766e5f97b6c7423"
        "73806900e49f24b22b097544d4896b424989b5e1ebac0f07c23f4598",
        "3612d2e79e3b0785561be14aaca2fccb",
    ),
    _test_case(
        6,
        "9313225df88406e555909c5aff5269aa6a7a9538534f7da1e4c303d2a318a728"
        "c3c0c95156809539fcf0e2429a6b525416aedbf5a0de6a57a637b39b",
        "8ce24998625615b603a033aca13fb894be9112a5c3a211a8ba262a3cca7e2ca7"
        "01e4a9a4fba43c90ccdcb281d48c7c6fd62875d2aca417034c34aee5",
        "619cc5aefffe0bfa462af43c1699d050",
    ),
)
