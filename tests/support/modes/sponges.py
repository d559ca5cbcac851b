"""Constructions over their own permutations, with rates that are no powers of two."""

from roundsmith import Aead, BinaryField, Bytes, Hash, Mac, Permutation, choose, rounds


def mix(state, count=6):
    for i in rounds(count):
        state = [state[0] ^ i + 1, *state[1:]]
        for at in range(len(state)):
            state[at] = (state[at] + state[at - 1].rol(at + 3)) ^ state[at - 2]
    return state


wide = Permutation(mix, word_bits=32, state_words=12, forward_only=True)
narrow = Permutation(mix, word_bits=32, state_words=4, byte_order="big")


def duplex(permute, packet, decrypts):
    state = permute((packet.key + packet.nonce).resize(48))
    for block in (packet.ad + b"\x01").blocks(44):
        state = permute(state ^ block.resize(48), 3)
    whole, rest = packet.input.whole_blocks(24)
    for block in whole.blocks(24):
        output = state[:24] ^ block
        packet.write(output)
        state = permute((block if decrypts else output) + state[24:], 3)
    output = rest ^ state[:24]
    state ^= ((output if decrypts else rest) + b"\x01").resize(47) + b"\x40"
    packet.write(output)
    return permute(state)[:20]


aead = Aead(
    lambda permute, packet: duplex(permute, packet, False),
    lambda permute, packet: duplex(permute, packet, True),
    over=wide,
    key_bytes=20,
    nonce_bytes=(8, 16),
)


def absorb(permute, packet):
    state = Bytes(48)
    whole, rest = packet.input.whole_blocks(24)
    for block in whole.blocks(24):
        state = permute(state ^ block.resize(48))
    state = permute(state ^ (rest + b"\x06").resize(48) ^ (Bytes(23) + b"\x80").resize(48))
    return state[:24] + permute(state)[:9]


digest = Hash(absorb, over=wide)

FIELD = BinaryField(1 << 128 | 0x87, "little")


def even_mansour(permute, packet):
    once = FIELD.double(packet.key)
    state, (head, last) = packet.key, packet.input.last_block(16)
    for block in head.blocks(16):
        state = permute(state ^ block)
    mask = choose(last.length == 16, once, FIELD.double(once))
    return permute(state ^ (last + b"\x01").resize(16) ^ mask) ^ mask


mac = Mac(even_mansour, over=narrow, key_bytes=16, tag_bytes=(8, 16))


def byte_by_byte(permute, packet):
    """Takes in its key by a loop too, and its message a byte at a time."""
    state = Bytes(16)
    for string, rate in ((packet.key + b"domain", 5), (packet.input + b"\x01", 1)):
        for block in string.blocks(rate):
            state = permute(state ^ block.resize(16))
    return state


bytewise = Mac(byte_by_byte, over=narrow, key_bytes=12)


def masked(permute, packet, decrypts):
    """Its loop carries nothing, and it cuts the message at a fixed place."""

    def tag(ciphertext):
        state = mask
        for block in (packet.ad + ciphertext[3:] + ciphertext[:3] + b"\x01").blocks(8):
            state = permute(state ^ block.resize(16))
        return state

    mask = permute(packet.key + packet.nonce)
    right = tag(packet.input) if decrypts else None
    packet.write(packet.input[:3] ^ mask)
    whole, rest = packet.input[3:].whole_blocks(16)
    for block in whole.blocks(16):
        packet.write(block[:5] ^ mask[:5])
        packet.write(block[5:])
    packet.write(rest)
    return right if decrypts else tag(packet.written)


stateless = Aead(
    lambda permute, packet: masked(permute, packet, False),
    lambda permute, packet: masked(permute, packet, True),
    over=narrow,
    key_bytes=12,
    nonce_bytes=4,
)
