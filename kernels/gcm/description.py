"""GCM, as in NIST SP 800-38D, sections 6 and 7."""

from ...gen.constructions import BinaryField, Bytes, Packet, Underlying, choose

FIELD = BinaryField(1 << 128 | 0x87, "reflected")


def ghash(cipher: Underlying, a: Bytes, c: Bytes) -> Bytes:
    """GHASH of two strings, each padded to whole blocks, and then of their lengths in bits."""
    h, y = cipher(Bytes(16)), Bytes(16)
    for part in (a, c, Bytes.of(8 * a.length, 8) + Bytes.of(8 * c.length, 8)):
        for block in part.blocks(16):
            y = FIELD.multiply(y ^ block, h)
    return y


def pre_counter_block(cipher: Underlying, iv: Bytes) -> Bytes:
    return choose(iv.length == 12, iv.resize(12) + Bytes.of(1, 4), ghash(cipher, Bytes(), iv))


def gctr(cipher: Underlying, packet: Packet, j0: Bytes) -> None:
    packet.write(packet.input ^ cipher.keystream(j0[:12] + j0[12:].plus(1), counter_bytes=4))


def seal(cipher: Underlying, packet: Packet) -> Bytes:
    j0 = pre_counter_block(cipher, packet.nonce)
    gctr(cipher, packet, j0)
    return ghash(cipher, packet.ad, packet.written) ^ cipher(j0)


def open(cipher: Underlying, packet: Packet) -> Bytes:
    j0 = pre_counter_block(cipher, packet.nonce)
    tag = ghash(cipher, packet.ad, packet.input) ^ cipher(j0)
    gctr(cipher, packet, j0)
    return tag
