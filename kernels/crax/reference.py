"""CRAX-S-10 on plain integers."""

import struct

_MASK = 0xFFFFFFFF
_STEP_CONSTANTS = 2 * [0xB7E15162, 0xBF715880, 0x38B4DA56, 0x324E7738, 0xBB1185EB]


def _right(value: int, amount: int) -> int:
    return (value >> amount | value << 32 - amount) & _MASK


def encrypt(block: bytes, key: bytes) -> bytes:
    left, right = struct.unpack("<2I", block)
    now, later = struct.unpack("<2I", key[:8]), struct.unpack("<2I", key[8:])
    for step, constant in enumerate(_STEP_CONSTANTS):
        left, right = left ^ step ^ now[0], right ^ now[1]
        for added, xored in zip((31, 17, 0, 24), (24, 17, 31, 16), strict=True):
            total = (left + _right(right, added)) & _MASK
            left, right = total ^ constant, right ^ _right(total, xored)
        now, later = later, now
    return struct.pack("<2I", left ^ now[0], right ^ now[1])
