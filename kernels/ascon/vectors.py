"""Known answers for Ascon. Those of Ascon-p[12] are the states in which its hashes begin."""

import struct

from ...gen.describe import Vector


def _initial_state(name: str, iv: int, words: str) -> Vector:
    return Vector(
        input=struct.pack("<Q32x", iv).hex(),
        output=struct.pack("<5Q", *(int(word, 16) for word in words.split())).hex(),
        source=f"NIST SP 800-232, appendix A.3, {name}",
    )


VECTORS = (
    _initial_state(
        "Ascon-Hash256",
        0x0000080100CC0002,
        "9b1e5494e934d681 4bc3a01e333751d2 ae65396c6b34b81a 3c7fd4a4d56a4db3 1a5c464906c5976d",
    ),
    _initial_state(
        "Ascon-XOF128",
        0x0000080000CC0003,
        "da82ce768d9447eb cc7ce6c75f1ef969 e7508fd780085631 0ee0ea53416b58cc e0547524db6f0bde",
    ),
)


def _sealed(count: int, output: str, tag: str) -> Vector:
    """The designers' file counts through the associated data's lengths, then the message's."""
    length, ad_length = divmod(count - 1, 33)
    return Vector(
        key=bytes(range(0x10)).hex(),
        nonce=bytes(range(0x10, 0x20)).hex(),
        input=bytes(range(0x20, 0x20 + length)).hex(),
        ad=bytes(range(0x30, 0x30 + ad_length)).hex(),
        output=output,
        tag=tag,
        source=f"ascon-c, known answers for Ascon-AEAD128, count {count}",
    )


def _hashed(count: int, digest: str) -> Vector:
    source = f"ascon-c, known answers for Ascon-Hash256, count {count}"
    return Vector(input=bytes(range(count - 1)).hex(), output=digest, source=source)


AEAD_VECTORS = (
    _sealed(341, "12042996da42b4536e5a", "0e64692cf6041ff8c367e1423253c84c"),
    _sealed(1, "", "4f9c278211bec9316bf68f46ee8b2ec6"),
    _sealed(545, "6373ebb28be97c9bac090cf399c13ef1", "3abfc0d209e8f4844c90814d13f32c59"),
    _sealed(
        1057,
        "e8c3deee246cc5eae3e872313897a2bb6089aa3e15e80307970f2d1f006654c2",
        "aaa5fa172cb9f07d07463cefc7440bc1",
    ),
)
HASH_VECTORS = (
    _hashed(9, "b88e497ae8e6fb641b87ef622eb8f2fca0ed95383f7ffebe167acf1099ba764f"),
    _hashed(1, "0b3be5850f2f6b98caf29f8fdea89b64a1fa70aa249b8f839bd53baa304d92b2"),
    _hashed(2, "0728621035af3ed2bca03bf6fde900f9456f5330e4b5ee23e7f6a1e70291bc80"),
)
