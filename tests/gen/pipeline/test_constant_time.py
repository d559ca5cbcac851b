"""The variant constant-time: no secret indexes memory, and the checks would notice if one did."""

from dataclasses import replace

import pytest

import roundsmith
from roundsmith import CheckError, InputError, Options
from roundsmith.gen.check.measure import measure_module
from roundsmith.gen.check.verify import verify_module
from roundsmith.gen.driver.jobs import plan
from roundsmith.gen.pipeline import compiler, function_steps
from roundsmith.gen.pipeline.passes import LOWERING
from support.building import DESCRIPTIONS
from support.matrix import repeat

ENCRYPT = Options(only=("encrypt",))


def compiled(cipher, target, variant="constant-time", options=ENCRYPT):
    cipher = DESCRIPTIONS / cipher if cipher.endswith(".py") else cipher
    return plan(cipher, target, variant, options)[0].compile()


@pytest.mark.parametrize(
    ("cipher", "target", "variant", "options"),
    [
        ("aes-128", "c", "constant-time", Options(only=("decrypt",))),
        ("nibble_spn.py", "avr", "constant-time", ENCRYPT),
        ("hight", "avr", "constant-time", ENCRYPT),
        ("sm4.py", "rv32i", "constant-time", ENCRYPT),
        ("sm4.py", "cortex-m3", "small", replace(ENCRYPT, tables="circuits", keys="on-the-fly")),
        repeat("sm4.py", "cortex-m4", "fault-hardened", replace(ENCRYPT, tables="circuits")),
        ("wide_table.py", "cortex-m3", "constant-time", ENCRYPT),
        ("wide_table.py", "avr", "small", replace(ENCRYPT, tables="circuits")),
        ("wide_table.py", "c", "constant-time", ENCRYPT),
        ("wide_table.py", "rv32i", "fault-hardened", replace(ENCRYPT, tables="circuits")),
        repeat("aes-128", "aarch64", "constant-time", ENCRYPT),
        ("nibble_spn.py", "armv7-neon", "constant-time", Options(only=("encrypt_blocks",))),
    ],
)
def test_no_table_is_declared_and_no_address_depends_on_a_secret(cipher, target, variant, options):
    module = compiled(cipher, target, variant, options)
    assert module.secret_tables == ()
    assert "index these tables" not in module.header
    assert verify_module(module, quick=True)


def test_every_cipher_has_it_on_every_target():
    for cipher in roundsmith.catalog().ciphers:
        assert all("constant-time" in variants for variants in cipher.variants.values())


@pytest.mark.parametrize("target", ["cortex-m4", "avr", "aarch64"])
def test_without_tables_it_is_fast(target):
    def code(variant):
        lines = compiled("speck-64-128", target, variant).source.splitlines()
        return [line for line in lines if line.startswith((" ", "\t")) and "*" not in line]

    assert code("constant-time") == code("fast") != []


def test_a_key_setter_keeps_one_copy_of_the_circuit():
    setter = measure_module(compiled("sm4.py", "cortex-m4"))["set_encrypt_key"]
    assert setter.code_bytes < 2000


@pytest.fixture
def lookups_in_the_setter():
    """Plants a fault: the pass skips the key setter."""
    at, right = next(
        (at, each) for at, each in enumerate(LOWERING) if each.run is function_steps.circuits
    )
    LOWERING[at] = replace(right, applies=lambda context: not context.name.startswith("set_"))
    yield
    LOWERING[at] = right


@pytest.mark.usefixtures("lookups_in_the_setter")
def test_a_look_up_that_survives_stops_the_compiler():
    with pytest.raises(CheckError, match="set_encrypt_key has a look-up in place of a circuit"):
        compiled("sm4.py", "rv32i")


@pytest.mark.usefixtures("lookups_in_the_setter")
def test_the_emulator_catches_one_that_the_compiler_missed(monkeypatch):
    monkeypatch.setattr(compiler, "_refuse_lookups", lambda functions: None)
    monkeypatch.setattr(compiler, "_secret_tables", lambda functions: [])
    with pytest.raises(CheckError, match=r"set_encrypt_key.*a secret decides the address"):
        verify_module(compiled("sm4.py", "rv32i"), quick=True)


def test_no_flag_brings_tables_back():
    with pytest.raises(InputError, match=r"constant-time has no tables .* drop --tables"):
        compiled("aes-128", "rv32i", options=Options(tables="fused"))


def test_advice_for_a_small_chip_keeps_the_circuits():
    with pytest.raises(InputError, match=r"--variant small .*--tables circuits"):
        compiled(
            "nibble_spn.py", "atmega48", options=Options(only=("encrypt", "decrypt"), unroll=0)
        )


def test_a_layer_of_different_small_tables_needs_no_circuits():
    module = compiled("eight_boxes.py", "cortex-m3")
    assert verify_module(module, quick=True)
    assert measure_module(module)["encrypt"].cycles < 4000  # circuits take 7000
