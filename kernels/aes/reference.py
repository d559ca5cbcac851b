"""AES-128 on plain integers, and the round steps that Simpira's reference shares."""

from functools import cache


@cache
def _product(a: int, b: int) -> int:
    product = 0
    for bit in reversed(range(8)):
        product = product << 1 ^ (0x11B if product & 0x80 else 0) ^ (a if b >> bit & 1 else 0)
    return product


@cache
def _substitute(byte: int) -> int:
    inverse = 1
    for _ in range(7):  # byte^254 is the product of byte^2, byte^4, ..., byte^128
        byte = _product(byte, byte)
        inverse = _product(inverse, byte)
    parities = [((inverse * 0x101) >> bit & 0xF1).bit_count() & 1 for bit in range(8)]
    return sum(parity << bit for bit, parity in enumerate(parities)) ^ 0x63


def xor(a: bytes, b: bytes) -> bytes:
    return bytes(x ^ y for x, y in zip(a, b, strict=True))


def last_round(state: bytes, round_key: bytes) -> bytes:
    """A round without MixColumns, as AESENCLAST."""
    return xor(bytes(_substitute(state[5 * at % 16]) for at in range(16)), round_key)


def full_round(state: bytes, round_key: bytes) -> bytes:
    """A whole round, as AESENC computes it."""
    shifted, mixed = last_round(state, bytes(16)), bytearray()
    for at in range(16):
        a, b, c, d = (shifted[at & 12 | at + step & 3] for step in range(4))
        mixed.append(_product(a, 2) ^ _product(b, 3) ^ c ^ d)
    return xor(bytes(mixed), round_key)


def encrypt(block: bytes, key: bytes) -> bytes:
    state, constant = xor(block, key), 1
    for number in range(10):
        word = bytes(_substitute(key[at]) for at in (13, 14, 15, 12))
        word, earlier, key = xor(word, bytes([constant, 0, 0, 0])), key, b""
        for at in range(0, 16, 4):
            word = xor(word, earlier[at : at + 4])
            key += word
        constant = _product(constant, 2)
        state = (full_round if number < 9 else last_round)(state, key)
    return state
