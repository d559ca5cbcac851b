"""Products and rotations by a secret: right on every target, and in fixed-time instructions."""

import random
import re
from functools import cache

import pytest

import roundsmith
from roundsmith import BlockCipher, Options, constant, rounds
from roundsmith.gen.check.measure import measure_module
from roundsmith.gen.check.verify import verify_module
from roundsmith.gen.driver.jobs import plan
from roundsmith.gen.driver.subjects import find_subject
from roundsmith.gen.ir.builder import Builder
from roundsmith.gen.ir.by_masks import MaskMaker, signed_digits
from roundsmith.gen.ir.interpreter import Interpreter
from roundsmith.gen.ir.nodes import Op, Type, nodes
from roundsmith.gen.passes.arithmetic.products import lower_products
from roundsmith.gen.simulation.emulator import Instruction
from roundsmith.gen.target.features import Features, Products
from support.building import DESCRIPTIONS
from support.platforms import PLATFORMS
from support.random_descriptions import edge_value
from support.random_trials import edge_answers

WIDTHS = (8, 16, 32, 64)
TARGETS = (
    *("cortex-m3", "cortex-m4", "rv32i", "armv7-neon", "aarch64", "avr", "attiny167", "c"),
    "cortex-m0plus",
)
BLOCKS = ("encrypt", "decrypt")
# What a secret operand could make quicker or slower on some core that runs the target's code.
LONG_PRODUCTS = r"\b[us]m(ull|lal)\b"
UNSAFE = {
    "cortex-m3": LONG_PRODUCTS,
    "armv7-neon": LONG_PRODUCTS,
    "aarch64": r"\b(mul|madd|umulh) x",
    "rv32i": r"\b(mul\w*|s[lr][la]) ",
    "attiny167": r"\bmul ",
    "c": r"v\d+ \* |(<<|>>) \(*(v\d|uint)",
}


@cache
def mixer(bits):
    """Has each operation on data, on a round key, and within the key schedule."""
    other = 8 if bits > 8 else 64

    def encrypt(block, key):
        (x, y), (k, m) = block, key
        for i in rounds(3):
            k, m = m, (k * m).ror(m) + 1
            x = (x ^ y * y.rol(1)).rol(y) + k * y
            y = (y * (0x9E3779B97F4A7C15 % 2**bits)).ror(x.resize(other)).rol(k) * 5
            x ^= (y << (k & 7)) + (constant(i + 100, bits) >> (y & bits - 1))
        return [x, y]

    return BlockCipher(encrypt, word_bits=bits, block_words=2, key_words=2)


def verified(cipher, target, variant="fast", only=BLOCKS, **options):
    module = plan(cipher, target, variant, Options(only=only, **options))[0].compile("p")
    modes = {"ecb" if name in BLOCKS else name for name in only}
    answers = [each for each in edge_answers(module.cipher, 0) if each.mode in modes]
    assert verify_module(module, quick=True, answers=answers) > 0
    return module


@pytest.mark.parametrize("bits", WIDTHS)
@pytest.mark.parametrize("target", TARGETS)
def test_each_width_is_right_and_uses_only_instructions_of_fixed_time(target, bits):
    is_slow = target == "attiny167" or (target, bits) == ("avr", 64)
    is_small = is_slow or (WIDTHS.index(bits) + TARGETS.index(target)) % 2
    only = ("decrypt",) if is_slow else BLOCKS
    source = verified(mixer(bits), target, "small" if is_small else "fast", only).source
    assert not re.search(UNSAFE.get(target, "(?!)"), source)


@pytest.mark.parametrize(
    ("bits", "target", "variant", "only", "options"),
    [
        (64, "cortex-m4", "fault-hardened", BLOCKS, {}),
        (32, "rv32i", "fault-hardened", BLOCKS, {}),
        (16, "rv32i", "bitsliced", ("decrypt",), {}),
        (8, "cortex-m3", "masked", ("encrypt",), {}),
        (32, "aarch64", "fast", ("ctr",), {}),
        (16, "armv7-neon", "fast", ("ctr",), {"lanes": 8}),
        (16, "avr", "fast", ("encrypt",), {"keys": "on-the-fly"}),
    ],
)
def test_each_engine_and_protection_takes_them(bits, target, variant, only, options):
    verified(mixer(bits), target, variant, only, **options)


@pytest.mark.parametrize("target", ["cortex-m4", "rv32i"])
def test_no_skip_escapes_from_hardened_code(target):
    how = {"variant": "fault-hardened", "models": ["skip"], "skip_keys": 1}
    cipher = DESCRIPTIONS / ("long_products.py" if target == "cortex-m4" else "roundabout.py")
    report = roundsmith.faults(cipher, target=target, functions=["encrypt"], **how)
    assert report.total.faults > 100
    assert report.total.escaped == 0


