"""ChaCha20's block function on plain integers."""

import struct

_MASK = 0xFFFFFFFF


def keystream(key: bytes, nonce: bytes, counter: int) -> bytes:
    start = struct.unpack("<16I", b"expand 32-byte k" + key + struct.pack("<I", counter) + nonce)
    state = list(start)
    for number in range(20):
        for column in range(4):
            a, b, c, d = (4 * row + (column + row * (number & 1)) % 4 for row in range(4))
            for total, addend, mixed, amount in (
                (a, b, d, 16),
                (c, d, b, 12),
                (a, b, d, 8),
                (c, d, b, 7),
            ):
                state[total] = (state[total] + state[addend]) & _MASK
                value = state[mixed] ^ state[total]
                state[mixed] = (value << amount | value >> 32 - amount) & _MASK
    return struct.pack("<16I", *((x + y) & _MASK for x, y in zip(state, start, strict=True)))
