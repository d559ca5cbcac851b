"""Steps on plain bytes, which the references of several modes take."""


def xor(message: bytes, mask: bytes) -> bytes:
    """The message, XORed with the start of a mask that is no shorter."""
    return bytes(a ^ b for a, b in zip(message, mask[: len(message)], strict=True))


def zero_padded(string: bytes, size: int) -> bytes:
    return string + bytes(-len(string) % size)


def blocks_of(string: bytes, size: int) -> list[bytes]:
    """The last may be short."""
    return [string[at : at + size] for at in range(0, len(string), size)]
