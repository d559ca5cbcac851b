"""Files in the layouts of OpenSSL, Botan and NIST's lightweight cryptography.

The answers are made here, from the references.
"""

import json

import pytest

import roundsmith
from roundsmith import CheckError, InputError
from roundsmith.gen.driver.subjects import built_in, find_subject
from roundsmith.gen.driver.vectors import read_vectors
from support import toy
from support.answers import encrypted

AES, CHACHA = (find_subject(name).traced for name in ("aes-128", "chacha20"))
KEY, LONG_KEY, IV = bytes(range(16)), bytes(range(32)), bytes(range(0xA0, 0xB0))
TEXT, NONCE, JUNK = bytes(range(0x40, 0x60)), bytes(range(1, 13)), bytes(range(0x80, 0xA0))
MODE, CIPHER = "for another mode", "for another cipher"


def aes(text, iv=b""):
    return encrypted(AES, "ctr" if iv else "ecb", KEY, text, iv)


def chacha(text, nonce=NONCE, counter=0):
    return encrypted(CHACHA, "stream", LONG_KEY, text, nonce, counter)


def group(**fields):
    texts = {name: v.hex() if isinstance(v, bytes) else v for name, v in fields.items()}
    return "".join(f"{name} = {text}\n" for name, text in texts.items()) + "\n"


def evp(name, output, **more):
    return group(Cipher=name, Key=KEY, **more, Plaintext=TEXT, Ciphertext=output)


OPENSSL = "".join(
    [
        "# Made-up vectors\nTitle = Blocks; then the rest\n\n",
        "Availablein = default\nFIPSversion = >=3.0.0\n",
        evp("AES-128-ECB", aes(TEXT), Operation="DECRYPT"),
        evp("aes-128-ctr", aes(TEXT, IV), IV=IV, NextIV=IV),
        evp("AES-128-CFB", JUNK, IV=IV),
        evp("id-aes128-wrap", JUNK + IV),
        evp("AES-128-NEW", JUNK, IV=IV),
        evp("aes-128-gcm", JUNK, IV=NONCE, AAD='"header"', Tag=IV),
        evp("AES-128-ECB", JUNK).rstrip() + "\nResult = VALUE_MISMATCH\n\n",
        evp("ARIA-128-ECB", JUNK),
        group(MAC="CMAC", Algorithm="AES-128-CBC", Key=KEY, Input=TEXT, Output=IV),
        group(Digest="SHA256", Input='"abc"', Count=1000, Output=JUNK),
    ]
)
BOTAN = "".join(
    [
        "#test cpuid aesni\n\n[AES-128]\n",
        group(Key=KEY, In=TEXT, Out=aes(TEXT)),
        group(In=IV, Out=aes(IV)),
        group(Iterations=1000, Key=KEY, In=TEXT, Out=JUNK),
        group(Tweak=IV, Key=KEY, In=TEXT, Out=JUNK),
        "[CTR-BE(AES-128)]\n\n",
        group(Seek=21, Key=KEY, Nonce=IV, In=TEXT[21:], Out=aes(TEXT, IV)[21:]),
        group(Key=KEY, Nonce=NONCE, Out=aes(bytes(20), NONCE + bytes(4))),
        "[CTR-BE(Serpent)]\n",
        group(Key=KEY, Nonce=IV, In=TEXT, Out=JUNK),
        "[OFB(AES-128)]\n",
        group(Key=KEY, Nonce=IV, In=TEXT, Out=JUNK),
        "[AES-128/CBC/PKCS7]\n",
        group(Key=KEY, Nonce=IV, In=TEXT, Out=JUNK + IV),
        "[CMAC(AES-128)]\n",
        group(Key=KEY, In="", Out=roundsmith.mac("aes-128-cmac", b"", key=KEY)),
    ]
)
LIGHTWEIGHT = "".join(
    [
        group(Count=1, Key=KEY, Nonce=IV, PT="", AD="", CT=IV),
        group(Count=2, Key=KEY, Nonce=IV, PT=b"\0", AD=b"\1", CT=b"\2" + IV),
        group(Count=3, Msg="", MD=JUNK),
        group(Count=4, Msg=b"\3", MD=JUNK),
    ]
)


