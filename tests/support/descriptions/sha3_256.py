"""SHA3-256, over a permutation that a sibling describes."""

import hashlib

from keccak_by_steps import cipher

from roundsmith import Bytes, Hash


def sponge(permute, packet):
    state, (whole, rest) = Bytes(200), packet.input.whole_blocks(136)
    for block in whole.blocks(136):
        state = permute(state ^ block.resize(200))
    last = (rest + b"\x06").resize(136) ^ Bytes.of(0x80, 136)
    return permute(state ^ last.resize(200))[:32]


mode = Hash(sponge, over=cipher, reference=lambda _, message: hashlib.sha3_256(message).digest())
