"""HIGHT on plain integers."""


def _mix(byte: int, *amounts: int) -> int:
    mixed = 0
    for amount in amounts:
        mixed ^= byte << amount | byte >> 8 - amount
    return mixed & 255


def _subkeys(key: bytes) -> list[int]:
    sequence = [0, 1, 0, 1, 1, 0, 1]
    subkeys = []
    for n in range(128):
        delta = sum(sequence[n + bit] << bit for bit in range(7))
        sequence.append(sequence[n + 3] ^ sequence[n])
        subkeys.append((key[(n & 8) + (n - n // 16) % 8] + delta) & 255)
    return subkeys


def _whiten(state: list[int], four: bytes) -> None:
    for at in (0, 4):
        state[at] = (state[at] + four[at // 2]) & 255
        state[at + 2] ^= four[at // 2 + 1]


def encrypt(block: bytes, key: bytes) -> bytes:
    state, subkeys = list(block), iter(_subkeys(key))
    _whiten(state, key[12:])
    for number in range(32):
        if number:
            state.insert(0, state.pop())
        for at in (0, 4):
            state[at + 1] = (state[at + 1] + (_mix(state[at], 3, 4, 6) ^ next(subkeys))) & 255
            state[at + 3] ^= (_mix(state[at + 2], 1, 2, 7) + next(subkeys)) & 255
    _whiten(state, key[:4])
    return bytes(state)
