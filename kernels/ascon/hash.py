"""Ascon-Hash256, as in NIST SP 800-232, section 5.1."""

from ...gen.constructions import Bytes, Packet, Underlying

IV = Bytes.of(0x0000080100CC0002, 8, "little")


def hash256(permute: Underlying, packet: Packet) -> Bytes:
    s, (whole, last) = permute(IV.resize(40)), packet.input.whole_blocks(8)
    for block in whole.blocks(8):
        s = permute(s ^ block.resize(40))
    s ^= (last + b"\x01").resize(40)
    digest = Bytes()
    for _ in range(4):
        s = permute(s)
        digest += s[:8]
    return digest