@pytest.fixture
def read(tmp_path):
    def read(text):
        path = tmp_path / "answers.txt"
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return read_vectors(path)

    return read


@pytest.fixture
def select(read):
    def select(text, cipher=AES):
        found = read(text).select(cipher)
        return [answer.mode for answer in found.answers], found.skipped

    return select


def test_openssl(select):
    assert select(OPENSSL) == (["ecb", "ctr"], {MODE: 5, CIPHER: 2, "meant to fail": 1})


def test_botan(select):
    assert select(BOTAN) == (
        ["ecb", "ecb", "ctr", "ctr"],
        {"from a Monte Carlo test": 1, "with a tweak": 1, CIPHER: 1, MODE: 3},
    )


def test_lightweight_vectors_keep_their_fields_and_are_skipped(read):
    file = read(LIGHTWEIGHT)
    assert [record.mode for record in file.records] == ["aead", "aead", "hash", "hash"]
    sealed = {"key": KEY.hex(), "iv": IV.hex(), "ad": "01", "input": "00"}
    assert file.records[1].fields == sealed | {"output": "02" + IV.hex()}
    assert [file.records[3].fields[name] for name in ("input", "output")] == ["03", JUNK.hex()]
    with pytest.raises(InputError, match=rf"no usable vector for aes-128 \(4 {MODE}\)"):
        file.select(AES)


def test_the_layout_is_blamed_only_if_no_vector_was_read(read):
    with pytest.raises(InputError, match=r"give vectors for it in the mode ecb or ctr or cbc$"):
        read(LIGHTWEIGHT).select(AES)
    with pytest.raises(InputError, match=r"give vectors for it in the mode stream$"):
        read(LIGHTWEIGHT).select(CHACHA)
    with pytest.raises(InputError, match=r"\(it has none\); give JSON, or the layout of"):
        read("Some prose.\n").select(AES)


RESPELLINGS = {
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "utf-16": lambda text: text.encode("utf-16"),
    "lower": str.lower,
    "upper": str.upper,
    "indented": lambda text: text.replace("\n", "  \n\t"),
    "double-spaced": lambda text: text.replace("\n", "\n\n"),
    "no blank lines": lambda text: text.replace("\n\n", "\n"),
    "comments": lambda text: text.replace("\n", " # CBC\n// a remark: Key = 00\n"),
    "no spaces": lambda text: text.replace(" = ", "="),
    "wrapped": lambda text: text.replace(TEXT.hex(), TEXT.hex("\n", 8)),
}


@pytest.mark.parametrize("text", [OPENSSL, BOTAN], ids=["openssl", "botan"])
@pytest.mark.parametrize("respell", RESPELLINGS.values(), ids=RESPELLINGS)
def test_spelling_makes_no_difference(select, text, respell):
    assert select(respell(text)) == select(text)


@pytest.mark.parametrize("text", [OPENSSL, BOTAN], ids=["openssl", "botan"])
def test_the_file_names_its_cipher(read, text):
    assert read(text).cipher_among(built_in()) == "aes-128"


def test_openssl_has_the_counter_in_the_iv(read):
    iv, answer = (258).to_bytes(4, "little") + NONCE, chacha(TEXT, counter=258)
    text = group(Cipher="chacha20", Key=LONG_KEY, IV=iv, Plaintext=TEXT, Ciphertext=answer)
    found = read(text + text.replace("chacha20", "ChaCha20-Poly1305")).select(CHACHA)
    assert [(each.iv, each.counter) for each in found.answers] == [(NONCE, 258)]
    assert found.skipped == {MODE: 1}


def test_botan_streams_seek_and_have_short_nonces(select):
    far, upper_half = 64 * (2**32 + 5) + 3, b"\1\0\0\0"
    far_answer = chacha(bytes(9), upper_half + NONCE[:8], 5)[3:]
    text = "[ChaCha(8)]\n" + group(Key=LONG_KEY, Nonce=NONCE, Out=JUNK)
    text += "[ChaCha(20)]\n" + group(Key=LONG_KEY, Out=chacha(bytes(5), bytes(12)))
    text += group(Key=LONG_KEY, Nonce=NONCE[:8], Out=far_answer, Seek=far)
    text += group(Key=LONG_KEY, Nonce=NONCE * 2, Out=JUNK)
    text += group(Seek=64 * 2**32 - 1, Key=LONG_KEY, Nonce=NONCE, Out=JUNK)
    assert select(text, CHACHA) == (
        ["stream"] * 2,
        {
            "for a stated number of rounds": 1,
            "for a nonce of 24 bytes, not 12": 1,
            "past the last block of the counter": 1,
        },
    )


