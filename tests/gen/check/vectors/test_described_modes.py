"""Vectors for AEADs, MACs and hashes in every layout. The answers are made here."""

import json
import re
from dataclasses import replace
from functools import cache
from pathlib import Path

import pytest

import roundsmith
from roundsmith import CheckError, InputError, Options
from roundsmith.gen.check.described.driver import ModeDriver
from roundsmith.gen.check.described.oracle import ModeOracle
from roundsmith.gen.check.verify import verify_module
from roundsmith.gen.driver.jobs import Job
from roundsmith.gen.driver.modes import construction_of, subject_and_mode
from roundsmith.gen.driver.vectors import read_vectors, select_vectors, subject_of
from support.tools import require

EXAMPLES = Path(__file__).parents[4] / "examples"
KEY, LONG_KEY, IV = bytes(range(16)), bytes(range(32)), bytes(range(0xA0, 0xB0))
TEXT, NONCE, AD = bytes(range(0x40, 0x54)), IV[:12], b"head"
MODE, CIPHER = "for another mode", "for another cipher"
ON_RISCV = {"target": "rv32i", "variant": "small"}
CONSTRUCTIONS = "roundsmith.gen.check.verify.constructions"


@cache
def answer(name, text=TEXT, key=KEY, nonce=NONCE, ad=AD, tag=None, mode=None):
    """The output, and the tag or the digest."""
    construction = construction_of(*subject_and_mode(name, mode))
    key = key[: construction.key_bytes]
    return construction.run(next(iter(construction.functions)), text, key, nonce, ad, tag)


def joined(*given, **more):
    return b"".join(answer(*given, **more))


def forged(tag):
    return tag[:-1] + bytes([tag[-1] ^ 1])


def group(*last, between=" = ", **fields):
    texts = {name: v.hex() if isinstance(v, bytes) else v for name, v in fields.items()}
    return "\n".join([*(f"{name}{between}{text}" for name, text in texts.items()), *last, "\n"])


def cryptopp(**fields):
    return group(between=": ", **fields)


def wycheproof(algorithm, *groups):
    """Each group is a tag's length, and then tests."""
    numbers = iter(range(1, 1000))
    groups = [
        {"tagSize": 8 * size, "tests": [{"tcId": next(numbers), "flags": [], **t} for t in tests]}
        for size, *tests in groups
    ]
    return as_json(algorithm=algorithm, numberOfTests=0, notes={}, testGroups=groups)


def as_json(**whole):
    return json.dumps(whole, default=bytes.hex, indent=1)


def sealed(name, **more):
    output, tag = answer(name, **more)
    fields = {"mode": "aead", "key": more.get("key", KEY), "nonce": more.get("nonce", NONCE)}
    return fields | {"ad": AD, "input": more.get("text", TEXT), "output": output, "tag": tag}


SECRET, TAG = answer("aes-128-gcm")
GCM = sealed("aes-128-gcm")
GCM_TEST = {"key": KEY, "iv": NONCE, "aad": AD, "msg": TEXT, "ct": SECRET, "tag": TAG}
CCM, EMPTY_CCM = joined("aes-128-ccm", tag=4), joined("aes-128-ccm", b"", ad=b"", tag=4)
MAC, EMPTY_MAC = joined("aes-128-cmac"), joined("aes-128-cmac", b"")
LEA_CCM, (LEA_SECRET, LEA_TAG) = joined("lea-128-ccm", tag=8), answer("lea-128-gcm")
HIGHT_MAC, EAX = joined("hight-cmac"), joined("aes-128-eax")
ASCON, DIGEST = joined("ascon-aead128", nonce=IV), joined("ascon-hash256")
CHACHA = answer("chacha20-poly1305", key=LONG_KEY)

