"""Ascon-AEAD128, as in NIST SP 800-232, section 4."""

from ...gen.constructions import Bytes, Packet, Underlying, choose

IV = Bytes.of(0x00001000808C0001, 8, "little")


def start(permute: Underlying, packet: Packet) -> Bytes:
    """The state after initialization and the associated data."""
    before = s = permute(IV + packet.key + packet.nonce) ^ (Bytes(24) + packet.key)
    for block in (packet.ad + b"\x01").blocks(16):
        s = permute(s ^ block.resize(40), 8)
    return choose(packet.ad.length > 0, s, before) ^ (Bytes(39) + b"\x80")


def finish(permute: Underlying, packet: Packet, s: Bytes) -> Bytes:
    return permute(s ^ (Bytes(16) + packet.key + Bytes(8)))[24:] ^ packet.key


def seal(permute: Underlying, packet: Packet) -> Bytes:
    s, (whole, last) = start(permute, packet), packet.input.whole_blocks(16)
    for block in whole.blocks(16):
        s ^= block.resize(40)
        packet.write(s[:16])
        s = permute(s, 8)
    s ^= (last + b"\x01").resize(40)
    packet.write(s[: last.length])
    return finish(permute, packet, s)


def open(permute: Underlying, packet: Packet) -> Bytes:
    s, (whole, last) = start(permute, packet), packet.input.whole_blocks(16)
    for block in whole.blocks(16):
        packet.write(s[:16] ^ block)
        s = permute(block + s[16:], 8)
    plaintext = s[:16] ^ last
    packet.write(plaintext)
    return finish(permute, packet, s ^ (plaintext + b"\x01").resize(40))
