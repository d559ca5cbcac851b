"""SPECK-64/96. Compile it with: roundsmith emit examples/my_cipher.py --target cortex-m4"""

import struct

from roundsmith import BlockCipher, Vector, Word, rounds


def mix(x: Word, y: Word, k: Word | int) -> tuple[Word, Word]:
    x = (x.ror(8) + y) ^ k
    return x, y.rol(3) ^ x


def encrypt(block: list[Word], key: list[Word]) -> list[Word]:
    (y, x), (k, a, b) = block, key
    for i in rounds(26):
        x, y = mix(x, y, k)
        (b, k), a = mix(a, k, i), b  # depends only on the key, so it becomes the key schedule
    return [y, x]


def reference(block: bytes, key: bytes) -> bytes:
    """Optional: the same cipher on plain integers, as a second opinion."""
    y, x, k, a, b = struct.unpack("<5I", block + key)
    for i in range(26):
        x = ((x >> 8 | x << 24) + y) % 2**32 ^ k
        y = (y << 3 | y >> 29) % 2**32 ^ x
        a, b = b, ((a >> 8 | a << 24) + k) % 2**32 ^ i
        k = (k << 3 | k >> 29) % 2**32 ^ b
    return struct.pack("<2I", y, x)


answer = Vector(key="0001020308090a0b10111213", input="65616e7320466174", output="6c947541ec52799f")
cipher = BlockCipher(
    encrypt, word_bits=32, block_words=2, key_words=3, reference=reference, vectors=[answer]
)
