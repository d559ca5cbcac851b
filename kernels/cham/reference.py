"""CHAM on plain integers. A word is a quarter of the block."""


def encrypt(block: bytes, key: bytes, round_count: int) -> bytes:
    size = len(block) // 4
    bits, mask = 8 * size, (1 << 8 * size) - 1

    def words(data: bytes) -> list[int]:
        return [int.from_bytes(data[at : at + size], "little") for at in range(0, len(data), size)]

    def left(value: int, amount: int) -> int:
        return (value << amount | value >> bits - amount) & mask

    state, master = words(block), words(key)
    for number in range(round_count):
        late, position = divmod(number % (2 * len(master)), len(master))
        word = master[position ^ late]
        subkey = word ^ left(word, 1) ^ left(word, 11 if late else 8)
        inner = 8 if number & 1 else 1
        total = (state[number % 4] ^ number) + (left(state[(number + 1) % 4], inner) ^ subkey)
        state[number % 4] = left(total & mask, 9 - inner)
    return b"".join(state[(round_count + at) % 4].to_bytes(size, "little") for at in range(4))
