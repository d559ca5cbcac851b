"""CCM, as in NIST SP 800-38C, with the formatting of its appendix A."""

from ...gen.constructions import Bytes, Number, Packet, Underlying, choose


def longest(nonce_bytes: int) -> int:
    """A message's length has the q bytes of a block that the flags and the nonce leave."""
    return (1 << 8 * (15 - nonce_bytes)) - 1


def formatted(flags: Number | int, nonce: Bytes, count: Number | int) -> Bytes:
    """The flags with q - 1, the nonce, and a count in the last q bytes."""
    return (Bytes.of(flags + (14 - nonce.length), 1) + nonce).resize(16) ^ Bytes.of(count, 16)


def encoded(a: Number) -> Bytes:
    """The length of the associated data, in the fewest bytes that the standard allows."""
    long = choose(a < 2**32, b"\xff\xfe" + Bytes.of(a, 4), b"\xff\xff" + Bytes.of(a, 8))
    return choose(a > 0, choose(a < 2**16 - 2**8, Bytes.of(a, 2), long), b"")


def tag(cipher: Underlying, packet: Packet, payload: Bytes) -> Bytes:
    flags = 64 * (packet.ad.length > 0) + 4 * (packet.tag_length - 2)
    y = cipher(formatted(flags, packet.nonce, packet.input.length))
    for part in (encoded(packet.ad.length) + packet.ad, payload):
        for block in part.blocks(16):
            y = cipher(y ^ block)
    return y ^ cipher(formatted(0, packet.nonce, 0))


def seal(cipher: Underlying, packet: Packet) -> Bytes:
    t = tag(cipher, packet, packet.input)
    packet.write(packet.input ^ cipher.keystream(formatted(0, packet.nonce, 1)))
    return t


def open(cipher: Underlying, packet: Packet) -> Bytes:
    packet.write(packet.input ^ cipher.keystream(formatted(0, packet.nonce, 1)))
    return tag(cipher, packet, packet.written)