# By the file's name: what it is for, which vectors must fail, a right tag in it, and its text.
SAMPLES = {
    "own.json": (
        *("aes-128-gcm", "..FF", TAG),
        as_json(
            algorithm="aes-128-gcm",
            vectors=[
                GCM,
                sealed("aes-128-gcm", text=b"", tag=4) | {"mode": "gcm"},
                GCM | {"tag": forged(TAG), "result": "invalid"},
                GCM | {"tag": TAG[:5], "valid": False},
            ],
        ),
    ),
    "hash.json": (
        *("ascon-hash256", ".", DIGEST),
        as_json(
            algorithm="Ascon-Hash256", vectors=[{"mode": "hash", "input": TEXT, "output": DIGEST}]
        ),
    ),
    "VPT128.rsp": (
        *("aes-128-ccm", "..", CCM[-4:]),
        '#  "CCM-VPT" information\n#  AES Keylen: 128\n\nAlen = 4\nNlen = 12\nTlen = 4\n\n'
        + "".join(
            f"[Plen = {len(text)}]\n\n{group(Key=KEY, Nonce=NONCE)}"
            + group(Count=0, Adata=AD, Payload=text or "00", CT=joined("aes-128-ccm", text, tag=4))
            for text in (b"", TEXT)
        ),
    ),
    "DVPT128.rsp": (
        *("aes-128-ccm", ".FF.", CCM[-4:]),
        '#  "CCM-DVPT" information\n#  AES Keylen: 128\n\n'
        + f"[Alen = 0, Plen = 0, Nlen = 12, Tlen = 4]\n\n{group(Key=KEY)}"
        + group(Count=0, Nonce=NONCE, Adata="00", CT=EMPTY_CCM, Result="Pass", Payload="00")
        + group(Count=1, Nonce=NONCE, Adata="00", CT=forged(EMPTY_CCM), Result="Fail")
        + f"[Alen = 4, Plen = 20, Nlen = 12, Tlen = 4]\n\n{group(Key=KEY)}"
        + group(Count=2, Nonce=NONCE, Adata=AD, CT=forged(CCM), Result="Fail (2 - changed)")
        + group(Count=3, Nonce=NONCE, Adata=AD, CT=CCM, Result="Pass (0)", Payload=TEXT),
    ),
    "gcmDecrypt128.rsp": (
        *("aes-128-gcm", "F.F", TAG),
        "# GCM Decrypt\n\n[Keylen = 128]\n[PTlen = 160]\n[AADlen = 32]\n[Taglen = 128]\n\n"
        + group("FAIL", Count=0, Key=KEY, IV=NONCE, CT=SECRET, AAD=AD, Tag=forged(TAG))
        + group(Count=1, Key=KEY, IV=NONCE, CT=SECRET, AAD=AD, Tag=TAG, PT=TEXT)
        + "[PTlen = 0]\n[AADlen = 0]\n\n"
        + group("FAIL", Count=0, Key=KEY, IV=NONCE, CT="", AAD="", Tag=IV),
    ),
    "gcmEncrypt128.rsp": (
        *("aes-128-gcm", "..", TAG),
        group(Count=0, Key=KEY, IV=NONCE, PT=TEXT, AAD=AD, CT=SECRET, Tag=TAG)
        + group(Count=1, Key=KEY, IV=NONCE, PT="", AAD=AD, CT="", Tag=joined("aes-128-gcm", b"")),
    ),
    "CMACVerAES128.rsp": (
        *("aes-128-cmac", ".F.", MAC),
        group(Count=0, Klen=16, Mlen=0, Tlen=4, Key=KEY, Msg="00", Mac=EMPTY_MAC[:4], Result="P")
        + group(Count=1, Mlen=20, Tlen=16, Key=KEY, Msg=TEXT, Mac=forged(MAC), Result="F (3)")
        + group(Count=2, Mlen=20, Tlen=16, Key=KEY, Msg=TEXT, Mac=MAC),
    ),
    "CCM_LEA-128_DV.txt": (
        *("lea-128-ccm", "F..", LEA_CCM[-8:]),
        group("INVALID", COUNT=0, K=KEY, N=NONCE, A=AD, C=forged(LEA_CCM), Tlen=64)
        + group(COUNT=1, K=KEY, N=NONCE, A=AD, C=LEA_CCM, Tlen=64, P=TEXT)
        + group(COUNT=2, K=KEY, N=NONCE, A=AD, P="", Tlen=128, C=joined("lea-128-ccm", b"")),
    ),
    "GCM_LEA-128_AD.txt": (
        *("lea-128-gcm", ".F", LEA_TAG),
        "[KeyLen = 128]\n[IVLen = 96]\n[PTLen = 160]\n[AADLen = 32]\n[TagLen = 128]\n\n"
        + group(COUNT=0, Key=KEY, IV=NONCE, Adata=AD, C=LEA_SECRET, T=LEA_TAG, PT=TEXT)
        + group("Invalid", COUNT=1, Key=KEY, IV=NONCE, Adata=AD, C=LEA_SECRET, T=forged(LEA_TAG)),
    ),
    "CMAC_HIGHT_Ver.txt": (
        *("hight-cmac", ".F", HIGHT_MAC),
        group("VALID", COUNT=0, K=KEY, M=TEXT, Tlen=64, T=HIGHT_MAC)
        + group("INVALID", COUNT=1, K=KEY, M=TEXT, Tlen=64, T=forged(HIGHT_MAC)),
    ),
    "LWC_AEAD_KAT_128_128.txt": (
        *("ascon-aead128", "..", ASCON[-16:]),
        group(Count=1, Key=KEY, Nonce=IV, PT="", AD=AD, CT=joined("ascon-aead128", b"", nonce=IV))
        + group(Count=2, Key=KEY, Nonce=IV, PT=TEXT, AD=AD, CT=ASCON),
    ),
    "LWC_HASH_KAT_256.txt": (
        *("ascon-hash256", "..", DIGEST),
        group(Count=1, Msg="", MD=joined("ascon-hash256", b""))
        + group(Count=2, Msg=TEXT, MD=DIGEST),
    ),
    "ShortMsg.rsp": (
        *("ascon-hash256", "..", DIGEST),
        f"[L = 32]\n\n{group(Len=0, Msg='00', MD=joined('ascon-hash256', b''))}"
        + group(Len=160, Msg=TEXT, MD=DIGEST),
    ),
    "cryptopp-1.txt": (
        *("aes-128-gcm", ".F.", TAG),
        cryptopp(AlgorithmType="AuthenticatedSymmetricCipher", Name="AES/GCM", Key=KEY, IV=NONCE)
        + cryptopp(Header='"head"', MAC=joined("aes-128-gcm", b""), Test="Encrypt")
        + cryptopp(Plaintext=TEXT, Ciphertext=SECRET, MAC=forged(TAG), Test="NotVerify")
        + cryptopp(MAC=TAG, Test="DecryptMatch"),
    ),
    "cryptopp-2.txt": (
        *("aes-128-eax", ".F", EAX[-16:]),
        cryptopp(AlgorithmType="AuthenticatedSymmetricCipher", Name="AES/EAX", Key=KEY, IV=NONCE)
        + cryptopp(Header=AD, Plaintext=TEXT, Ciphertext=EAX, Test="Encrypt")
        + cryptopp(Ciphertext=forged(EAX), Test="NotVerify"),
    ),
    "cryptopp-3.txt": (
        *("aes-128-cmac", ".F.", MAC),
        cryptopp(AlgorithmType="MAC", Name="CMAC(AES)", Key=KEY, Message=TEXT, MAC=MAC)
        + cryptopp(Test="Verify")
        + cryptopp(MAC=forged(MAC), Test="NotVerify")
        + cryptopp(Message="", MAC=EMPTY_MAC[:4], Test="VerifyTruncated"),
    ),
    "openssl-1.txt": (
        *("chacha20-poly1305", ".FF", CHACHA.tag),
        "".join(
            group(Cipher="chacha20-poly1305", Key=LONG_KEY, IV=nonce, AAD=AD[:1])
            + group(AAD=AD[1:], Tag=tag, Plaintext=TEXT, Ciphertext=CHACHA.output, **result)
            for nonce, tag, result in [
                (NONCE, CHACHA.tag, {}),
                (NONCE, forged(CHACHA.tag), {"Result": "CIPHERFINAL_ERROR"}),
                (NONCE[:8], IV, {"Result": "INVALID_IV_LENGTH"}),
            ]
        ),
    ),
    "openssl-2.txt": (
        *("aes-128-cmac", "..", MAC),
        group(MAC="CMAC", Algorithm="AES-128-CBC", Key=KEY, Input=TEXT, Output=MAC)
        + group(MAC="CMAC by EVP_PKEY", Algorithm="AES-128-CBC", Key=KEY, Input="")
        + group(Output=EMPTY_MAC),
    ),
    "botan-1.vec": (
        *("aes-128-ccm", "..", CCM[-4:]),
        f"[AES-128/CCM(4,3)]\n{group(Key=KEY, Nonce=NONCE, AD=AD, In=TEXT, Out=CCM)}"
        + group(Key=KEY, Nonce=NONCE, In="", Out=EMPTY_CCM),
    ),
    "botan-2.vec": (
        *("aes-128-cmac", "..", MAC),
        f"[CMAC(AES-128)]\n{group(Key=KEY, In='', Out=EMPTY_MAC)}{group(In=TEXT, Out=MAC)}",
    ),
    "botan-3.vec": (
        *("chacha20-poly1305", ".", CHACHA.tag),
        "[ChaCha20Poly1305]\n"
        + group(Key=LONG_KEY, Nonce=NONCE, AD=AD, In=TEXT, Out=b"".join(CHACHA)),
    ),
    "botan-4.vec": (
        *("ascon-hash256", "..", DIGEST),
        f"[Ascon-Hash256]\n{group(In=LONG_KEY, Out=joined('ascon-hash256', LONG_KEY))}"
        + group(In=TEXT, Out=DIGEST),
    ),
    "wycheproof-1.json": (
        *("aes-128-gcm", ".FF.F", TAG),
        wycheproof(
            "AES-GCM",
            (
                16,
                GCM_TEST | {"result": "valid"},
                GCM_TEST | {"tag": forged(TAG), "result": "invalid"},
                GCM_TEST | {"iv": "", "ct": "", "tag": "", "result": "invalid"},
            ),
            (4, GCM_TEST | {"tag": TAG[:4], "result": "acceptable"}),
            (5, GCM_TEST | {"tag": TAG[:5], "result": "invalid"}),
        ),
    ),
    "wycheproof-2.json": (
        *("aes-128-cmac", ".F", MAC),
        wycheproof(
            "AES-CMAC",
            (16, {"key": KEY, "msg": TEXT, "tag": MAC, "result": "valid"}),
            (16, {"key": KEY, "msg": TEXT, "tag": forged(MAC), "result": "invalid"}),
        ),
    ),
}


