"""CBC vectors in every layout: which run, in which module, and which are skipped."""

import json

import pytest

import roundsmith
from roundsmith import CheckError, InputError, Options
from roundsmith.gen.check.driver import Driver
from roundsmith.gen.driver.jobs import Job
from roundsmith.gen.driver.subjects import built_in, find_subject
from roundsmith.gen.driver.vectors import read_vectors
from support.answers import encrypted

AES = find_subject("aes-128").traced
# NIST SP 800-38A, F.2.1 and F.2.2: CBC-AES128.
KEY, IV = "2b7e151628aed2a6abf7158809cf4f3c", "000102030405060708090a0b0c0d0e0f"
PLAIN = (
    "6bc1bee22e409f96e93d7e117393172aae2d8a571e03ac9c9eb76fac45af8e51"
    "30c81c46a35ce411e5fbc1191a0a52eff69f2445df4f9b17ad2b417be66c3710"
)
SECRET = (
    "7649abac8119b246cee98e9b12e9197d5086cb9b507219ee95db113a917678b2"
    "73bed6b8e3c1743b7116e69e222295163ff1caa1681fac09120eca307586e1a7"
)


def vector(mode, text=PLAIN, iv=IV):
    output = encrypted(AES, mode, *map(bytes.fromhex, (KEY, text, iv))).hex()
    return {"mode": mode, "key": KEY, "iv": iv, "input": text, "output": output}


CBC = {"mode": "cbc", "key": KEY, "iv": IV, "input": PLAIN, "output": SECRET}
MIXED = [vector("ecb", iv=""), vector("ctr"), CBC, CBC | {"input": "", "output": ""}]
LAYOUTS = {
    "json": json.dumps({"algorithm": "aes-128-cbc", "vectors": [CBC]}),
    "nist": "# AESVS MMT test data for CBC\n[DECRYPT]\nCOUNT = 0\n"
    f"KEY = {KEY}\nIV = {IV}\nCIPHERTEXT = {SECRET}\nPLAINTEXT = {PLAIN}\n",
    "cryptopp": "AlgorithmType: SymmetricCipher\nName: AES/CBC\n"
    f"Key: {KEY}\nIV: {IV}\nPlaintext: {PLAIN}\nCiphertext: {SECRET}\nTest: Encrypt\n",
    "openssl": f"Cipher = AES-128-CBC\nKey = {KEY}\nIV = {IV}\n"
    f"Plaintext = {PLAIN}\nCiphertext = {SECRET}\nNextIV = {SECRET[-32:]}\n",
    "botan": f"[AES-128/CBC/NoPadding]\nKey = {KEY}\nNonce = {IV}\nIn = {PLAIN}\nOut = {SECRET}\n",
}
ON_RISCV = {"target": "rv32i", "variant": "small"}


@pytest.fixture
def write(tmp_path):
    def write(content):
        path = tmp_path / "answers.txt"
        path.write_text(content if isinstance(content, str) else json.dumps(content))
        return path

    return write


@pytest.fixture
def quickly(monkeypatch):
    """Leaves out the many cases that are no vector's, and lists the calls that vectors make."""
    seen, run = [], Driver.run

    def noting(driver, case, **how):
        if "answers.txt" in case.source:
            seen.append((driver.module.name, case.function, case.length))
        return run(driver, case, **how)

    monkeypatch.setattr(Driver, "run", noting)
    monkeypatch.setattr("roundsmith.gen.check.verify.ciphers._run_further", lambda *_: None)
    monkeypatch.setattr("roundsmith.gen.check.verify.ciphers.check_secrets", lambda *_, **__: None)
    return seen


@pytest.mark.parametrize("layout", LAYOUTS)
def test_each_layout_names_its_cipher_and_gives_full_empty_and_wrong_answers(write, layout):
    text = LAYOUTS[layout]
    assert read_vectors(write(text)).cipher_among(built_in()) == "aes-128"
    for given, output in ((text, SECRET), (text.replace(PLAIN, "").replace(SECRET, ""), "")):
        selection = read_vectors(write(given)).select(AES)
        assert [(a.mode, a.output.hex()) for a in selection.answers] == [("cbc", output)]
    with pytest.raises(CheckError, match=r"disagrees with 1 of 1 .*from byte 16"):
        read_vectors(write(text.replace("5086cb9b", "5186cb9b"))).select(AES)


