"""`--source`: a file is checked as it lies on the disk, with the interface that its header has."""

import codecs
import json
from dataclasses import fields, replace

import pytest

import roundsmith
from roundsmith import CheckError, InputError, Options
from roundsmith.gen.driver.jobs import plan
from roundsmith.gen.driver.received import jobs_for
from support.proving import TINY, copy_released, edit, verdicts_of, write_files

KEY = bytes(range(16))
PROVED = {"set_encrypt_key": "proved", "encrypt": "proved"}


def read(source, cipher=None, target=None, variant=None, **options):
    [job] = jobs_for(source, cipher, target, variant, Options(**options))
    return job.compile()


def wide(*values):
    return pytest.param(*values, marks=pytest.mark.exhaustive)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("crax-s-10 cortex-m3 small", {"strict_alignment": True, "clear_stack": True}),
        ("crax-s-10 rv32i small", {"mode": "cmac", "key": KEY, "tag_bytes": 5, "only": ("mac",)}),
        ("aes-128 avr small", {"only": ("encrypt",)}),
        wide("crax-s-10 rv32i small", {"protection": "fault-hardened", "mode": "cbc"}),
        wide("crax-s-10 cortex-m3 masked", {}),
        wide("crax-s-10 cortex-m3 bitsliced", {"only": ("ctr_update",)}),
        wide("hight cortex-m4 fault-2way", {}),
        wide("speck-64-128 aarch64 fast", {"key": KEY}),
        wide("chacha20 armv7-neon small", {}),
        wide("aes-128 cortex-m4 fault-hardened", {"mode": "ccm"}),
        wide("ascon-hash256 rv32e small", {}),
        wide("ascon-p12 cortex-m0plus small", {}),
        wide("crax-s-10 c small", {}),
    ],
    ids=str,
)
def test_the_header_gives_the_interface_that_the_compiler_made(name, options, tmp_path):
    [job] = plan(*name.split(), Options(**options))
    made = job.compile("My_Own")
    for file, text in made.files.items():
        (tmp_path / file).write_text(text)
    found = read(tmp_path / made.source_name, key=options.get("key"))
    made = replace(made, state_alignment=made.state_alignment if made.state_bytes else 1)
    for each in {each.name for each in fields(made)} - {"notes", "cautions", "static_footprint"}:
        assert getattr(found, each) == getattr(made, each), each


def test_a_released_file_is_proved_and_verified(tmp_path):
    source = copy_released(tmp_path)
    [proof] = roundsmith.prove(source=source, functions=["set_encrypt_key"])
    assert (proof.cipher, proof.target, proof.variant) == ("crax-s-10", "cortex-m3", "small")
    assert verdicts_of([proof]) == PROVED
    assert roundsmith.verify(source=source)[0].calls > 500


def test_a_header_with_no_batch_has_that_of_its_command(tmp_path):
    source = write_files(tmp_path, variant="fast", lanes=2, only=("encrypt_blocks",))
    edit(source.with_suffix(".h"), "#define CRAX_S_10_BATCH_BLOCKS 2", "")
    assert read(source).batch_blocks == 2


def test_the_edited_file_is_the_one_that_is_checked(tmp_path):
    source = write_files(tmp_path)
    edit(source, r"\n    xor ", "\n    nop\n    xor ", after="crax_s_10_encrypt:")
    assert verdicts_of(roundsmith.prove(source=source)) == PROVED
    edit(source, r"\n    xor ", "\n    or ", after="crax_s_10_encrypt:")
    assert verdicts_of(roundsmith.prove(source=source))["encrypt"] == "refuted"
    with pytest.raises(CheckError, match="encrypt"):
        roundsmith.verify(source=source)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_files_may_be_renamed_and_saved_on_windows(encoding, tmp_path):
    source = write_files(tmp_path)
    made = read(source)
    for path, name in ((source, "my copy.s"), (source.with_suffix(".h"), "my copy.h")):
        text = path.read_text().rstrip().replace("\n", "\r\n")
        (tmp_path / name).write_bytes(codecs.encode(text, encoding))
        path.unlink()
    assert read(tmp_path / "my copy.s").files == made.files


def test_a_renamed_source_finds_the_header_of_its_prefix(tmp_path):
    source = write_files(tmp_path).rename(tmp_path / "edited.S")
    (tmp_path / "crax.h").write_text("another")
    assert read(source).prefix == "crax_s_10"