@pytest.fixture
def write(tmp_path):
    def write(text, name="answers.txt"):
        (tmp_path / name).write_text(text)
        return tmp_path / name

    return write


@pytest.fixture
def select(write):
    def select(text, cipher, mode=None, name="answers.txt"):
        return select_vectors(read_vectors(write(text, name)), *subject_and_mode(cipher, mode))

    return select


def counts(selection):
    return {home: len(answers) for home, answers in selection.by_home.items()}, selection.skipped


@pytest.fixture
def quickly(monkeypatch):
    """Leaves out the many cases that are no vector's."""
    monkeypatch.setattr(
        "roundsmith.gen.driver.tasks.verify_module",
        lambda module, **how: verify_module(module, quick=True, **how),
    )


@pytest.mark.parametrize("name", SAMPLES)
def test_each_layout_is_read_and_says_what_it_is_for(write, select, name):
    cipher, verdicts, _, text = SAMPLES[name]
    assert subject_of(read_vectors(write(text, name)), has_mode=False) == cipher
    found = select(text, cipher, name=name)
    assert ("".join(".F"[a.must_fail] for a in found.answers), found.skipped) == (verdicts, {})


@pytest.mark.parametrize("name", SAMPLES)
def test_a_wrong_tag_is_named(select, name):
    cipher, _, tag, text = SAMPLES[name]
    wrong = text.replace(tag.hex(), (bytes([tag[0] ^ 1]) + tag[1:]).hex())
    with pytest.raises(CheckError, match=rf"{cipher} disagrees with 1 of .*{name} \(.*from byte 0"):
        select(wrong, cipher, name=name)


