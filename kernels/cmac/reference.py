"""CMAC on plain integers."""

from ...gen.constructions.kinds import BoundPrimitive

_R = {8: 0b11011, 16: 0b10000111}


def _next_subkey(value: int, size: int) -> int:
    carry, shifted = divmod(2 * value, 1 << 8 * size)
    return shifted ^ carry * _R[size]


def mac(cipher: BoundPrimitive, key: bytes, message: bytes) -> bytes:
    size = cipher.block_bytes
    subkey = _next_subkey(int.from_bytes(cipher(bytes(size))), size)
    if not message or len(message) % size:
        message += b"\x80" + bytes(size - 1 - len(message) % size)
        subkey = _next_subkey(subkey, size)
    blocks = [int.from_bytes(message[at : at + size]) for at in range(0, len(message), size)]
    blocks[-1] ^= subkey
    chained = 0
    for block in blocks:
        chained = int.from_bytes(cipher((chained ^ block).to_bytes(size)))
    return chained.to_bytes(size)
