"""Toy ciphers with hand-written code, in which a test can plant a fault."""

from pathlib import Path

from roundsmith import BlockCipher, Permutation, StreamCipher, Table, Vector
from roundsmith.gen.check.interface import functions_of
from roundsmith.gen.describe.trace import trace
from roundsmith.gen.module import STATUS_OK, STATUS_TOO_LONG, Module

_SOURCES = Path(__file__).with_name("toys")
_TABLE = Table([(5 * entry + 1) % 256 for entry in range(256)])
_KEYED = "const toy_{}key *k, uint8_t *out, const uint8_t *in"
_ENCRYPT, _DECRYPT = _KEYED.format(""), _KEYED.format("decrypt_")
_HEADER = f"""
#include <stddef.h>
#include <stdint.h>
#define TOY_KEY_BYTES 4
#define TOY_STACK_BYTES 24
#define TOY_OK {STATUS_OK}u
#define TOY_TOO_LONG {STATUS_TOO_LONG}u
typedef struct {{ uint32_t words[2]; }} toy_key;
typedef struct {{ uint32_t words[1]; }} toy_decrypt_key;
void toy_set_encrypt_key(toy_key *k, const uint8_t *key);
void toy_set_decrypt_key(toy_decrypt_key *k, const uint8_t *key);
void toy_encrypt({_ENCRYPT});
void toy_decrypt({_DECRYPT});
void toy_encrypt_blocks({_ENCRYPT}, size_t blocks);
void toy_decrypt_blocks({_DECRYPT}, size_t blocks);
void toy_ctr({_ENCRYPT}, size_t length, uint8_t *counter);
uint32_t toy_xor({_ENCRYPT}, size_t length, const uint8_t nonce[12], uint32_t counter);
void toy_permute(uint8_t *state);
"""

VECTOR = Vector(key="01000000", input="3f000000", output="03000000")


def encrypt(block, key):
    return [(block[0] + key[0]).ror(5) ^ key[0]]


def reference(block, key):
    k = int.from_bytes(key, "little")
    total = (int.from_bytes(block, "little") + k) % 2**32
    return ((total >> 5 | total << 27) % 2**32 ^ k).to_bytes(4, "little")


def block_cipher(function=encrypt, **changes):
    settings = {"reference": reference, "vectors": [VECTOR], **changes}
    return trace(BlockCipher(function, word_bits=32, block_words=1, key_words=1, **settings), "toy")


def stream_cipher(**changes):
    def keystream(key, nonce, counter):
        return [(key[0] ^ nonce[2]) + counter]

    cipher = StreamCipher(keystream, word_bits=32, block_words=1, key_words=1, **changes)
    return trace(cipher, "toy")


def permutation():
    cipher = Permutation(lambda s: [_TABLE[s[0]]], word_bits=8, state_words=1, forward_only=True)
    return trace(cipher, "toy")


def module(file="block.S", edits=None, header_edits=None, **changes):
    """`edits` maps text that occurs once in the file to its replacement."""
    kind, suffix = file.split(".")
    cipher = {"block": block_cipher, "stream": stream_cipher, "permutation": permutation}[kind]()
    frame = (_SOURCES / "frame.inc").read_text()
    source = (_SOURCES / file).read_text().replace('#include "frame.inc"', frame)
    fields = {
        "cipher": cipher,
        "target": "c" if suffix == "c" else "cortex-m4",
        "variant": "fast",
        "prefix": "toy",
        "source_name": f"toy.{suffix}",
        "source": _edited(source, edits),
        "header": _edited(f"{_HEADER}#define TOY_BLOCK_BYTES {cipher.block_bytes}\n", header_edits),
        "functions": tuple(functions_of(cipher)),
        "key_bytes": 8 if cipher.key_bytes else 0,
        "decrypt_key_bytes": 4 if kind == "block" else 0,
        "stack_bytes": None if suffix == "c" else 24,
        "batch_blocks": 1,
        "secret_tables": ("toy_table",) if file == "permutation.S" else (),
    }
    return Module(**fields | changes)


def _edited(text, edits):
    for old, new in (edits or {}).items():
        assert text.count(old) == 1, old
        text = text.replace(old, new)
    return text
