"""The C interface as text. The checks read the compiler's own signatures, so this pins those."""

import re

import pytest

from support.building import module

KEY = """
void p_set_encrypt_key(p_key *k, const uint8_t *key);
void p_wipe_key(p_key *k);
"""
DECRYPT_KEY = """
void p_set_decrypt_key(p_decrypt_key *k, const uint8_t *key);
void p_wipe_decrypt_key(p_decrypt_key *k);
"""
BLOCK = """
void p_encrypt(const p_key *k, uint8_t *out, const uint8_t *in);
void p_decrypt(const p_decrypt_key *k, uint8_t *out, const uint8_t *in);
void p_encrypt_blocks(const p_key *k, uint8_t *out, const uint8_t *in, size_t blocks);
void p_decrypt_blocks(const p_decrypt_key *k, uint8_t *out, const uint8_t *in, size_t blocks);
void p_ctr(const p_key *k, uint8_t *out, const uint8_t *in, size_t length, uint8_t *counter);
void p_ctr_init(p_state *s, const uint8_t *counter);
void p_ctr_update(const p_key *k, p_state *s, uint8_t *out, const uint8_t *in, size_t length);
void p_wipe_state(p_state *s);
"""
CBC = """
void p_encrypt(const p_key *k, uint8_t *out, const uint8_t *in, size_t blocks, uint8_t *iv);
void p_decrypt(const p_decrypt_key *k, uint8_t *out, const uint8_t *in, size_t blocks, uint8_t *iv);
"""
STREAM = """
uint32_t p_xor(const p_key *k, uint8_t *out, const uint8_t *in, size_t length,
               const uint8_t nonce[12], uint32_t counter);
void p_xor_init(p_state *s, const uint8_t nonce[12], uint32_t counter);
uint32_t p_xor_update(const p_key *k, p_state *s, uint8_t *out, const uint8_t *in, size_t length);
void p_wipe_state(p_state *s);
"""
PERMUTATION = """
void p_permute(uint8_t *state);
void p_inverse(uint8_t *state);
"""
MASKED = """
void p_set_encrypt_key_shares(p_key *k, const uint8_t *share0, const uint8_t *share1);
void p_set_decrypt_key_shares(p_decrypt_key *k, const uint8_t *share0, const uint8_t *share1);
void p_refresh_key(p_key *k);
void p_refresh_decrypt_key(p_decrypt_key *k);
void p_random(uint8_t *buffer, size_t length);
"""
SELFTEST = "uint32_t p_selftest(void);"


def prototypes(text):
    found = re.findall(r"^(?:void|uint32_t) p_\w+\([^)]*\)", text, re.MULTILINE)
    return sorted(" ".join(each.split()) for each in found)


def with_status(text):
    return re.sub(r"void (?!p_wipe|p_ctr_init)", "uint32_t ", text)


@pytest.mark.parametrize(
    ("cipher", "variant", "expected"),
    [
        ("speck-64-128", "small", KEY + DECRYPT_KEY + BLOCK),
        ("speck-64-128", "fault-hardened", with_status(KEY + DECRYPT_KEY + BLOCK)),
        ("speck-64-128-cbc", "small", KEY + DECRYPT_KEY + CBC),
        ("speck-64-128-cbc", "masked", KEY + DECRYPT_KEY + CBC + MASKED),
        ("chacha20", "small", KEY + STREAM),
        ("simpira-128", "small", PERMUTATION),
    ],
    ids=["block", "hardened", "cbc", "masked", "stream", "permutation"],
)
def test_the_header_declares_exactly_these(cipher, variant, expected):
    header = module(cipher, "cortex-m3", variant).header
    assert prototypes(header) == prototypes(expected + SELFTEST)
