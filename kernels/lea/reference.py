"""LEA on plain integers. The key's length selects the member of the family."""

import math
import struct

_MASK = 0xFFFFFFFF


def _left(value: int, amount: int) -> int:
    doubled = (value & _MASK) * 0x100000001
    return doubled >> 32 - amount % 32 & _MASK


def _delta(index: int) -> int:
    """A word of the fraction of the square root of 766965, which spells "LEA" in ASCII."""
    return math.isqrt(766965 << 64 * (index + 1)) & _MASK


def encrypt(block: bytes, key: bytes) -> bytes:
    count = len(key) // 4
    schedule = list(struct.unpack(f"<{count}I", key))
    a, b, c, d = struct.unpack("<4I", block)
    cursor = 0
    for number in range(16 + 2 * count):
        k = []
        for step, amount in enumerate((1, 3, 6, 11, 13, 17)[:count]):
            addend = _left(_delta(number % count), number + step)
            schedule[cursor] = _left(schedule[cursor] + addend, amount)
            k.append(schedule[cursor])
            cursor = (cursor + 1) % count
        if count == 4:
            k = [k[0], k[1], k[2], k[1], k[3], k[1]]
        sums = (a ^ k[0]) + (b ^ k[1]), (b ^ k[2]) + (c ^ k[3]), (c ^ k[4]) + (d ^ k[5])
        a, b, c, d = _left(sums[0], 9), _left(sums[1], 27), _left(sums[2], 29), a
    return struct.pack("<4I", a, b, c, d)