@pytest.mark.parametrize("name", [name for name, each in SAMPLES.items() if "F" in each[1]])
def test_a_genuine_tag_that_must_fail_is_named(select, name):
    cipher, _, tag, text = SAMPLES[name]
    with pytest.raises(CheckError, match=r"with 1 of .*it must fail, but its tag is right"):
        select(text.replace(forged(tag).hex(), tag.hex()), cipher, name=name)


RESPELLINGS = {
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "cr": lambda text: text.replace("\n", "\r"),
    "upper": lambda text: text.upper().replace('"HEAD"', '"head"'),
    "double-spaced": lambda text: text.replace("\n", "\n\n"),
    "no blank lines": lambda text: re.sub("\n+", "\n", text),
    "comments": lambda text: text.replace("\n", " # seen\n// a remark\n"),
    "wrapped": lambda text: text.replace(TEXT.hex(), TEXT.hex("\n", 8)),
}


@pytest.mark.parametrize("name", [name for name in SAMPLES if not name.endswith(".json")])
def test_spelling_makes_no_difference(select, name):
    def read(text):
        found = select(text, cipher, name=name)
        return [vars(each) | {"label": ""} for each in found.answers], found.skipped

    cipher, _, _, text = SAMPLES[name]
    assert {
        how for how, respell in RESPELLINGS.items() if read(respell(text)) != read(text)
    } == set()


