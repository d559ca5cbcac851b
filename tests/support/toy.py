"""Toy ciphers with hand-written code, in which a test can plant a fault."""

from pathlib import Path

import pytest

from roundsmith import BlockCipher, CheckError, Permutation, StreamCipher, Table, Vector
from roundsmith.gen.abi.module import STATUS_OK, STATUS_TOO_LONG, Module
from roundsmith.gen.check.verify import verify_module
from roundsmith.gen.describe.trace import trace
from roundsmith.gen.modes.catalog import mode_for
from roundsmith.gen.protect.masking.protection import Masking
from roundsmith.isa import ALL_TARGETS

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
typedef struct {{ uint8_t bytes[20]; }} toy_state;
void toy_xor_init(toy_state *s, const uint8_t nonce[12], uint32_t counter);
uint32_t toy_xor_update(const toy_key *k, toy_state *s, uint8_t *out, const uint8_t *in, size_t n);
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


def interface(cipher, mode=None, *, status=False, shares=False, also=()):
    """The signatures of a mode's functions, with no companions but those in `also`."""
    entries = mode_for(cipher, mode).entry_points
    return {
        each.name: each.with_status() if status else each
        for each in (e.signature for e in (Masking().interface(entries) if shares else entries))
        if (cipher.backward or not each.backward) and (not each.is_companion or each.name in also)
    }


def module(file="block.S", edits=None, header_edits=None, status=False, **changes):
    """A toy's module. `edits` maps text that occurs once in the file to its replacement."""
    path = _SOURCES / file
    kind, suffix = path.name.split(".")[-2:]
    target = "cortex-m4" if path.parent == _SOURCES else path.parent.name
    cipher = {"block": block_cipher, "stream": stream_cipher, "permutation": permutation}[kind]()
    frame = path.with_name("frame.inc").read_text()
    source = path.read_text().replace('#include "frame.inc"', frame)
    fields = {
        "cipher": cipher,
        "target": "c" if suffix == "c" else target,
        "variant": "fast",
        "prefix": "toy",
        "source_name": f"toy.{suffix}",
        "source": _edited(source, edits),
        "header": _edited(f"{_HEADER}#define TOY_BLOCK_BYTES {cipher.block_bytes}\n", header_edits),
        "signatures": interface(cipher, status=status),
        "key_bytes": 8 if cipher.key_bytes else 0,
        "decrypt_key_bytes": 4 if kind == "block" else 0,
        "stack_bytes": None if suffix == "c" else 24,
        "batch_blocks": 1,
        "secret_tables": ("toy_table",) if path.name == "permutation.S" else (),
    }
    fields |= changes
    return Module(**fields, platform=ALL_TARGETS[fields["target"]].platform)


def masked(edits=None, **changes):
    """The stream cipher with its key in two shares."""
    declarations = """
        void toy_random(uint8_t *buffer, size_t length);
        void toy_set_encrypt_key_shares(toy_key *k, const uint8_t *share0, const uint8_t *share1);
        void toy_refresh_key(toy_key *k);
        void toy_permute"""
    signatures = interface(stream_cipher(), shares=True, also=["refresh_key"])
    settings = {"protection": "masked", "uses_random": True, "signatures": signatures, **changes}
    return module("masked.stream.S", edits, {"void toy_permute": declarations}, **settings)


def cbc(edits=None):
    """The block cipher in CBC."""
    single = (f"toy_encrypt({_ENCRYPT})", f"toy_decrypt({_DECRYPT})")
    chained = {each: f"{each[:-1]}, size_t blocks, uint8_t *iv)" for each in single}
    signatures = interface(block_cipher(), "cbc")
    return module("cbc.block.S", edits, chained, mode="cbc", signatures=signatures)


def failure(module, **arguments):
    """The message with which verification rejects `module`."""
    with pytest.raises(CheckError) as caught:
        verify_module(module, **arguments)
    return str(caught.value)


def before(line, code):
    """An edit that puts `code` before `line`."""
    return {line: f"{code}\n{line}"}


def _edited(text, edits):
    for old, new in (edits or {}).items():
        assert text.count(old) == 1, old
        text = text.replace(old, new)
    return text
