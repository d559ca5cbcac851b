"""A construction is masked whole, or else refused by name and offered by no sweep."""

import re
from pathlib import Path

import pytest

from roundsmith import InputError, Options
from roundsmith.gen.cli.main import main
from roundsmith.gen.driver.jobs import plan
from roundsmith.gen.options import MASKED
from roundsmith.kernels import BLOCK_MODES, CONSTRUCTIONS
from support.building import DESCRIPTIONS

ENTRIES = {f"aes-128-{name}": entry for name, entry in BLOCK_MODES.items()} | CONSTRUCTIONS
BLOCK_MODES_FILE = DESCRIPTIONS.with_name("modes") / "block_modes.py"
POLYNOMIAL_MAC = """
from roundsmith import BinaryField, Mac, Permutation

def mac(permute, packet):
    state = packet.key
    for block in (packet.input + b"\\x01").blocks(8):
        state = BinaryField(1 << 64 | 0x1B).multiply(state ^ block, packet.key)
    return permute(state)

turn = Permutation(lambda state: [state[0].rol(9)], word_bits=64, state_words=1)
mode = Mac(mac, over=turn, key_bytes=8)
"""


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def masked_variants(cipher, mode=None):
    jobs = plan(cipher, "cortex-m4", None, Options(mode=mode))
    return tuple(job.variant.name for job in jobs if job.variant.options.protection in MASKED)


@pytest.mark.parametrize("name", ENTRIES)
def test_a_sweep_masks_just_the_constructions_with_no_product(name):
    multiplies = plan(name, "c", "small", None)[0].construction.multiplies
    assert ENTRIES[name].multiplies == multiplies
    assert masked_variants(name) == (() if multiplies else MASKED)


@pytest.mark.parametrize(("mode", "offered"), [("pmac", MASKED), ("ofb", ())])
def test_so_it_does_a_users_modes(mode, offered):
    assert masked_variants("speck-64-128", f"{BLOCK_MODES_FILE}:{mode}") == offered


def test_the_list_names_what_cannot_be_masked(capsys):
    assert main(["list"]) == 0
    listed = " ".join(capsys.readouterr().out.split())
    assert listed.count("not for gcm or chacha20-poly1305") == len(MASKED)


@pytest.mark.parametrize(
    "line",
    [
        "emit aes-128-gcm --target cortex-m4 --variant masked",
        "emit aes-128-gcm --target cortex-m3 --variant small --protection masked-hardened",
        "emit aes-128-gcm --target cortex-m4 --variant masked --only set_key",
        "emit aes-128-gcm --target cortex-m4 --variant masked --flash 9000",
        "verify aes-128-gcm --variant masked",
        "bench aes-128 --mode gcm --target cortex-m3 --variant masked-hardened",
        "prove aes-128-gcm --target cortex-m4 --variant masked",
        "leakage aes-128-gcm --target cortex-m4 --variant masked",
    ],
)
def test_each_command_refuses_by_name_and_writes_nothing(line, capsys):
    assert main(line.split()) == 2
    message = " ".join(capsys.readouterr().err.split())
    assert "aes-128-gcm multiplies in a finite field, and that product cannot be masked" in message
    assert "use aes-128-ccm or aes-128-eax," in message
    assert list(Path().iterdir()) == []


def refusal(cipher, mode=None):
    with pytest.raises(InputError, match="cannot be masked") as error:
        plan(cipher, "cortex-m4", "masked", Options(mode=mode))[0].compile()
    return str(error.value)


@pytest.mark.parametrize(
    ("cipher", "mode", "mend"),
    [
        ("chacha20-poly1305", None, "ascon-aead128"),
        ("speck-64-128", f"{BLOCK_MODES_FILE}:ofb", "speck-64-128-eax"),
    ],
    ids=["built-in", "a user's"],
)
def test_the_mend_works(cipher, mode, mend):
    assert re.search("; use (.*), or do", refusal(cipher, mode))[1] == mend
    assert "set_key_shares" in plan(mend, "cortex-m4", "masked", None)[0].compile().signatures


def test_the_mend_for_a_users_cipher_is_a_flag():
    assert "use --mode ccm or eax," in refusal(DESCRIPTIONS / "aria_128.py", "gcm")


def test_a_users_construction_is_refused_under_its_own_name():
    Path("hashed.py").write_text(POLYNOMIAL_MAC)
    assert re.match(
        "hashed multiplies .* use a block cipher that suits cmac,", refusal("hashed.py")
    )
