"""Ascon-XOF128 with 32 bytes of output.

Compile it with: roundsmith emit examples/my_sponge.py --target cortex-m4
"""

from roundsmith import Bytes, Hash, Packet, Underlying, Vector, built_in_cipher

IV = Bytes.of(0x0000080000CC0003, 8, "little")


def sponge(permute: Underlying, packet: Packet) -> Bytes:
    state = permute(IV.resize(40))
    for block in (packet.input + b"\x01").blocks(8):
        state = permute(state ^ block.resize(40))
    digest = state[:8]
    while len(digest) < 32:
        state = permute(state)
        digest += state[:8]
    return digest


answer = Vector(input="", output="473d5e6164f58b39dfd84aacdb8ae42ec2d91fed33388ee0d960d9b3993295c6")
mode = Hash(sponge, over=built_in_cipher("ascon-p12"), vectors=[answer])
