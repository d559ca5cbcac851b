"""Cipher feedback, and then a CBC-MAC. It shows the language, and has had no security analysis.

Compile it with: roundsmith emit aes-128 --mode examples/my_mode.py --target cortex-m4
"""

from roundsmith import Aead, Bytes, Packet, Underlying


def tag(cipher: Underlying, packet: Packet, ciphertext: Bytes) -> Bytes:
    lengths = Bytes.of(packet.ad.length, 8) + Bytes.of(ciphertext.length, 8)
    chained = cipher(b"\x01" + packet.nonce.resize(15))
    for part in (lengths, packet.ad, ciphertext):
        for block in part.blocks(16):
            chained = cipher(chained ^ block)
    return chained


def feed_back(cipher: Underlying, packet: Packet, *, decrypts: bool) -> None:
    whole, rest = packet.input.whole_blocks(16)
    previous = b"\x00" + packet.nonce.resize(15)
    for block in whole.blocks(16):
        output = cipher(previous) ^ block
        packet.write(output)
        previous = block if decrypts else output
    packet.write(cipher(previous) ^ rest)


def seal(cipher: Underlying, packet: Packet) -> Bytes:
    feed_back(cipher, packet, decrypts=False)
    return tag(cipher, packet, packet.written)


def unseal(cipher: Underlying, packet: Packet) -> Bytes:
    right = tag(cipher, packet, packet.input)  # first, since the output may replace the input
    feed_back(cipher, packet, decrypts=True)
    return right


mode = Aead(seal, unseal, block_bytes=16, nonce_bytes=12)
