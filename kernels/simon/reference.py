"""SIMON-64/128 on plain integers."""

import struct

_MASK = 0xFFFFFFFF
_SEQUENCE = 0xFC2CE51207A635DB  # z3, first bit lowest


def _right(value: int, amount: int) -> int:
    return (value >> amount | value << 32 - amount) & _MASK


def encrypt(block: bytes, key: bytes) -> bytes:
    low, high = struct.unpack("<2I", block)
    a, b, c, d = struct.unpack("<4I", key)
    for number in range(44):
        low, high = high, low ^ _right(high, 31) & _right(high, 24) ^ _right(high, 30) ^ a
        fresh = ~a & _MASK ^ 3 ^ _SEQUENCE >> number & 1
        a, b, c, d = b, c, d, fresh ^ _right(d, 3) ^ _right(d, 4) ^ b ^ _right(b, 1)
    return struct.pack("<2I", low, high)