def test_a_name_with_a_mode_tells_ciphers_of_one_family_apart(write):
    file = read_vectors(write({"algorithm": "LEA-192-CBC", "vectors": [CBC]}))
    assert file.cipher_among(built_in()) == "lea-192"


def test_a_vector_with_no_mode_runs_in_the_one_that_it_agrees_with(write):
    text = "".join(
        f"KEY = {KEY}\nIV = {IV}\nPT = {PLAIN}\nCT = {each['output']}\n\n" for each in MIXED[1:3]
    )
    file = read_vectors(write(text))
    assert [answer.mode for answer in file.select(AES).answers] == ["ctr", "cbc"]
    assert file.select(AES, "cbc").skipped == {"for another mode": 1}


@pytest.mark.parametrize(
    ("changes", "reason"),
    [
        ({"input": PLAIN[:-32]}, "with padding"),
        ({"input": PLAIN[:-2]}, "with padding"),
        ({"input": ""}, "with unequal lengths (vector 2)"),
        ({"input": PLAIN[:-2], "output": SECRET[:-2]}, "not whole blocks of 16 bytes"),
        ({"output": SECRET[:64] + SECRET[96:] + SECRET[64:96]}, "with ciphertext stealing"),
        ({"output": SECRET + "}"}, "with a malformed value (vector 2)"),
        ({"output": PLAIN, "iterations": 1000}, "from a Monte Carlo test"),
        ({"iv": ""}, "for an IV of 0 bytes, not 16"),
        ({"mode": "cbc-cs1"}, "for another mode"),
    ],
)
def test_what_cannot_run_is_skipped_with_its_reason(write, changes, reason):
    selection = read_vectors(write([CBC, CBC | changes])).select(AES)
    assert (len(selection.answers), selection.skipped) == (1, {reason: 1})


def test_an_empty_vector_does_not_show_a_doubt_to_be_idle(write):
    fewer = [CBC | {"rounds": 4, "input": text, "output": text} for text in ("", PLAIN)]
    selection = read_vectors(write([CBC, *fewer])).select(AES)
    assert selection.skipped == {"for a stated number of rounds": 2}


def test_a_mixed_file_runs_in_both_modules_and_gives_one_result(write, quickly):
    (result,) = roundsmith.verify("aes-128", vectors=write(MIXED), **ON_RISCV)
    assert (result.mode, result.vectors_run, result.vectors_skipped) == (None, 4, {})
    assert {("aes-128", "decrypt_blocks", 64), ("aes-128", "ctr", 64)} < set(quickly)
    assert [call[1:] for call in quickly if call[0] == "aes-128-cbc"] == [
        (function, length) for length in (64, 0) for function in ("encrypt", "decrypt")
    ]


def test_a_named_mode_runs_only_its_own(write, quickly):
    only = Options(only=("decrypt",))
    (result,) = roundsmith.verify("aes-128-cbc", vectors=write(MIXED), options=only, **ON_RISCV)
    assert (result.mode, result.vectors_run) == ("cbc", 2)
    assert result.vectors_skipped == {"for another mode": 2}
    assert quickly == [("aes-128-cbc", "decrypt", 64), ("aes-128-cbc", "decrypt", 0)]


def test_vectors_with_no_code_to_run_them_are_skipped_unless_all_are(write, quickly, monkeypatch):
    compile = Job.compile

    def refusing(job):
        if job.options.mode:
            raise InputError("it is too big")
        return compile(job)

    monkeypatch.setattr(Job, "compile", refusing)
    how = {"options": Options(only=("ctr",)), **ON_RISCV}
    (result,) = roundsmith.verify("aes-128", vectors=write(MIXED), **how)
    assert result.vectors_run == 1
    assert result.vectors_skipped == {
        "for a function that --only leaves out": 1,
        "for --mode cbc, which the compiler refuses here": 2,
    }
    with pytest.raises(InputError, match="no vector can run"):
        roundsmith.verify("aes-128", vectors=write([CBC]), **how)


def test_a_vector_too_long_for_the_emulator_fails_only_a_named_mode(write, quickly, monkeypatch):
    monkeypatch.setattr(Driver, "room", 256)
    file = write([vector("ecb", PLAIN[:32], ""), vector("cbc", PLAIN * 5)])
    (result,) = roundsmith.verify("aes-128", vectors=file, **ON_RISCV)
    assert result.vectors_skipped == {"too long for the emulated memory": 1}
    with pytest.raises(InputError, match="does not fit in the emulator"):
        roundsmith.verify("aes-128-cbc", vectors=file, **ON_RISCV)