@pytest.mark.parametrize(
    ("target", "expected"),
    [("cortex-m4", {"umaal", "umlal"}), ("aarch64", {"umaddl"}), ("cortex-m3", set())],
)
def test_a_long_product_takes_in_its_sum_where_that_has_a_fixed_time(target, expected):
    source = verified(DESCRIPTIONS / "summed_products.py", target, only=("encrypt",)).source
    assert set(re.findall(r"\bum(?:aal|lal|addl)\b", source)) == expected


@pytest.mark.parametrize("mnemonic", ["umull", "umlal", "umaal"])
def test_only_the_cortex_m4_may_run_a_long_product(mnemonic):
    instruction = Instruction(0, 4, mnemonic, "r0, r1, r2, r3")
    cores = ("cortex-m3", "cortex-m4", "armv7-neon")
    assert [name for name in cores if not PLATFORMS[name].objection(instruction)] == ["cortex-m4"]


@pytest.mark.parametrize("name", ["rc5", "rc6"])
def test_the_papers_vectors_hold_both_ways(name):
    cipher = find_subject(DESCRIPTIONS / f"{name}.py").traced
    for vector in cipher.vectors:
        key, plain, secret = map(bytes.fromhex, (vector.key, vector.input, vector.output))
        assert cipher.interpret(cipher.forward, key, plain) == secret
        assert cipher.interpret(cipher.backward, key, secret) == plain


@pytest.mark.parametrize(("name", "most"), [("rc5", 150), ("rc6", 415)])
def test_cycles_for_a_block_on_the_cortex_m4(name, most):
    module = verified(DESCRIPTIONS / f"{name}.py", "cortex-m4", only=("encrypt",))
    assert measure_module(module)["encrypt"].cycles <= most


@pytest.mark.parametrize(
    ("target", "factor", "multiplies"),
    [
        ("cortex-m4", 9, False),
        ("cortex-m4", 0x9E3779B9, True),
        ("avr", 0x101, False),
        ("avr", 0x9E3779B9, True),
        ("aarch64", 0x9E3779B9, True),
    ],
)
def test_a_constant_factor_takes_the_cheaper_way(target, factor, multiplies):
    def encrypt(block, key):
        return [block[0] * factor ^ key[0]]

    cipher = BlockCipher(encrypt, word_bits=32, block_words=1, key_words=1)
    source = verified(cipher, target, only=("encrypt", "ctr")).source
    assert bool(re.search(r"\n +mul ", source)) == multiplies
    assert target != "aarch64" or re.search(r"shl v\d+\.4s", source)  # it still runs in lanes


@pytest.mark.parametrize("bits", WIDTHS[:3])
@pytest.mark.parametrize("products", [(0, 0), (0, 8), (16, 0), (32, 0), (32, 32)], ids=str)
def test_a_whole_product_comes_from_any_multiplier(products, bits):
    builder, features = Builder(), Features(products=Products(*products))
    operands = builder.param(Type(bits)), builder.param(Type(bits))
    function = builder.finish([builder.make(Op.WIDE_MUL, Type(2 * bits), operands)])
    lowered = lower_products(function, MaskMaker(Builder(), features.register), features, False)
    widest = dict(zip((Op.MUL, Op.WIDE_MUL), products, strict=True))
    assert all(n.args[0].type.bits <= widest[n.op] for n in nodes(lowered.body) if n.op in widest)
    generator = random.Random(bits)
    for _ in range(20):
        a, b = edge_value(generator, bits), generator.getrandbits(bits)
        assert Interpreter().call(lowered, [a, b]) == [a * b]


def test_signed_digits_give_each_byte_in_at_most_four_terms():
    for factor in range(256):
        terms = [(1 if op is Op.ADD else -1) << place for place, op in signed_digits(factor, 8)]
        assert sum(terms) % 256 == factor
        assert len(terms) <= 4


@pytest.mark.parametrize("bits", [4, 24, 32, 48])
def test_each_operation_means_what_it_does_on_integers(bits):
    def encrypt(block, key):
        (x, y, *_), short = block, block[1] & 3
        return [x.ror(y), x.rol(key[0]), x * y, x * 7, x << short, x >> short]

    cipher = BlockCipher(encrypt, word_bits=bits, block_words=6, key_words=2, forward_only=True)
    traced, generator = find_subject(cipher).traced, random.Random(bits)
    for _ in range(8):
        x, y, k = (generator.getrandbits(bits) for _ in range(3))
        twice = x << bits | x
        words = [twice >> y % bits, twice >> -k % bits, x * y, x * 7, x << y % 4, x >> y % 4]
        expected = sum(word % 2**bits << at * bits for at, word in enumerate(words))
        key, block = (
            k.to_bytes(bits // 4, "little"),
            (y << bits | x).to_bytes(6 * bits // 8, "little"),
        )
        assert int.from_bytes(traced.interpret(traced.forward, key, block), "little") == expected
