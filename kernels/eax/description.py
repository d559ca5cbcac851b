"""EAX, as in "The EAX Mode of Operation" (Bellare, Rogaway and Wagner, 2004)."""

from ...gen.constructions import Bytes, Packet, Underlying
from ..cmac.description import cmac


def omac(cipher: Underlying, tweak: int, message: Bytes) -> Bytes:
    return cmac(cipher, Bytes.of(tweak, cipher.block_bytes) + message)


def seal(cipher: Underlying, packet: Packet) -> Bytes:
    n = omac(cipher, 0, packet.nonce)
    packet.write(packet.input ^ cipher.keystream(n))
    return n ^ omac(cipher, 1, packet.ad) ^ omac(cipher, 2, packet.written)


def open(cipher: Underlying, packet: Packet) -> Bytes:
    n = omac(cipher, 0, packet.nonce)
    tag = n ^ omac(cipher, 1, packet.ad) ^ omac(cipher, 2, packet.input)
    packet.write(packet.input ^ cipher.keystream(n))
    return tag
