"""SPECK-64/128 on plain integers."""

import struct

_MASK = 0xFFFFFFFF


def encrypt(block: bytes, key: bytes) -> bytes:
    low, high = struct.unpack("<2I", block)
    subkey, b, c, d = struct.unpack("<4I", key)
    for number in range(27):
        high = ((high >> 8 | high << 24) + low) & _MASK ^ subkey
        low = (low << 3 | low >> 29) & _MASK ^ high
        b, c, d = c, d, ((b >> 8 | b << 24) + subkey) & _MASK ^ number
        subkey = (subkey << 3 | subkey >> 29) & _MASK ^ d
    return struct.pack("<2I", low, high)
