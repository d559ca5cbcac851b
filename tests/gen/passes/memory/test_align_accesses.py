"""With `strict_alignment`, Arm code makes no misaligned access, and the emulator sees to that."""

import re
from dataclasses import replace

import pytest

import roundsmith
from roundsmith import BlockCipher, Options, StreamCipher, split
from roundsmith.gen.check.verify import verify_module
from support.building import DESCRIPTIONS, module
from support.matrix import Cell, cells, sampled
from support.toy import failure

STRICT = Options(strict_alignment=True)
ARM = ["cortex-m3", "cortex-m4", "armv7-neon", "aarch64"]
WIDE_WORDS = str(DESCRIPTIONS / "speck_128_128.py")
SAMPLE = [
    Cell("speck-64-128", "cortex-m3", "fast"),
    Cell("chacha20", "cortex-m3", "small"),
    Cell("hight", "cortex-m4", "small"),
    Cell("crax-s-10", "cortex-m4", "fault-hardened"),
    Cell("speck-64-128", "cortex-m3", "masked"),
    Cell("cham-64-128", "armv7-neon", "small"),
    Cell("hight", "aarch64", "small"),
]


@pytest.mark.parametrize("cell", sampled([c for c in cells() if c.target in ARM], SAMPLE))
def test_each_variant_passes_the_checks(cell):
    made = module(*cell, options=STRICT)
    assert made.strict_alignment
    assert verify_module(made, quick=True) > 0


def keys_of_two_widths():
    def encrypt(block, key):
        x, y = block
        for at in range(3):
            first, *others = split(x, 8)
            x = roundsmith.join([first + split(key[at % 2], 8)[at], *others]).rol(5) + y
            y = y.rol(3) ^ x ^ key[at % 2]
        return [x, y]

    return BlockCipher(encrypt, word_bits=32, block_words=2, key_words=2, forward_only=True)


def stream_of_five_bytes():
    """In its state, the 32-bit counter lies at an odd offset."""

    def keystream(key, nonce, counter):
        return [(byte + key[0]).rol(1) ^ nonce[0] for byte in (*split(counter, 8), nonce[11])]

    return StreamCipher(keystream, word_bits=8, block_words=5, key_words=1)


@pytest.mark.parametrize(
    ("cipher", "target", "variant"),
    [
        (keys_of_two_widths(), "armv7-neon", "fast"),
        (keys_of_two_widths(), "aarch64", "fast"),
        (stream_of_five_bytes(), "cortex-m4", "fast"),
        (WIDE_WORDS, "armv7-neon", "small"),
    ],
    ids=["two-widths-armv7", "two-widths-aarch64", "odd-state", "wide-words"],
)
def test_odd_shapes_pass_the_checks(cipher, target, variant):
    assert verify_module(module(cipher, target, variant, options=STRICT), quick=True) > 0


def test_a_group_of_words_fits_the_registers_that_are_left():
    options = replace(STRICT, reserve=tuple(f"r{number}" for number in range(4, 12)))
    made = module("simpira-128", "cortex-m3", "fast", options=options)
    assert verify_module(made, quick=True) > 0


@pytest.mark.parametrize("target", ARM)
def test_the_emulator_refuses_ordinary_code_that_claims_it(target):
    claiming = replace(module("speck-64-128", target), strict_alignment=True)
    assert "is misaligned" in failure(claiming, quick=True)


@pytest.mark.parametrize(
    ("target", "right", "planted"),
    [
        ("armv7-neon", r"vld1\.8", "vld1.16"),
        ("aarch64", r"ld1 (\{v\d+)\.16b", r"ld1 \1.4s"),
        # Its two halves are aligned, and only the whole is not.
        (
            "aarch64",
            r"p_encrypt\):\n",
            r"\g<0>sub sp, sp, #32; ldr q0, [sp]; ldur q0, [sp, #8]; add sp, sp, #32\n",
        ),
    ],
)
def test_the_emulator_refuses_a_misaligned_vector(target, right, planted):
    made = module("speck-64-128", target, options=STRICT)
    source, count = re.subn(right, planted, made.source)
    assert count
    faulty = replace(made, source=source)
    assert re.search(r"`(vld1\.16|ld1|ldur q0).* is misaligned", failure(faulty, quick=True))


@pytest.mark.parametrize("variant", ["small", "fault-hardened", "masked"])
def test_small_and_protected_code_tests_no_address(variant):
    tests = [
        "tst " in module("speck-64-128", "cortex-m3", each, options=STRICT).source
        for each in ("fast", variant)
    ]
    assert tests == [True, False]


def test_aligned_buffers_cost_little_more():
    def counter_mode(options):
        names = {"target": "cortex-m4", "variant": "fast", "options": options, "length": 256}
        rows = roundsmith.bench("speck-64-128", **names)
        return next(row.cycles for row in rows if row.function == "ctr")

    assert 1 < counter_mode(STRICT) / counter_mode(None) < 1.1


@pytest.mark.parametrize("target", ARM)
def test_the_header_says_which_kind_it_is(target):
    plain, strict = (module("speck-64-128", target, options=each) for each in (Options(), STRICT))
    assert "the code makes misaligned accesses" in plain.header
    assert "The code makes no misaligned access" in strict.header
    assert "--variant small --prefix p --strict-alignment" in strict.header.replace("\n *", "")


@pytest.mark.parametrize("target", ["cortex-m0plus", "rv32i", "avr", "c"])
def test_other_targets_accept_it_and_give_the_same_code(target):
    plain, strict = (module("crax-s-10", target, options=each) for each in (Options(), STRICT))
    assert strict.source.partition("*/")[2] == plain.source.partition("*/")[2]
    assert "#warning" not in plain.source
    assert verify_module(strict, quick=True) > 0
