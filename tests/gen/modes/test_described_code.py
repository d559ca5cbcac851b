"""The code of described modes: secret counters, shared lanes, and what `small` shares."""

import re

import pytest

from roundsmith import Aead, BlockCipher, Bytes, CheckError, Mac, Options, Table, choose, rounds
from roundsmith.gen.check.verify import verify_module
from roundsmith.gen.driver.jobs import plan
from roundsmith.gen.program import blocks

SBOX = Table([12, 5, 6, 11, 9, 0, 10, 13, 3, 14, 15, 8, 4, 7, 1, 2])
wide = pytest.mark.exhaustive


def adding(word_bits, words, order="little"):
    def encrypt(x, k):
        for at in range(2 * words):
            x[at % words] = (x[at % words] + k[at % 2]).rol(3) ^ x[(at - 1) % words]
        return x

    shape = {"word_bits": word_bits, "block_words": words, "byte_order": order}
    return BlockCipher(encrypt, **shape, key_words=2, forward_only=True)


def substitute_and_mix(x, k):
    """Its sixteen cells fill half of a 32-bit slice, so that a second block is nearly free."""
    for _ in rounds(6):
        x = [byte ^ key for byte, key in zip(x, k, strict=True)]
        x = [SBOX[byte & 15] | SBOX[byte >> 4] << 4 for byte in x]
        x = [x[(at + 1) % 8] ^ x[(at + 3) % 8].rol(4) for at in range(8)]
    return x


SLICED = BlockCipher(substitute_and_mix, word_bits=8, block_words=8, key_words=8, forward_only=True)


def checked(cipher, mode, target, variant, **options):
    """The module, verified, and the names of its routines without their numbers."""
    module = plan(cipher, target, variant, Options(mode=mode, **options))[0].compile("p")
    verify_module(module, quick=True)
    return set(re.findall(r"\bp_([a-z_]+)\d*[:(]", module.source))


def counting(block_bytes, width):
    """The checks steer its nonce so that the secret counter carries and wraps."""

    def both(cipher, packet):
        start = packet.nonce.resize(block_bytes) ^ cipher(Bytes(block_bytes))
        packet.write(packet.input ^ cipher.keystream(start, counter_bytes=width))

    def seal(cipher, packet):
        both(cipher, packet)
        return chained(cipher, packet, packet.written)

    def unseal(cipher, packet):
        tag = chained(cipher, packet, packet.input)
        both(cipher, packet)
        return tag

    return Aead(seal, unseal, nonce_bytes=block_bytes, tag_bytes=block_bytes)


def chained(cipher, packet, text):
    size = cipher.block_bytes
    y = cipher(packet.nonce.resize(size) ^ Bytes.of(text.length, size))
    for part in (Bytes.of(packet.ad.length, size) + packet.ad, text):
        for block in part.blocks(size):
            y = cipher(y ^ block)
    return y


