"""AEAD_CHACHA20_POLY1305, as in RFC 8439, sections 2.5, 2.6 and 2.8."""

from ...gen.constructions import Bytes, Packet, PrimeField, Underlying

FIELD = PrimeField(2**130 - 5)
CLAMP = Bytes.of(0x0FFFFFFC0FFFFFFC0FFFFFFC0FFFFFFF, 16, "little")


def tag(cipher: Underlying, packet: Packet, ciphertext: Bytes) -> Bytes:
    one_time_key = cipher(packet.nonce, 0)
    r, s = one_time_key[:16] & CLAMP, one_time_key[16:32]
    lengths = Bytes.of(packet.ad.length, 8, "little") + Bytes.of(ciphertext.length, 8, "little")
    accumulator = Bytes(FIELD.size)
    for part in (packet.ad, ciphertext, lengths):
        for block in part.blocks(16):
            accumulator = FIELD.multiply(FIELD.add(accumulator, block + b"\x01"), r)
    return accumulator[:16].plus(s, "little")


def seal(cipher: Underlying, packet: Packet) -> Bytes:
    packet.write(packet.input ^ cipher.keystream(packet.nonce, first_block=1))
    return tag(cipher, packet, packet.written)


def open(cipher: Underlying, packet: Packet) -> Bytes:
    t = tag(cipher, packet, packet.input)
    packet.write(packet.input ^ cipher.keystream(packet.nonce, first_block=1))
    return t
