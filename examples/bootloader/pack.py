"""Encrypts an application, and then adds the tag that the bootloader checks."""

import secrets
import sys
from pathlib import Path

import roundsmith

PAGE_BYTES, BLOCK_BYTES = 128, 16


def pack(application: bytes, cipher_key: bytes, mac_key: bytes) -> bytes:
    pages = -(-len(application) // PAGE_BYTES)
    plaintext = application.ljust(pages * PAGE_BYTES, b"\xff")
    # A random start for each image, so that no two share any keystream.
    nonce = secrets.token_bytes(BLOCK_BYTES - 4)
    counters = b"".join(nonce + at.to_bytes(4) for at in range(len(plaintext) // BLOCK_BYTES))
    keystream = roundsmith.encrypt("aes-128", counters, key=cipher_key)
    ciphertext = bytes(a ^ b for a, b in zip(plaintext, keystream, strict=True))
    covered = counters[:BLOCK_BYTES] + bytes([pages]) + ciphertext
    return covered + roundsmith.mac("aes-128-cmac", covered, key=mac_key)


def main(cipher_key: str, mac_key: str, application: str, image: str, kind: str) -> None:
    keys = (bytes.fromhex(Path(file).read_text()) for file in (cipher_key, mac_key))
    packed = bytearray(pack(Path(application).read_bytes(), *keys))
    if kind == "forged":
        packed[100] ^= 1
    Path(image).write_bytes(packed)


if __name__ == "__main__":
    main(*sys.argv[1:])
