"""Each built-in description and its reference, against known answers and each other."""

import random
from functools import cache, partial

import pytest

from roundsmith import Permutation
from roundsmith.gen.describe.trace import trace
from roundsmith.gen.driver.subjects import find_subject
from roundsmith.gen.ir.nodes import nodes
from roundsmith.gen.options import Trait
from roundsmith.gen.pipeline.variants import traits_of
from roundsmith.isa import TARGETS
from roundsmith.kernels import CIPHERS, ascon

BLOCK_CIPHERS = [name for name in CIPHERS if name != "chacha20"]
REVERSIBLE = [name for name in BLOCK_CIPHERS if name != "ascon-p12"]


def reference(name, block, key):
    function = CIPHERS[name].cipher.reference
    return function(block, key) if key else function(block)


@cache
def traced(name):
    return trace(CIPHERS[name].cipher, name)


def test_the_catalogue_holds_the_promised_names():
    cham = ["cham-64-128", "cham-128-128", "cham-128-256"]
    others = ["hight", "lea-128", "lea-192", "lea-256", "speck-64-128", "simon-64-128"]
    promised = {*cham, *(f"{name}-2017" for name in cham), *others, "crax-s-10", "chacha20"}
    promised |= {"aes-128", *(f"simpira-{bits}" for bits in (128, 256, 384, 512))}
    promised |= {"aes-192", "aes-256", "ascon-p12"}
    assert promised <= set(CIPHERS)


@pytest.mark.parametrize("name", CIPHERS)
def test_every_cipher_has_known_answers_with_sources(name):
    vectors = CIPHERS[name].cipher.vectors
    assert vectors
    assert all(vector.source for vector in vectors)


@pytest.mark.parametrize("name", BLOCK_CIPHERS)
def test_reference_gives_the_known_answers(name):
    cipher, size = CIPHERS[name].cipher, traced(name).block_bytes
    for vector in cipher.vectors:
        key, message = bytes.fromhex(vector.key), bytes.fromhex(vector.input)
        blocks = [message[at : at + size] for at in range(0, len(message), size)]
        assert b"".join(reference(name, block, key) for block in blocks).hex() == vector.output


@pytest.mark.parametrize("name", BLOCK_CIPHERS)
def test_description_matches_the_reference_and_decryption_undoes_it(name):
    cipher, generator = traced(name), random.Random(name)
    for _ in range(8):
        key, block = generator.randbytes(cipher.key_bytes), generator.randbytes(cipher.block_bytes)
        encrypted = cipher.interpret(cipher.forward, key, block)
        assert encrypted == reference(name, block, key)
        if name in REVERSIBLE:
            assert cipher.interpret(cipher.backward, key, encrypted) == block


@pytest.mark.parametrize("name", [n for n in REVERSIBLE if Trait.LOOKUPS not in CIPHERS[n].traits])
def test_decryption_takes_no_more_operations_than_encryption(name):
    cipher = traced(name)
    assert len(list(nodes(cipher.backward.body))) <= len(list(nodes(cipher.forward.body)))


def test_chacha20_reference_gives_the_known_answers():
    cipher = CIPHERS["chacha20"].cipher
    for vector in cipher.vectors:
        key, nonce, message = map(bytes.fromhex, (vector.key, vector.nonce, vector.input))
        stream = b"".join(cipher.reference(key, nonce, vector.counter + n) for n in range(2))
        assert bytes(byte ^ stream[at] for at, byte in enumerate(message)).hex() == vector.output


@pytest.mark.parametrize("counter", [0, 1, 0x12345678, 2**32 - 1])
def test_chacha20_description_matches_the_reference(counter):
    cipher, generator = traced("chacha20"), random.Random(counter)
    key, nonce = generator.randbytes(32), generator.randbytes(12)
    expected = cipher.reference(key, nonce, counter)
    assert cipher.interpret(cipher.forward, key, nonce, counter) == expected


@pytest.mark.parametrize("count", [8, 16])
def test_ascon_has_other_numbers_of_rounds(count):
    permute = partial(ascon.description.permute, count=count)
    cipher = trace(Permutation(permute, word_bits=64, state_words=5, forward_only=True), "ascon")
    state = random.Random(count).randbytes(40)
    assert cipher.interpret(cipher.forward, b"", state) == ascon.reference.permute(state, count)


def test_published_figures_belong_to_variants_that_exist_on_their_target():
    figures = [(entry, figure) for entry in CIPHERS.values() for figure in entry.published]
    assert figures
    for entry, figure in figures:
        assert figure.variant in find_subject(entry.name).variants(TARGETS[figure.target])


@pytest.mark.parametrize("name", CIPHERS)
def test_recorded_traits_are_those_of_the_description(name):
    traced = find_subject(name).traced
    assert CIPHERS[name].traits == traits_of(traced.forward, traced.key_words)
