"""A key that is built into the code: it works everywhere, and only the source's data holds it."""

import json
import os
import re
from dataclasses import replace

import pytest

import roundsmith
from roundsmith import CheckError, InputError, Options
from roundsmith.gen.check.driver import Driver
from roundsmith.gen.check.measure import measure_module
from roundsmith.gen.check.oracle import compared
from roundsmith.gen.check.program import build_program
from roundsmith.gen.check.verify import verify_module
from roundsmith.gen.cli.main import main
from roundsmith.gen.driver.jobs import plan
from roundsmith.gen.simulation.machine import Violation
from roundsmith.isa import TARGETS
from support.building import module
from support.random_descriptions import trace_source
from support.random_trials import compile_trial, random_trial

KEY = bytes.fromhex("0b9fe3d47ac05e61f8a2c6b4079d35ee" + "5d81c7f2a94e3b60d7186fc2e09ab453")
SPECK = "speck-64-128"
_DATA = re.compile(r"\s*(\.set \.L|\.\d?byte |0x\w+u,)")


def built(cipher, target, variant, key=KEY, **options):
    size = plan(cipher, target, variant, None)[0].subject.traced.key_bytes
    return module(cipher, target, variant, options=Options(key=key[:size], **options))


@pytest.fixture
def key_flag(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "device.key").write_text(KEY[:16].hex())
    return ["--key", "device.key"]


@pytest.mark.parametrize(
    ("cipher", "target", "variant", "options"),
    [
        *((SPECK, target, "small", {}) for target in TARGETS),
        (SPECK, "avr", "fast", {"only": ("ctr", "decrypt")}),  # sums of several immediates
        ("hight", "avr", "flash-tables", {"mode": "cbc"}),  # keys and S-boxes in one bank
        ("cham-64-128", "attiny85", "small", {}),  # a loop that goes round its keys
        ("chacha20", "atmega328p", "small", {}),
        ("aes-128", "cortex-m4", "constant-time", {"only": ("encrypt",), "unroll": 2}),
        (SPECK, "cortex-m3", "bitsliced", {"only": ("encrypt_blocks",)}),
        (SPECK, "rv32i", "fault-hardened", {"only": ("ctr", "selftest"), "unroll": 1}),
        ("hight", "cortex-m4", "fault-4way", {"only": ("encrypt",)}),
    ],
)
def test_the_code_is_right_and_only_its_data_depends_on_the_key(cipher, target, variant, options):
    one, other = (built(cipher, target, variant, key, **options) for key in (KEY, bytes(32)))
    verify_module(one, quick=True)  # with NULL for k
    assert not any("_key" in name for name in one.exported)
    assert not any(one.key_sizes.values())
    assert (one.header, one.fingerprint) == (other.header, other.fingerprint)
    lines = zip(one.source.splitlines(), other.source.splitlines(), strict=True)
    changed = [line for line, another in lines if line != another]
    assert changed
    assert all(_DATA.match(line) for line in changed)


@pytest.mark.exhaustive
@pytest.mark.parametrize("trial", [*map(random_trial, range(400))], ids=str)
def test_random_descriptions_take_a_key(trial):
    key = (KEY * 16)[: trace_source(trial.source).key_bytes]
    if not key or trial.variant.name.startswith("masked"):
        pytest.skip("no key can be built in")
    with_key = trial._replace(options=replace(trial.options, key=key))
    assert verify_module(compile_trial(with_key), quick=True) > 0


def test_c_reads_round_keys_of_several_sizes_as_their_own_types():
    def encrypt(block, key):
        (x, y), (a, b) = block, key
        return [(x + a) ^ (b & 0xFF), (y ^ b) + (a >> 16)]

    cipher = roundsmith.BlockCipher(encrypt, word_bits=32, block_words=2, key_words=2)
    made = plan(cipher, "c", "fast", Options(key=KEY[:8]))[0].compile("p")
    assert re.search(r"struct \{\n    uint32_t run0.*\n    uint8_t run1", made.source)
    verify_module(made, quick=True)


def test_hight_on_avr_costs_at_most_110_cycles_a_byte():
    options = Options(key=KEY[:16], only=("encrypt", "decrypt"))
    rows = roundsmith.bench("hight", target="avr", variant="fast", options=options, key_setup=True)
    assert [row.function for row in rows] == ["encrypt", "decrypt"]
    assert all(row.cycles_per_byte <= 110 and row.key_bytes == 0 for row in rows)


def test_round_keys_stay_in_flash_beside_tables_in_ram():
    stored, keyed = (
        module("hight", "avr", "ram-tables", options=Options(only=("encrypt",), key=key))
        for key in (None, KEY[:16])
    )
    assert keyed.static_footprint.ram == stored.static_footprint.ram


def test_a_loop_with_look_ups_reads_its_keys_in_runs():
    keyed = built("hight", "atmega328p", "flash-tables", only=("encrypt",))
    assert measure_module(keyed)["encrypt"].cycles <= 1600  # 1877 if each is read at its use


@pytest.mark.parametrize("target", ["cortex-m4", "rv32i"])
def test_a_table_is_about_as_quick_as_stored_keys(target):
    stored, keyed = (
        roundsmith.bench(SPECK, target=target, variant="fast", options=options)[-1].cycles
        for options in (Options(only=("encrypt",), key=key) for key in (None, KEY[:16]))
    )
    assert keyed <= stored + 4