@pytest.mark.parametrize(
    ("changes", "reason"),
    [
        ({"key": LONG_KEY}, "for a key of 32 bytes, not 16"),
        ({"nonce": ""}, "for a nonce of 0 bytes, not 1 or more"),
        ({"tag": TAG[:5]}, "for a tag of 5 bytes, not 4, 8, 12, 13, 14, 15 or 16"),
        ({"mode": "ccm"}, MODE),
        ({"mode": "gcm-siv"}, MODE),
        ({"mode": "ctr"}, MODE),
        ({"output": None, "tag": None}, "without an input or an answer"),
        ({"input": None}, "without an input or an answer"),
        ({"tag": IV, "rounds": 4}, "for a stated number of rounds"),
        ({"tag": IV, "result": "KEY_SET_ERROR"}, "meant to fail"),
    ],
)
def test_what_cannot_run_is_skipped_with_its_reason(select, changes, reason):
    found = select(as_json(vectors=[GCM, GCM | changes]), "aes-128-gcm")
    assert counts(found) == ({"gcm": 1}, {reason: 1})


@pytest.mark.parametrize(
    ("changes", "message"),
    [({"tag": "zz"}, "the tag of vector 2 is not hex"), ({"output": "00"}, "and 1 of output")],
)
def test_a_malformed_vector_is_bad_input_only_in_a_named_mode(select, changes, message):
    text = as_json(algorithm="aes-128-gcm", vectors=[GCM, GCM | changes])
    assert select(text, "aes-128").skipped == {"with a malformed value (vector 2)": 1}
    with pytest.raises(InputError, match=message):
        select(text, "aes-128-gcm")


@pytest.mark.parametrize("groups", [5, [5], [{}], [{"tests": [[]]}]])
def test_a_misshapen_wycheproof_file_is_bad_input(select, groups):
    with pytest.raises(InputError, match="is not a list of objects"):
        select(as_json(testGroups=groups), "aes-128")


def test_a_cut_tag_is_not_run_under_a_key_for_shorter_ones(select):
    tests = GCM_TEST | {"result": "valid"}, GCM_TEST | {"tag": TAG[:12], "result": "invalid"}
    (reason,) = select(wycheproof("AES-GCM", (16, *tests)), "aes-128").skipped
    assert "a tag of another length" in reason


def test_a_vector_that_names_no_mode_runs_in_the_one_that_it_agrees_with(select):
    mac = {"mode": "mac", "key": KEY, "input": TEXT, "tag": MAC}
    forgery = GCM | {"tag": IV, "result": "invalid"}
    found = select(as_json(vectors=[forgery, GCM, mac, sealed("aes-128-eax")]), "aes-128")
    assert counts(found) == ({"gcm": 2, "cmac": 1, "eax": 1}, {})
    with pytest.raises(CheckError, match="aes-128-gcm disagrees with 1 of 2"):
        select(as_json(vectors=[GCM | {"tag": IV}, GCM]), "aes-128")
    with pytest.raises(InputError, match=f"2 {MODE}"):  # a forgery agrees with any
        select(as_json(vectors=[GCM | {"tag": IV}, forgery]), "aes-128")


