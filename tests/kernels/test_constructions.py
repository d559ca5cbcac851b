"""Each built-in mode and its reference, against known answers and each other."""

import random

import pytest

from roundsmith.gen.driver.jobs import plan
from roundsmith.kernels import BLOCK_MODES, CIPHERS, CONSTRUCTIONS
from roundsmith.kernels.poly1305.reference import poly1305

ENTRIES = BLOCK_MODES | CONSTRUCTIONS
KNOWN_ANSWERS = [
    pytest.param(f"{vector.cipher}-{name}".lstrip("-"), vector, id=f"{name}-{at}")
    for name, entry in ENTRIES.items()
    for at, vector in enumerate(entry.mode.vectors)
]


def construction_named(name):
    return plan(name, "c", "fast", None)[0].construction


def by_references(construction, message, key, nonce, ad, tag_bytes):
    """The output and the tag, from the mode's reference over its primitive's."""
    cipher, reference = construction.cipher, construction.mode.reference

    def primitive(data, *arguments):
        if cipher.kind == "stream":
            return cipher.reference(key, data, *arguments)
        return cipher.reference(data, *([key] if cipher.kind == "block" else arguments))

    primitive.block_bytes = cipher.block_bytes
    if construction.kind == "aead":
        return reference(primitive, key, nonce, ad, message, tag_bytes)
    return b"", reference(primitive, *([key] if key else []), message)[:tag_bytes]


@pytest.mark.parametrize("name", ENTRIES)
def test_every_mode_has_known_answers_with_sources(name):
    vectors = ENTRIES[name].mode.vectors
    assert vectors
    assert all(vector.source for vector in vectors)
    assert all((vector.cipher in CIPHERS) == (name in BLOCK_MODES) for vector in vectors)


@pytest.mark.parametrize(("name", "vector"), KNOWN_ANSWERS)
def test_description_and_reference_give_the_known_answers(name, vector):
    construction = construction_named(name)
    given = [bytes.fromhex(each) for each in (vector.input, vector.key, vector.nonce, vector.ad)]
    output, tag = map(bytes.fromhex, (vector.output, vector.tag))
    expected = (b"", output) if construction.kind == "hash" else (output, tag)
    assert by_references(construction, *given, len(expected[1])) == expected
    assert construction.run(next(iter(construction.functions)), *given, len(tag)) == expected


@pytest.mark.parametrize(
    "name",
    [
        *(f"lea-128-{mode}" for mode in BLOCK_MODES),
        "speck-64-128-cmac",
        "speck-64-128-eax",
        *CONSTRUCTIONS,
    ],
)
def test_description_matches_the_reference_around_each_block(name):
    construction, generator = construction_named(name), random.Random(name)
    lengths = [0, 1, 7, 8, 9, 15, 16, 17, 32, 63, 64, 65]
    for length, ad_length in zip(lengths, generator.sample(lengths, len(lengths)), strict=True):
        nonce_length = generator.choice(construction.nonce_lengths[:20])
        sizes = length, construction.key_bytes, nonce_length, ad_length
        given = [*map(generator.randbytes, sizes), generator.choice(construction.tag_lengths)]
        sealed = construction.run(next(iter(construction.functions)), *given)
        assert sealed == by_references(construction, *given)
        if construction.kind == "aead":
            opened = construction.run("open", sealed.output, *given[1:4], sealed.tag)
            assert opened == (given[0], sealed.tag)


def test_poly1305_reference_takes_a_short_last_block():
    """RFC 8439, section 2.5.2."""
    key = bytes.fromhex("85d6be7857556d337f4452fe42d506a80103808afb0db2fd4abff6af4149f51b")
    tag = poly1305(key, b"Cryptographic Forum Research Group")
    assert tag.hex() == "a8061dc1305136c6c22b8baf0c0127a9"