@pytest.mark.parametrize(
    ("cipher", "target", "variant", "options", "message"),
    [
        ("ascon-p12", "avr", "small", {}, "ascon-p12 has no key; drop --key"),
        ("aes-256", "c", "small", {}, "the key has 16 bytes, and aes-256 takes 32"),
        (SPECK, "cortex-m4", "masked", {}, "needs the key in fresh shares"),
        (SPECK, "avr", "small", {"keys": "on-the-fly"}, "use --keys stored, or drop --key"),
        (SPECK, "c", "small", {"only": ("ctr", "wipe_key")}, "no wipe_key; leave it out"),
    ],
)
def test_what_cannot_be_done_is_refused(cipher, target, variant, options, message):
    with pytest.raises(InputError, match=message):
        module(cipher, target, variant, options=Options(key=KEY[:16], **options))


@pytest.mark.parametrize("key", [KEY.hex(), bytearray(KEY), list(KEY), b""], ids=range(4))
def test_a_key_of_the_wrong_type_is_not_quoted(key):
    with pytest.raises(InputError, match=r"^key is (a \w+|empty); use bytes, [\w ,.]+$"):
        Options(key=key)


def test_no_repr_shows_the_key():
    assert repr(Options(key=KEY)) == repr(Options())
    assert repr(KEY[:16]) not in repr(built(SPECK, "c", "small"))


def test_emit_warns_and_keeps_the_source_private(key_flag, tmp_path, capsys):
    command = ["emit", SPECK, "--target", "avr", "--variant", "small", "--prefix", "p"]
    assert main([*command, *key_flag, "--package", "make", "--no-verify"]) == 0
    assert "the key is built into p.S" in capsys.readouterr().err
    for name in ("p.S", "p.h"):
        prose = " ".join((tmp_path / name).read_text().replace("*", " ").split())
        assert "that file is itself a secret" in prose
        assert "--key KEY_FILE" in prose
    if os.name == "posix":
        assert (tmp_path / "p.S").stat().st_mode & 0o777 == 0o600
        assert (tmp_path / "p.h").stat().st_mode == (tmp_path / "device.key").stat().st_mode


@pytest.mark.parametrize(
    "command",
    [
        "emit --target avr --only encrypt,selftest --dump-after place-tables --no-verify",
        "emit --target avr --only encrypt --unroll 0 --dump-after allocate --no-verify",
        "bench --target rv32i --only encrypt --format json",
        "bench --target rv32i --only encrypt",
        "faults --target rv32i --only encrypt --model skip --skip-keys 1 --json",
        "leakage --target cortex-m4",
    ],
)
def test_no_output_depends_on_the_key(command, key_flag, tmp_path, capsys):
    def outcome():
        status = main([*command.split(), SPECK, "--variant", "small", *key_flag])
        return status, *capsys.readouterr()

    first = outcome()
    (tmp_path / "device.key").write_text(KEY[16:].hex())
    assert outcome() == first
    assert first[0] == {"faults": 1, "leakage": 2}.get(command.split()[0], 0)


def test_no_skip_spoils_the_address_of_the_keys_for_both_passes():
    options = Options(key=KEY[:16], only=("encrypt",), unroll=1)
    for target in ("cortex-m4", "rv32i"):
        report = roundsmith.faults(
            SPECK, target=target, variant="fault-hardened", options=options, models=["skip"]
        )
        assert (report.total.faults > 1000, report.total.escaped) == (True, 0)


def test_vectors_under_other_keys_are_skipped_and_counted(tmp_path):
    def vector(key):
        output = roundsmith.encrypt(SPECK, bytes(8), key=key)
        return {"mode": "ecb", "key": key.hex(), "input": "00" * 8, "output": output.hex()}

    path = tmp_path / "vectors.json"
    path.write_text(json.dumps({"vectors": [vector(KEY[at : at + 16]) for at in range(3)]}))
    options = Options(key=KEY[:16], only=("encrypt",))
    (done,) = roundsmith.verify(
        SPECK, target="rv32i", variant="small", options=options, vectors=path
    )
    assert done.vectors_run == 1
    assert done.vectors_skipped == {"under another key than the built-in one": 2}


def test_wrong_round_keys_are_caught_with_no_value_shown():
    wrong = replace(built(SPECK, "rv32i", "small", bytes(32)), built_in_key=KEY[:16])
    with pytest.raises(CheckError, match=r"the output is wrong$"):
        verify_module(wrong, quick=True)


def test_the_self_test_notices_a_wrong_round_key():
    right = built(SPECK, "rv32i", "small")
    entry = re.search(r"\.4byte (0x\w+)", right.source)[1]
    source = right.source.replace(entry, hex(int(entry, 16) ^ 1), 1)
    driver = Driver(build_program(replace(right, source=source), right.platform()))
    with pytest.raises(Violation, match="returns 0x0, not OK"):
        driver.invoke("selftest", {}, readable=[], writable=[], length=64)


def test_a_wrong_reference_does_not_print_the_key():
    cipher = replace(built(SPECK, "c", "small").cipher, reference=lambda block, key: block)
    with pytest.raises(CheckError, match="disagree under the built-in key; mend one"):
        compared(cipher, KEY[:16])(KEY[:16], bytes(8), 0)