def test_other_ciphers_modes_and_kinds_are_no_disagreement(select):
    junk = group(Key=KEY, Nonce=IV, AD=AD, In=TEXT, Out=TEXT + IV)
    others = "".join(f"[{name}]\n{junk}" for name in ("Ascon-128", "ARIA-128/CCM", "AES-128/OCB"))
    found = select(SAMPLES["botan-1.vec"][3] + others + SAMPLES["botan-4.vec"][3], "aes-128")
    assert counts(found) == ({"ccm": 2}, {CIPHER: 4, MODE: 1})
    with pytest.raises(InputError, match=f"{MODE}.* in the mode cmac$"):
        select(group(KEY=KEY, PT=IV, CT=IV), "aes-128-cmac")
    with pytest.raises(InputError, match=f"2 {MODE}"):
        select(SAMPLES["gcmEncrypt128.rsp"][3], "aes-128-gcm", name="aes-128-gcm-siv.txt")


def test_the_catalogue_explains_a_file_that_disagrees_throughout(select):
    earlier = group(Count=1, Key=KEY, Nonce=IV, PT=TEXT, AD=AD, CT=TEXT + IV)
    with pytest.raises(CheckError, match="SP 800-232, which changed the byte order"):
        select(earlier, "ascon-aead128")
    with pytest.raises(InputError, match="SP 800-232, which changed the byte order"):
        select(wycheproof("ASCON128A", (16, GCM_TEST | {"iv": IV})), "ascon-aead128")
    with pytest.raises(CheckError, match="check the cipher, the mode and the file"):
        select(earlier + SAMPLES["LWC_AEAD_KAT_128_128.txt"][3], "ascon-aead128")


def test_a_users_cipher_mode_and_sponge_take_a_files_only_name_as_their_own(select):
    mode, sponge = EXAMPLES / "my_mode.py", EXAMPLES / "my_sponge.py"
    cipher = EXAMPLES / "my_cipher.py"
    key = LONG_KEY[: subject_and_mode(cipher, None)[0].traced.key_bytes]
    sections = [
        (cipher, "eax", "Mine/EAX", {"key": key}),
        ("aes-128", mode, "AES-128/OCB", {}),
    ]
    for subject, its_mode, title, more in sections:
        output = joined(subject, mode=its_mode, **more)
        text = f"[{title}]\n" + group(Key=more.get("key", KEY), Nonce=NONCE, AD=AD, In=TEXT)
        assert len(select(text + group(Out=output), subject, its_mode).answers) == 1
        with pytest.raises(CheckError, match="1 of 1"):
            select(text + group(Out=forged(output)), subject, its_mode)
    text = f"[XOF]\n{group(In=TEXT, Out=joined(sponge))}"
    assert counts(select(text + SAMPLES["botan-4.vec"][3], sponge)) == ({None: 1}, {CIPHER: 2})


def test_a_cipher_brings_in_the_module_of_each_mode(write, quickly):
    text = SAMPLES["botan-1.vec"][3] + SAMPLES["botan-2.vec"][3]
    (result,) = roundsmith.verify("aes-128", vectors=write(text), **ON_RISCV)
    assert (result.mode, result.vectors_run, result.vectors_skipped) == (None, 4, {})


def test_the_setter_is_offered_each_invalid_length(write, quickly, monkeypatch):
    refused, set_key = [], ModeDriver.set_key

    def noting(driver, key, *lengths, **how):
        if key == KEY and how.get("status") == "BAD_LENGTH":
            refused.append(lengths)
        return set_key(driver, key, *lengths, **how)

    monkeypatch.setattr(ModeDriver, "set_key", noting)
    (result,) = roundsmith.verify(vectors=write(SAMPLES["wycheproof-1.json"][3]), **ON_RISCV)
    assert (result.cipher, result.mode, result.vectors_run) == ("aes-128", "gcm", 5)
    assert refused == [(0, 16), (12, 5)]


