from dataclasses import replace

import pytest

from roundsmith import CheckError, InputError, Vector
from roundsmith.gen.check.description import check_description
from support import toy


def wrong_encrypt(block, key):
    return [(block[0] + key[0]).ror(6) ^ key[0]]


def wrong_reference(block, key):
    return block


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"function": wrong_encrypt}, "the description disagrees .* the reference passes"),
        ({"reference": wrong_reference}, "the reference disagrees with .* the description passes"),
        ({"vectors": [toy.VECTOR, replace(toy.VECTOR, output="00" * 4)]}, r"both .*s\[1]"),
        ({"function": wrong_encrypt, "reference": None}, "the description disagrees .* byte order"),
        ({"function": wrong_encrypt, "vectors": []}, "the description gives .* reference gives"),
    ],
)
def test_a_mismatch_says_which_side_is_wrong(changes, message):
    with pytest.raises(CheckError, match=rf"toy\.py:\d+: .*{message}"):
        check_description(toy.block_cipher(**changes))


@pytest.mark.parametrize(
    ("reference", "message"),
    [
        (lambda block, key: 1 // 0, "ZeroDivisionError"),
        (lambda block: block, "TypeError"),
        (lambda block, key: [0] * 4, "returns a list; return 4 bytes"),
        (lambda block, key: block * 2, "returns 8 bytes; return 4 bytes"),
    ],
)
def test_a_broken_reference_is_bad_input(reference, message):
    with pytest.raises(InputError, match=rf"toy\.py:\d+: .*{message}"):
        check_description(toy.block_cipher(reference=reference))


def test_a_stream_vector_is_a_message_from_its_counter_on():
    vector = Vector(key="00" * 4, nonce="00" * 12, counter=7, input="00" * 5, output="0700000008")
    check_description(toy.stream_cipher(vectors=[vector]))
    with pytest.raises(CheckError, match="from byte 0, 08"):
        check_description(toy.stream_cipher(vectors=[replace(vector, counter=8)]))
    with pytest.raises(InputError, match="past the last block"):
        check_description(toy.stream_cipher(vectors=[replace(vector, counter=2**32 - 1)]))
