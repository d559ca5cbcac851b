"""CMAC, as in NIST SP 800-38B, section 6."""

from ...gen.constructions import BinaryField, Bytes, Packet, Underlying, choose

FIELDS = {8: BinaryField(1 << 64 | 0x1B), 16: BinaryField(1 << 128 | 0x87)}


def cmac(cipher: Underlying, message: Bytes) -> Bytes:
    n = cipher.block_bytes
    k1 = FIELDS[n].double(cipher(Bytes(n)))
    k2 = FIELDS[n].double(k1)
    head, last = message.last_block(n)
    c = Bytes(n)
    for block in head.blocks(n):
        c = cipher(c ^ block)
    return cipher(c ^ choose(last.length == n, k1, k2) ^ (last + b"\x80").resize(n))


def mac(cipher: Underlying, packet: Packet) -> Bytes:
    return cmac(cipher, packet.input)