def test_code_that_accepts_one_forgery_is_caught(write, quickly, monkeypatch):
    """The planted code returns OK for one first word of a tag, which only the file tries."""
    name, compile = "CMAC_HIGHT_Ver.txt", Job.compile

    def planted(job):
        module = compile(job)
        trap = r"\g<0> if (!(tag[0] | tag[1] | tag[2] | tag[3]) && length == 20) return 0;"
        source, count = re.subn(r"cmac_verify\([^;{]*\)\s*\{", trap, module.source)
        assert count == 1
        return replace(module, source=source)

    text = SAMPLES[name][3].replace(forged(HIGHT_MAC).hex(), "00" * 8)
    monkeypatch.setattr(Job, "compile", planted)
    monkeypatch.setattr(f"{CONSTRUCTIONS}.check_mode_secrets", lambda *_: None)
    monkeypatch.setattr(f"{CONSTRUCTIONS}.check_verdict_timing", lambda *_: None)
    with pytest.raises(CheckError, match=rf"verify \(the vector at line 8 of .*{name}.*BAD_TAG"):
        roundsmith.verify(vectors=write(text, name), target="c", variant="small")


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        (Options(only=("mac",)), "for a function that --only leaves out"),
        (Options(key=KEY, tag_bytes=4), "for other lengths of nonce or tag than the built-in"),
    ],
    ids=["only", "key"],
)
def test_a_vector_that_the_module_cannot_run_is_not_counted(write, quickly, options, reason):
    short = group(COUNT=0, K=KEY, M=TEXT, Tlen=32, T=HIGHT_MAC[:4])
    text = short + group("INVALID", COUNT=1, K=KEY, M=TEXT, Tlen=64, T=forged(HIGHT_MAC))
    (result,) = roundsmith.verify("hight-cmac", vectors=write(text), options=options, **ON_RISCV)
    ((found, count),) = result.vectors_skipped.items()
    assert (result.vectors_run, count, reason in found) == (1, 1, True)


def test_a_large_file_is_left_to_the_code_but_a_wrong_vector_is_still_blamed(
    write, select, quickly, monkeypatch
):
    right = group(COUNT=0, K=KEY, M=TEXT, Tlen=64, T=HIGHT_MAC)
    text = "".join(
        group(COUNT=n, K=KEY, M=bytes([n]), Tlen=64, T=joined("hight-cmac", bytes([n])))
        for n in range(100)
    )
    computed, compute = [], ModeOracle._compute_answer
    with monkeypatch.context() as patch:
        patch.setattr(ModeOracle, "_compute_answer", lambda *a: computed.append(a) or compute(*a))
        assert len(select(text, "hight-cmac").answers) == 100
    assert len(computed) < 100
    text += right.replace(HIGHT_MAC.hex(), forged(HIGHT_MAC).hex())
    with pytest.raises(CheckError, match="hight-cmac disagrees with 1 of 101 vectors"):
        roundsmith.verify("hight-cmac", vectors=write(text), **ON_RISCV)


@pytest.mark.parametrize("name", ["gcm", "eax", "cmac", "chacha20poly1305"])
def test_the_files_that_cryptopp_ships(name):
    require("cryptest")
    path = Path(f"/usr/share/crypto++/TestVectors/{name}.txt")
    if not path.exists():
        pytest.skip("Crypto++ is not installed as Debian lays it out")
    file = read_vectors(path)
    found = select_vectors(file, *subject_and_mode(subject_of(file, has_mode=False), None))
    assert len(found.answers) >= 5
    assert all(reason == CIPHER or "for a key of" in reason for reason in found.skipped)


@pytest.mark.parametrize("text", ["", '```json\n{"vectors": []}\n```\n'])
def test_a_file_with_no_vector_is_not_blamed_for_naming_no_cipher(text, tmp_path):
    (path := tmp_path / "answers.json").write_text(text)
    with pytest.raises(InputError, match="has no vector; give JSON, or the layout of NIST"):
        subject_of(read_vectors(path), has_mode=False)