def test_a_file_with_no_banner_needs_its_names_but_not_its_variant(tmp_path):
    source = write_files(tmp_path, protection="fault-hardened")
    for path in (source, source.with_suffix(".h")):
        edit(path, r"/\*.*?\*/", "")
    with pytest.raises(InputError, match="does not name its cipher"):
        read(source)
    with pytest.raises(InputError, match="name it with --target"):
        read(source, "crax-s-10")
    assert read(source, "crax-s-10", "rv32i").protection == "fault-hardened"


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("emit crax-s-10", "emit theirs.py", "was made from 'theirs.py'"),
        ("emit crax-s-10", "emit theirs", "was made from 'theirs'"),
        ("--variant", "--mode theirs.py --variant", "made with the mode 'theirs.py'"),
    ],
)
def test_a_description_that_only_the_file_names_is_not_run(
    old, new, message, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    for name in ("theirs", "theirs.py"):
        (tmp_path / name).write_text("open('ran', 'w').close()")
    edit(source := write_files(tmp_path), old, new)
    with pytest.raises(InputError, match=message):
        read(source)
    assert not (tmp_path / "ran").exists()


def test_a_users_own_description_is_run_when_named(tmp_path):
    source = write_files(tmp_path, TINY)
    assert verdicts_of(roundsmith.prove(TINY, source=source)) == PROVED


def test_a_built_in_key_must_be_given_and_right(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    source = write_files(tmp_path, key=KEY)
    (tmp_path / "KEY_FILE").write_text(KEY.hex())
    with pytest.raises(InputError, match="give that key with --key"):
        read(source)
    with pytest.raises(InputError, match="the key has 15 bytes"):
        read(source, key=KEY[1:])
    for key, verdict in ((KEY, "proved"), (KEY[::-1], "refuted")):
        proofs = roundsmith.prove(source=source, options=Options(key=key))
        assert verdicts_of(proofs) == {"encrypt": verdict}
        assert key.hex() not in repr(proofs)


@pytest.mark.parametrize(
    ("suffix", "old", "new", "message"),
    [
        (".S", r"\n    xor ", "\n    frob ", r"does not build cleanly: \S*crax_s_10\.S:\d+"),
        (".S", r"\Z", '#include "other.inc"\n', "includes another file"),
        (".S", r"\Z", '.INC\\\\\nBIN "other.bin"\n', "includes another file"),
        (".S", r"\Z", ' # /* */ include "other.inc"\n', "includes another file"),
        (".h", "<stddef.h>", '"other.h"', "includes another file"),
        (".h", r".*", "", "not a header as Roundsmith writes it"),
        (".h", "#include", "stray\n#include", r"\.h does not build cleanly"),
        (".h", "KEY_BYTES 16", "KEY_BYTES 32", "has a key of 32 bytes"),
        (".h", r"#define \w+STACK_BYTES \d+", "", "does not define CRAX_S_10_STACK_BYTES"),
        (".h", "BATCH_BLOCKS 1", "BATCH_BLOCKS 0", "BATCH_BLOCKS outside"),
        (".h", r"const uint8_t \*in", "const uint16_t *in", "does not fit"),
        (".h", "void crax_s_10_encrypt", "void crax_s_10_seal", "declares crax_s_10_seal"),
        (".h", r"void crax_s_10_set_.*?;", "", "give that key with --key"),
        (".h", r'#name "_\w+"', '#name "_0"', "undefined symbol"),
        (".h", r"SYMBOL\(crax_s_10_encrypt", "SYMBOL(crax_s_10_set_encrypt_key", "other code|fit"),
        (".S", r"(\.set \w+, crax_s_10_encrypt)\n", r"\1 + 4\n", "makes C call other code"),
    ],
)
def test_a_damaged_file_is_bad_input(suffix, old, new, message, tmp_path):
    source = write_files(tmp_path)
    edit(source.with_suffix(suffix), old, new)
    with pytest.raises(InputError, match=message):
        read(source)


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"cipher": "hight"}, "has the interface of crax-s-10, not of hight"),
        ({"cipher": TINY, "mode": "cbc"}, "does not fit|has a (key|block) of"),
        ({"target": "cortex-m4"}, "This file is for rv32i"),
        ({"variant": "fault-hardened"}, "return void"),
        ({"mode": "cmac"}, "which crax-s-10-cmac rv32i small does not have"),
        ({"key": KEY}, "drop --key"),
        ({"only": ("ctr",)}, "declares no function 'ctr'"),
        ({"clear_stack": True}, "promise of --clear-stack"),
    ],
    ids=str,
)
def test_another_interface_than_the_named_one_is_bad_input(given, message, tmp_path):
    with pytest.raises(InputError, match=message):
        read(write_files(tmp_path), **given)


def test_secret_tables_must_be_declared_and_suit_the_variant(tmp_path):
    source = write_files(tmp_path, "aes-128", "avr")
    with pytest.raises(InputError, match="lets secrets index tables"):
        read(source, variant="constant-time")
    edit(source.with_suffix(".h"), "Secrets", "Nothing")
    assert read(source).secret_tables == ()


def test_missing_files_are_bad_input(tmp_path):
    source = write_files(tmp_path)
    header = source.with_suffix(".h")
    for path, message in ((tmp_path / "no.S", "cannot read"), (header, "is a header")):
        with pytest.raises(InputError, match=message):
            read(path)
    header.unlink()
    with pytest.raises(InputError, match="has no header beside it"):
        read(source)


def test_vectors_of_another_mode_bring_in_no_other_file(tmp_path):
    block = bytes(8)
    answer = {"key": KEY.hex(), "input": block.hex()}
    answer["output"] = roundsmith.encrypt("crax-s-10", key=KEY, data=block).hex()
    answers = [{"mode": "ecb", **answer}, {"mode": "cbc", "iv": block.hex(), **answer}]
    (vectors := tmp_path / "answers.json").write_text(json.dumps(answers))
    [verified] = roundsmith.verify(source=write_files(tmp_path), vectors=vectors)
    assert verified.vectors_run == 1
    assert verified.vectors_skipped == {"for another mode than this file's": 1}