def test_a_narrow_counter_runs_unless_it_wraps_within_the_message(select):
    last, wrapped = IV[:12] + b"\xff" * 4, IV[:12] + bytes(4)
    text = "[CTR-BE(AES-128,4)]\n" + group(Key=KEY, Nonce=last, Out=aes(last))
    text += group(Seek=16, Key=KEY, Nonce=last, Out=aes(wrapped))
    text += group(Key=KEY, Nonce=last, Out=aes(last + wrapped))
    assert select(text) == (["ctr"] * 2, {"for a counter of 4 bytes, which wraps": 1})


def test_cryptopp_seeks_and_states_rounds(select):
    def test(rounds, answer):
        return f"Rounds: {rounds}\nCiphertext: {answer.hex()}\nTest: Encrypt\n"

    start = f"Name: ChaCha\nKey: {LONG_KEY.hex()}\nIV: r8 01\nPlaintext: r32 00\nSeek: 70\n"
    answer = chacha(bytes(102), bytes(4) + b"\1" * 8)[70:]
    skipped = {"for a stated number of rounds": 1}
    assert select(start + test(12, JUNK) + test(20, answer), CHACHA) == (["stream"], skipped)


def in_json(*extras):
    plain = {"mode": "ecb", "key": KEY.hex(), "input": TEXT.hex()}
    return json.dumps([plain | {"output": output.hex(), **more} for output, more in extras])


LAYOUTS = {
    "json": in_json,
    "nist": lambda *extras: "".join(group(COUNT=0, **m, KEY=KEY, PT=TEXT, CT=o) for o, m in extras),
    "openssl": lambda *extras: "".join(evp("AES-128-ECB", o, **m) for o, m in extras),
    "botan": lambda *extras: (
        "[AES-128]\n" + "".join(group(**m, Key=KEY, In=TEXT, Out=o) for o, m in extras)
    ),
    "cryptopp": lambda *extras: "".join(
        group(
            AlgorithmType="SymmetricCipher",
            Name="AES/ECB",
            **m,
            Key=KEY,
            Plaintext=TEXT,
            Ciphertext=o,
            Test="Encrypt",
        )
        for o, m in extras
    ),
}


@pytest.mark.parametrize("layout", LAYOUTS.values(), ids=LAYOUTS)
@pytest.mark.parametrize(
    ("field", "output", "reason"),
    [
        ({"Rounds": 4}, JUNK, "for a stated number of rounds"),
        ({"Tweak": "00ff"}, JUNK, "with a tweak"),
        ({"Iterations": 100}, JUNK, "from a Monte Carlo test"),
        ({"Seek": 16}, JUNK, "from the middle of a key stream"),
        ({"Padding": "PKCS7"}, JUNK + IV, "with the unknown field 'padding'"),
    ],
    ids=["rounds", "tweak", "iterations", "seek", "unknown"],
)
def test_a_field_that_may_change_the_meaning_is_no_disagreement(
    select, layout, field, output, reason
):
    assert select(layout((aes(TEXT), {}), (output, field))) == (["ecb"], {reason: 1})


@pytest.mark.parametrize("layout", LAYOUTS.values(), ids=LAYOUTS)
@pytest.mark.parametrize(
    "field",
    [{}, {"Comment": "typo"}, {"Checked": "by two people"}, {"Iterations": 1}, {"Batch": 7}],
    ids=["plain", "remark", "prose", "usual", "also on a right one"],
)
def test_an_idle_field_excuses_no_wrong_answer(select, layout, field):
    right = field if "Batch" in field else {}
    with pytest.raises(CheckError, match="1 of 2 vectors"):
        select(layout((aes(TEXT), right), (JUNK, field)))


