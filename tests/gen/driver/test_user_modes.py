"""A user's mode or construction, from a file or an object, reaches every command."""

import hashlib
import pickle
import runpy
import shlex
import shutil
from pathlib import Path

import pytest

import roundsmith
from roundsmith import InputError, Options
from roundsmith.gen.cli.main import main
from roundsmith.gen.driver.jobs import plan
from support.building import DESCRIPTIONS

EXAMPLES = Path(roundsmith.__file__).parent / "examples"
KEY = bytes(range(16))
IMPORTS = "from roundsmith import *\n"
CIPHER = """
cipher = BlockCipher(lambda b, k: [b[0].rol(9) + k[0]], word_bits=64, block_words=1, key_words=1)
"""
CHAIN = """
def chain(cipher, packet):
    state = Bytes(cipher.block_bytes)
    for block in (packet.input + b"\\x80").blocks(cipher.block_bytes):
        state = cipher(state ^ block)
    return state
"""
MODE = IMPORTS + CHAIN + "mode = Mac(chain)\n"


@pytest.fixture
def write(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def written(name, text):
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text(text)
        return name

    return written


def job_of(cipher, mode=None, **options):
    return plan(cipher, "c", "small", Options(mode=mode, **options))[0]


def test_the_recorded_command_names_no_folder_and_remakes_the_files(write, monkeypatch):
    write("in here/chain.py", MODE)
    shutil.copy(EXAMPLES / "my_cipher.py", "in here")
    line = ["emit", "in here/my_cipher.py", "--mode", "in here/chain.py", "--target", "cortex-m3"]
    assert main([*line, "--only", "verify"]) == 0
    first = Path("my_cipher_chain.S").read_text()
    command = "emit my_cipher.py --target cortex-m3 --variant fast --mode chain.py --only verify"
    assert command in " ".join(first.replace("*", "").replace("\\", "").split())
    assert "in here" not in first
    monkeypatch.chdir("in here")
    assert main([*shlex.split(command), "--no-verify"]) == 0
    assert Path("my_cipher_chain.S").read_text() == first


def test_default_prefixes_end_in_the_mode(write):
    several = write("several.py", MODE + "other = Mac(chain, tag_bytes=4)\n")
    cases = {
        "my_cipher_eax": (EXAMPLES / "my_cipher.py", "eax"),
        "lea_128_my_mode": ("lea-128", EXAMPLES / "my_mode.py"),
        "hight_several": ("hight", several),
        "hight_several_other": ("hight", f"{several}:other"),
        "my_sponge": (EXAMPLES / "my_sponge.py", None),
    }
    assert [job_of(*given).checked_prefix(None) for given in cases.values()] == list(cases)


def test_a_file_and_its_object_give_one_answer_that_a_built_in_name_does_not_hide(write):
    file = write("cmac.py", MODE)
    padded = roundsmith.encrypt("hight", b"abc\x80\0\0\0\0", key=KEY)
    for mode in (file, Path(file), runpy.run_path(file)["mode"]):
        assert roundsmith.mac("hight", b"abc", key=KEY, mode=mode) == padded
    assert roundsmith.mac("hight", b"abc", key=KEY, mode="cmac") != padded


def test_objects_compile_and_stay_in_this_process(write):
    mode = runpy.run_path(write("chain.py", MODE))["mode"]
    options = Options(mode=mode, only=("mac",))
    (result,) = roundsmith.verify("crax-s-10", target="rv32i", variant="small", options=options)
    assert (result.cipher, result.mode) == ("crax-s-10", "chain")
    assert job_of("hight", mode).subject.stays_in_process
    sponge = runpy.run_path(str(EXAMPLES / "my_sponge.py"))["mode"]
    assert job_of(sponge).name == "my_sponge"
    assert roundsmith.digest(sponge, b"").hex() == sponge.vectors[0].output


def test_a_job_reaches_a_worker_with_its_mode(write):
    job = job_of(write("toy.py", IMPORTS + CIPHER), write("chain.py", MODE))
    files = job.compile().files
    assert pickle.loads(pickle.dumps(job)).compile().files == files


def test_a_mode_and_a_cipher_each_import_their_own_siblings_as_they_run(write):
    write("one/amounts.py", "AMOUNT = 9\n")
    write("two/amounts.py", "PADDING = b'\\x80'\n")
    late = "__import__('amounts')"
    cipher = write("one/toy.py", IMPORTS + CIPHER.replace("(9)", f"({late}.AMOUNT)"))
    mode = write("two/chain.py", MODE.replace('b"\\x80"', f"{late}.PADDING"))
    expected = roundsmith.encrypt(cipher, b"\x80".ljust(8, b"\0"), key=KEY[:8])
    assert roundsmith.mac(cipher, b"", key=KEY[:8], mode=mode) == expected
    assert job_of(cipher, mode).construction.run("mac", b"", KEY[:8]).tag == expected


@pytest.mark.parametrize("length", [0, 135, 136, 300])
def test_a_sponge_over_a_siblings_permutation_is_sha3(length):
    message = bytes(range(100)) * 3
    found = roundsmith.digest(DESCRIPTIONS / "sha3_256.py", message[:length])
    assert found == hashlib.sha3_256(message[:length]).digest()


@pytest.mark.parametrize(
    ("ending", "member", "kind"),
    [
        ("", "", None),
        ("mode = Mac(chain)", "", None),
        ("whole = Mac(chain, over=cipher)", "", "mac"),
        ("whole = Mac(chain, over=cipher)", ":whole", "mac"),
        ("whole = Mac(chain, over=cipher)", ":cipher", None),
        ("from sibling import whole", "", None),
        ("from sibling import whole as mode", "", "mac"),
        ("family = CipherFamily({'a': cipher}); mode = Mac(chain)", ":a", None),
    ],
)
def test_what_a_file_gives_in_place_of_a_cipher(ending, member, kind, write):
    write("sibling.py", IMPORTS + CIPHER + CHAIN + "whole = Mac(chain, over=cipher)")
    construction = job_of(write("both.py", IMPORTS + CIPHER + CHAIN + ending) + member).construction
    assert (construction and construction.kind) == kind


@pytest.mark.parametrize(
    ("cipher", "mode", "message"),
    [
        ("chain.py", None, "chain.py:8: .* name a cipher and add --mode chain.py"),
        ("hight", "whole.py", "give whole.py in place of the cipher"),
        ("whole.py", "cmac", "whole has a mode of its own; drop --mode"),
        ("hight", "toy.py", "toy.py:3: defines no mode"),
        ("hight", "two.py", "defines several modes; pick one of a, b, as in two.py:a"),
        ("hight", "two.py:c", "has no mode 'c'"),
        ("hight", "missing.py", "cannot read missing.py"),
        ("hight", "chain", r"did you mean chain\.py\?"),
        ("toy", "cmac", r"unknown cipher 'toy'; did you mean toy\.py\?"),
        ("hight-cmac", "chain.py", "in the mode cmac, not chain.py"),
        ("hight", EXAMPLES / "my_mode.py", "my_mode does not suit the 8-byte blocks of hight"),
        ("chacha20", "chain.py", "chain is a mode for block ciphers"),
        ("ascon", None, "ascon-p12 or ascon-aead128 or ascon-hash256"),
        ("aes-gcm", None, "did you mean aes-128-gcm or aes-192-gcm or aes-256-gcm"),
        ("aes-128-gmc", None, "did you mean aes-128-gcm or"),
        ("eax", None, "eax is a mode; put a block cipher's name before it"),
        ("chacha20", "poly1305", "give chacha20-poly1305 in place of the cipher"),
        ("chacha20", "gcm", "use chacha20-poly1305 with no --mode"),
        ("hight", "gcm", "8-byte blocks of hight; use --mode eax"),
    ],
)
def test_a_wrong_choice_names_the_right_one(cipher, mode, message, write):
    write("chain.py", MODE)
    write("toy.py", IMPORTS + CIPHER)
    write("whole.py", IMPORTS + CIPHER + CHAIN + "mode = Mac(chain, over=cipher)")
    write("two.py", IMPORTS + CHAIN + "a, b = Mac(chain), Mac(chain)")
    with pytest.raises(InputError, match=message):
        job_of(cipher, mode)


@pytest.mark.parametrize(
    ("cipher", "options", "message"),
    [
        ("hight-eax", {"nonce_bytes": 8}, "--nonce-bytes is for a built-in key; add --key"),
        ("hight-cmac", {"tag_bytes": 8}, "--tag-bytes is for a built-in key"),
        ("hight-cmac", {"key": KEY, "nonce_bytes": 0}, "hight-cmac has no nonce length"),
        ("hight-cbc", {"key": KEY, "tag_bytes": 8}, "hight-cbc has no tag length"),
        ("ascon-hash256", {"tag_bytes": 32}, "drop --tag-bytes"),
        (
            "hight-cmac",
            {"key": KEY, "tag_bytes": 9},
            "the tag has 9 bytes; hight-cmac takes 4 to 8",
        ),
        ("hight-cmac", {"key": KEY, "tag_bytes": -1}, "tag_bytes is -1"),
    ],
)
def test_a_length_that_cannot_be_fixed_is_bad_input(cipher, options, message):
    with pytest.raises(InputError, match=message):
        job_of(cipher, **options).compile()


def test_the_catalogue_shows_modes_and_constructions(capsys):
    listed = roundsmith.catalog()
    assert {"cbc", "cmac", "ccm", "gcm", "eax"} <= set(listed.modes)
    assert {"chacha20-poly1305", "ascon-aead128", "ascon-hash256"} <= set(listed.constructions)
    assert main(["list"]) == 0
    assert {*listed.modes, *listed.constructions} <= set(capsys.readouterr().out.split())


def test_a_built_in_description_stands_for_its_name():
    assert job_of(roundsmith.built_in_cipher("LEA128")).name == "lea-128"
    with pytest.raises(InputError, match="did you mean ascon-p12"):
        roundsmith.built_in_cipher("ascon")


def test_prints_show_values_in_python_and_nothing_when_compiled(write, capsys):
    mode = write(
        "chain.py", MODE.replace("    return", "    print(state, packet.input.length)\n    return")
    )
    job_of("crax-s-10", mode).compile()
    assert capsys.readouterr() == ("", "")
    tag = roundsmith.mac("crax-s-10", b"abc", key=KEY, mode=mode)
    assert capsys.readouterr().out == f"{tag.hex()} 3\n"


def mode_with_a_wrong_vector(write, cipher):
    vector = f"Vector(cipher={cipher!r}, key='00' * 8, input='', tag='00' * 8)"
    write("my_toy.py", IMPORTS + CIPHER)
    mode = write("chain.py", MODE.replace("Mac(chain)", f"Mac(chain, vectors=[{vector}])"))
    return {"target": "rv32i", "variant": "small", "options": Options(mode=mode, only=("mac",))}


def test_a_vector_finds_its_cipher_however_the_name_is_spelt(write):
    with pytest.raises(roundsmith.CheckError, match=r"vectors\[0\]"):
        roundsmith.emit("my_toy.py", **mode_with_a_wrong_vector(write, "My-Toy"))


def test_a_vector_for_an_unknown_cipher_is_reported(write):
    given = mode_with_a_wrong_vector(write, "my-tyo")
    (warning,) = roundsmith.emit("my_toy.py", **given).warnings
    assert warning.startswith("not run: vectors[0] of chain.py:")
    assert "'my-tyo' is not my_toy" in warning
    (verified,) = roundsmith.verify("my_toy.py", **given)
    assert verified.left_out == {warning.removeprefix("not run: "): 1}


def test_a_vector_for_another_built_in_cipher_needs_no_word(write):
    assert not roundsmith.emit("my_toy.py", **mode_with_a_wrong_vector(write, "AES128")).warnings
