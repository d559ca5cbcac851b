"""With a built-in key, all that only the key decides is in tables."""

import pytest

from roundsmith import Bytes, CheckError, Mac, Options, PrimeField, built_in_cipher
from roundsmith.gen.check.verify import verify_module
from roundsmith.gen.driver.jobs import plan
from roundsmith.gen.modes.described.key_tables import KeyTables

KEY = bytes(range(1, 17))
FIELD = PrimeField(2**61 - 1)
wide = pytest.mark.exhaustive


def polynomial(cipher, packet):
    """The multiplier, and the sum's first value, come from products of the key's own."""
    a, b = cipher(Bytes(8)), cipher(b"\x01" + Bytes(7))
    point = FIELD.multiply(a, b)
    y = FIELD.multiply(point, point)
    for block in packet.input.blocks(7):
        y = FIELD.multiply(FIELD.add(y, block + b"\x01"), point)
    return cipher(y)


def keyed_sponge(permute, packet):
    """Its first state is permuted in an inner form, on a core that interleaves the words."""
    state = permute(packet.key.resize(40))
    for block in packet.input.blocks(8):
        state = permute(state ^ block.resize(40))
    return state[:16]


POLYNOMIAL = "speck-64-128", Mac(polynomial)
SPONGE = Mac(keyed_sponge, over=built_in_cipher("ascon-p12"), key_bytes=16), None


def compiled(cipher, mode, target, variant):
    return plan(cipher, target, variant, Options(mode=mode, key=KEY))[0].compile("p")


@pytest.mark.parametrize(
    ("subject", "target", "variant"),
    [
        (POLYNOMIAL, "cortex-m4", "small"),
        (("cham-128-128", "gcm"), "cortex-m0plus", "small"),
        pytest.param(SPONGE, "cortex-m4", "fast", marks=wide),
        pytest.param(POLYNOMIAL, "rv32i", "fast", marks=wide),
        pytest.param(POLYNOMIAL, "avr", "fast", marks=wide),
        pytest.param(POLYNOMIAL, "cortex-m3", "fault-hardened", marks=wide),
        pytest.param(("cham-128-128", "gcm"), "aarch64", "small", marks=wide),
        pytest.param(("cham-128-128", "gcm"), "armv7-neon", "small", marks=wide),
        pytest.param(("cham-128-128", "gcm"), "c", "fast", marks=wide),
    ],
)
def test_no_call_prepares_a_multiplier_and_only_an_avr_copies_one(subject, target, variant):
    module = compiled(*subject, target, variant)
    verify_module(module, quick=True)
    assert "p_prepare" not in module.source
    assert ("p_copy_kept" in module.source) == (target == "avr")


def test_a_wrong_table_is_caught(monkeypatch):
    monkeypatch.setattr(KeyTables, "_interpreted", lambda self, *given: bytes(given[-1]))
    with pytest.raises(CheckError):
        verify_module(compiled(*POLYNOMIAL, "cortex-m4", "small"), quick=True)
