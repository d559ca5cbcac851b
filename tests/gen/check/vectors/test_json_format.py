import json

import pytest

from roundsmith import CheckError, InputError
from roundsmith.gen.check.verify import verify_module
from roundsmith.gen.driver.vectors import read_vectors
from support import toy

ECB = {"mode": "ecb", "key": "01000000", "input": "3f000000", "output": "03000000"}
CTR = {"mode": "ctr", "key": "01000000", "iv": "3f000000", "input": "ff00", "output": "fc00"}


@pytest.fixture
def read(tmp_path):
    def read(content):
        path = tmp_path / "answers.json"
        path.write_bytes(content if isinstance(content, bytes) else json.dumps(content).encode())
        return read_vectors(path)

    return read


def test_vectors_are_counted_by_why_they_were_skipped(read):
    others = [
        ECB | {"mode": "cfb"},
        ECB | {"mode": "permute"},
        ECB | {"key": "00"},
        {"mode": "ecb"},
    ]
    selection = read({"vectors": [ECB, CTR, *others]}).select(toy.block_cipher())
    assert [answer.mode for answer in selection.answers] == ["ecb", "ctr"]
    assert selection.skipped == {
        "for another mode": 2,
        "for a key of 1 bytes, not 4": 1,
        "without an input or an answer": 1,
    }


def test_vectors_run_on_every_function_that_they_fit(read):
    module = toy.module()
    answers = read([ECB, CTR]).select(module.cipher).answers
    without = verify_module(module, quick=True)
    assert verify_module(module, quick=True, answers=answers) == without + 5


def test_a_wrong_vector_is_named(read):
    with pytest.raises(CheckError, match=r"1 of 2 .* vector 2 of .*answers.json \(from byte 1"):
        read([ECB, CTR | {"output": "fc01"}]).select(toy.block_cipher())


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_spelling_makes_no_difference(read, encoding):
    loose = {"Mode": "ECB", "KEY": "0x01 0x00 00 00", "input": "3F00\n0000", "output": "0X03000000"}
    text = json.dumps([loose | {"iv": None}], indent=1).replace("\n", "\r\n  # a note\r\n")
    text = f"// exported\r\n{text}"
    cipher = toy.block_cipher()
    assert read(text.encode(encoding)).select(cipher) == read([ECB]).select(cipher)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "no usable vector"),
        (b'{"vectors": [', "not valid JSON"),
        (b"\xff\xfe\xfd", "no usable vector"),
        (b"[" * 100_000, "not valid JSON"),
        (b'[{"mode": "ecb", "mode": "ctr"}]', "appears twice"),
        ({"tests": []}, "no list of vectors"),
        ({"vectors": []}, r"no usable vector for toy \(it has none\)"),
        ([ECB | {"mode": "stream"}], r"no usable vector for toy \(1 for another mode\)"),
        ([ECB, 5], 'vector 2 has no "mode"'),
        ([ECB | {"key": 1}], "the key of vector 1 is not a string"),
        ([ECB | {"output": "zz"}], "the output of vector 1 is not hex"),
        ([ECB | {"output": "03"}], "vector 1 has 4 bytes of input and 1 of output"),
        ([ECB | {"input": "3f", "output": "03"}], "1 not whole blocks of 4 bytes"),
        ([ECB | {"input": "", "output": ""}], "1 empty"),
        ([CTR | {"iv": "00"}], "1 for a counter block of 1 bytes, not 4"),
        ([CTR | {"counter": 1}], "since it has a counter"),
        ([ECB | {"counter": 1.5}], "the counter of vector 1"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_is_bad_input(read, content, message):
    with pytest.raises(InputError, match=rf"answers\.json.*{message}"):
        read(content).select(toy.block_cipher())


def test_a_file_may_name_its_cipher(read):
    assert read({"algorithm": "LEA128", "vectors": [ECB]}).cipher_among(["lea-128"]) == "lea-128"
    with pytest.raises(InputError, match="name the cipher"):
        read([ECB]).cipher_among(["lea-128"])