RIGHT, IN_OUT = group(KEY=KEY, PT=TEXT, CT=aes(TEXT)), group(In=TEXT, Out=aes(TEXT))
SECTION = f"[AES-128]\nKey = {KEY.hex()}\n{IN_OUT}"
LOOKALIKES = {
    "encoding": ("Encoding = hex\n\n" + RIGHT, {}),
    "direction": ("Decrypt = no\n" + RIGHT, {}),
    "direction as a setting": ("[Mode = Encrypt]\n" + RIGHT, {}),
    "key above the section": (group(Key=KEY) + "[First]\n" + IN_OUT, {}),
    "mode as a heading": (SECTION + "[CFB]\n" + group(IV=IV, In=TEXT, Out=JUNK), {MODE: 1}),
    "mode as a field": (SECTION + group(Mode="CFB", IV=IV, In=TEXT, Out=JUNK), {MODE: 1}),
    "monte carlo": (
        SECTION + "[Monte Carlo]\n" + group(In=TEXT, Out=JUNK),
        {"from a Monte Carlo test": 1},
    ),
    "unreadable seek": (
        LAYOUTS["cryptopp"]((aes(TEXT), {}), (JUNK, {"Seek": "10h"})),
        {"from the middle of a key stream": 1},
    ),
}


@pytest.mark.parametrize(("text", "skipped"), LOOKALIKES.values(), ids=LOOKALIKES)
def test_a_line_like_another_layouts_loses_no_vector(select, text, skipped):
    assert select(text) == (["ecb"], skipped)


def test_a_right_json_vector_runs_whatever_else_it_has(select):
    more = {"tag": "first", "seek": "no", "rounds": 10, "result": "fine", "extra": [1, {}]}
    assert select(in_json((aes(TEXT), more))) == (["ecb"], {})


@pytest.mark.parametrize(
    ("text", "cipher"),
    [
        ("[CTR-BE(AES-128)]\n" + group(Seek=5, Key=KEY, Nonce=IV, Out=JUNK), AES),
        ("[ChaCha(20)]\n" + group(Key=LONG_KEY, Nonce=NONCE[:8], Out=JUNK), CHACHA),
        (group(Cipher="ChaCha20", Key=LONG_KEY, IV=IV, Plaintext=TEXT, Ciphertext=JUNK), CHACHA),
        ("[Mine]\n" + group(Key="01000000", In="3f000000", Out="00000000"), toy.block_cipher()),
    ],
    ids=["seek", "rounds", "counter in iv", "description"],
)
def test_an_honoured_field_excuses_no_wrong_answer(select, text, cipher):
    with pytest.raises(CheckError, match="1 of 1 vectors"):
        select(text, cipher)


@pytest.mark.parametrize(
    ("text", "cipher"),
    [
        ("[Serpent]\n" + group(Key=KEY, In=TEXT, Out=JUNK), "aes-128"),
        (evp("SM4-ECB", JUNK), "aes-128"),
        (evp("SPECK-128-128-ECB", JUNK), "speck-64-128"),
        ("[ChaCha12]\n" + group(Key=LONG_KEY, Nonce=NONCE, Out=JUNK), "chacha20"),
    ],
    ids=["botan", "openssl", "block size", "rounds"],
)
def test_another_name_is_no_disagreement(select, text, cipher):
    with pytest.raises(InputError, match=f"1 {CIPHER}"):
        select(text, find_subject(cipher).traced)


def test_a_cipher_runs_under_its_other_name(select):
    assert select("[Rijndael]\n" + group(Key=KEY, In=TEXT, Out=aes(TEXT))) == (["ecb"], {})


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (BOTAN.replace("Seek = 21", "Seek = far"), "line 23 seeks to 'far'"),
        (OPENSSL.replace(TEXT.hex(), "4g", 1), "input of the vector at line 6 is not hex"),
    ],
    ids=["seek", "hex"],
)
def test_a_malformed_vector_names_its_line(select, text, message):
    with pytest.raises(InputError, match=message):
        select(text)


def test_generated_code_runs_a_vector_that_seeks(read):
    (verified,) = roundsmith.verify(target="c", variant="small", vectors=read(BOTAN).path)
    assert (verified.cipher, verified.vectors_run) == ("aes-128", 5)
