"""A mode that no engine, protection or check has seen works with all of them."""

import pytest

import roundsmith
from roundsmith import BlockCipher, InputError, Options
from roundsmith.gen.abi.signatures import BLOCKS, IN, KEYS, OUT, Parameter, Role, Signature
from roundsmith.gen.modes import catalog, keys
from roundsmith.gen.program.blocks import StoredBlocks
from roundsmith.gen.program.mode import EntryPoint, Mode


def output_feedback(program, engine):
    _, out, source, count, iv = program.arguments
    blocks = StoredBlocks(out=out, source=source, left=count)
    with program.while_(blocks.any_left, *blocks.cursors):
        engine.one(program, iv, iv)
        program.xor_block(out, source, iv)
        blocks.advance(program, 1)


def reference(encrypt, blocks, iv, number):
    output = b""
    for block in blocks:
        iv = encrypt(iv, 0)
        output += bytes(a ^ b for a, b in zip(block, iv, strict=True))
    return output, iv


_PARAMETERS = KEYS, OUT, IN, BLOCKS, Parameter("iv", "uint8_t *", role=Role.IV)
_APPLY = Signature("apply", _PARAMETERS, "Encrypts or decrypts.", reference=reference)
OFB = Mode(
    name="ofb",
    summary="output feedback",
    kind="block",
    entry_points=(keys.SET_ENCRYPT_KEY, EntryPoint(_APPLY, output_feedback), keys.WIPE_KEY),
    self_tests=(("apply",),),
    cautions=(),
)


def _rounds(block, key):
    x, y = block
    for at in roundsmith.rounds(4):
        x, y = y, (x.rol(5) + y) ^ key[at % 2]
    return [x, y]


TOY = BlockCipher(_rounds, word_bits=32, block_words=2, key_words=2)


@pytest.fixture(autouse=True)
def registered(monkeypatch):
    monkeypatch.setitem(catalog.MODES, "ofb", OFB)


@pytest.mark.parametrize(
    ("target", "variant"),
    [
        ("avr", "small"),
        ("aarch64", "fast"),
        ("c", "fast"),
        ("rv32i", "bitsliced"),
        ("cortex-m3", "fault-hardened"),
        ("cortex-m4", "masked-hardened"),
    ],
)
def test_a_new_mode_passes_every_check(target, variant):
    (verified,) = roundsmith.verify(
        TOY, target=target, variant=variant, options=Options(mode="ofb")
    )
    assert verified.calls > 20


def test_a_new_mode_is_hardened():
    hardened = {"target": "cortex-m3", "variant": "fault-hardened", "options": Options(mode="ofb")}
    total = roundsmith.faults(TOY, **hardened, functions=["apply"], models=["skip", "burst"]).total
    assert (total.escaped, total.detected > 1000) == (0, True)


def test_a_mode_refuses_another_kind_of_cipher():
    with pytest.raises(InputError, match="for block ciphers"):
        roundsmith.verify("chacha20", target="c", variant="fast", options=Options(mode="ofb"))