@pytest.mark.parametrize(
    ("cipher", "width", "target", "variant", "routine"),
    [
        (adding(32, 4), 16, "cortex-m4", "fast", "ctr"),
        pytest.param(adding(32, 2), 3, "atmega328p", "small", "increment", marks=wide),
        (adding(32, 4), 4, "aarch64", "fast", "lanes"),
        pytest.param(adding(32, 4, "big"), 4, "armv7-neon", "fast", "lanes", marks=wide),
        pytest.param(adding(8, 8), 8, "aarch64", "fast", "lanes", marks=wide),
        pytest.param(adding(8, 8), 1, "aarch64", "fast", "lanes", marks=wide),
        pytest.param(adding(16, 4, "big"), 3, "armv7-neon", "fast", "lanes", marks=wide),
        pytest.param(adding(32, 3), 12, "c", "fast", "ctr", marks=wide),
        pytest.param(adding(32, 2), 5, "rv32i", "fast", "ctr", marks=wide),
        pytest.param(adding(32, 2), 8, "cortex-m0plus", "fast", "ctr", marks=wide),
    ],
)
def test_a_secret_counter_wraps_at_its_width(cipher, width, target, variant, routine):
    mode = counting(cipher.word_bits * cipher.block_words // 8, width)
    options = {"lanes": 128 // cipher.word_bits} if routine == "lanes" else {}
    assert routine in checked(cipher, mode, target, variant, **options)


@wide
def test_a_carry_that_is_lost_between_words_is_caught(monkeypatch):
    right = blocks.little_endian_sum
    monkeypatch.setattr(
        blocks, "little_endian_sum", lambda program, a, b: [*right(program, a[:4], b), *a[4:]]
    )
    with pytest.raises(CheckError):
        checked(adding(32, 2), counting(8, 8), "cortex-m4", "fast")


@pytest.mark.parametrize(
    ("mode", "target"),
    [
        (counting(8, 3), "cortex-m4"),
        pytest.param("eax", "cortex-m3", marks=wide),
        pytest.param("eax", "c", marks=wide),
        pytest.param(counting(8, 8), "rv32i", marks=wide),
    ],
)
def test_a_mac_and_its_keystream_share_one_copy_of_the_rounds(mode, target):
    routines = checked(SLICED, mode, target, "constant-time")
    assert "encrypt_pair" in routines
    assert routines.isdisjoint({"encrypt_block", "ctr"})


@wide
def test_a_keystream_that_starts_from_the_tag_waits_for_it():
    def seal(cipher, packet):
        tag = chained(cipher, packet, packet.input)
        packet.write(packet.input ^ cipher.keystream(tag))
        return tag

    def unseal(cipher, packet):
        packet.write(packet.input ^ cipher.keystream(packet.tag.resize(8)))
        return chained(cipher, packet, packet.written)

    mode = Aead(seal, unseal, nonce_bytes=8, tag_bytes=8)
    assert "ctr" in checked(SLICED, mode, "cortex-m4", "constant-time")


@wide
def test_two_calls_in_one_trip_share_lanes():
    def mac(cipher, packet):
        a, b = Bytes(8), cipher(Bytes(8))
        head, rest = packet.input.whole_blocks(8)
        for block in head.blocks(8):
            a, b = cipher(b ^ block), cipher(a ^ b)
        return cipher(a ^ (rest + b"\x80").resize(8)) ^ b

    routines = checked(SLICED, Mac(mac), "cortex-m4", "constant-time", only=("mac",))
    assert "encrypt_pair" in routines
    assert "encrypt_block" not in routines


@pytest.mark.parametrize(
    ("mode", "target"),
    [
        ("ccm", "cortex-m0plus"),
        pytest.param("eax", "atmega328p", marks=wide),
        pytest.param("gcm", "c", marks=wide),
    ],
)
def test_small_code_seals_and_opens_in_one_routine(mode, target):
    assert "seal_or_open" in checked(adding(32, 4), mode, target, "small")


@pytest.mark.parametrize("options", [{"only": ("seal",)}, {"prefer": "speed"}])
def test_that_routine_is_made_only_where_it_pays(options):
    job = plan(adding(32, 4), "cortex-m3", "small", Options(mode="ccm", **options))[0]
    assert "seal_or_open" not in job.compile("p").source


@wide
@pytest.mark.parametrize("variant", ["fast", "small"])
def test_a_chosen_prefix_may_be_empty_short_or_long(variant):
    def mac(cipher, packet):
        n = packet.input.length
        prefix = choose(n > 2, choose(n < 9, Bytes.of(n, 1), b"\xff" + Bytes.of(n, 4)), b"")
        y = cipher(b"\x01\x02\x03" + (prefix + packet.input[:1]).resize(5))
        for block in (prefix + packet.input).blocks(8):
            y = cipher(y ^ block)
        return y

    assert "mac" in checked(adding(32, 2), Mac(mac, in_pieces=False), "rv32i", variant)


def through(cipher, y, text):
    for block in text.blocks(8):
        y = cipher(y ^ block)
    return y


@pytest.mark.parametrize(
    "target",
    ["cortex-m4", *(pytest.param(t, marks=wide) for t in ("cortex-m0plus", "rv32i", "avr", "c"))],
)
def test_both_halves_of_a_wide_number_count(target):
    def mac(cipher, packet):
        n = packet.input.length % 2**32 * (2**32 - 1)
        numbers = n < 2**33, n == 2**32 - 2, n - 2**34, n % 7, n % (2**33 + 1)
        digits = sum((Bytes.of(each, 8) for each in numbers), Bytes())
        return through(cipher, Bytes(8), digits + packet.input)

    assert "mac" in checked(adding(32, 2), Mac(mac, in_pieces=False), target, "small")


def test_a_loop_tests_a_number_that_no_size_t_holds():
    def mac(cipher, packet):
        y, has_bytes = Bytes(8), packet.input.length % 2**32 * 2**32
        for block in packet.input.blocks(8):
            y = cipher(choose(has_bytes, y ^ block, y))
        return y

    assert "mac" in checked(adding(32, 2), Mac(mac, in_pieces=False), "rv32i", "small")


def test_c_divides_a_length_by_more_than_its_size_t_holds():
    def mac(cipher, packet):
        n = packet.input.length
        start = cipher(Bytes.of(n // 2**32, 4) + Bytes.of(n % 2**33, 4))
        return through(cipher, start, packet.input)

    assert "mac" in checked(adding(32, 2), Mac(mac, in_pieces=False), "c", "small")
