"""Each way to multiply in a binary field is proved, and none is with a fault in it."""

import random
from functools import partial, reduce
from itertools import product

import pytest

from roundsmith import BinaryField, Bytes, Mac, Options, PrimeField
from roundsmith.gen.check.prove.algebra import Algebra
from roundsmith.gen.check.prove.bits.forms import ONE, random_tags
from roundsmith.gen.check.prove.quadratics import lifted, linear_result
from roundsmith.gen.check.prove.spaced_products import SpacedProducts
from roundsmith.gen.driver.jobs import plan
from roundsmith.gen.fields.binary_spaced import SpacedForm
from roundsmith.gen.symbolic import terms as t
from roundsmith.gen.symbolic.stops import Unmodelled
from support.planting import edited, unproved
from support.random_terms import BITS, random_terms

MODULUS = 1 << 32 | 0x8D
UNMATCHED = "a product in a binary field that was not shown to be the description's"
X, Y, H = (t.unknown(name, 0, 32, t.InputKind.SECRET) for name in "xyh")


def by_masks(a, b, modulus=MODULUS):
    total = 0
    for at in reversed(range(32)):
        overflow = t.subtract(0, t.field(total, 31, 1), 32)
        total = t.xor(t.add(total, total, 32), t.and_(overflow, modulus & t.mask(32)))
        total = t.xor(total, t.and_(t.spread(t.field(a, at, 1), 32), b))
    return total


def by_bytes(a, b, modulus=MODULUS):
    rows = (
        t.shift_left(t.carryless(t.field(a, i, 8), t.field(b, j, 8)), i + j)
        for i, j in product(range(0, 32, 8), repeat=2)
    )
    return t.carryless_remainder(reduce(t.xor, rows), modulus)


def by_integers(a, b, modulus=MODULUS, spacing=4, join=t.xor):
    masks = [sum(1 << at for at in range(first, 64, spacing)) for first in range(spacing)]
    total = 0
    for first, mask in enumerate(masks):
        pieces = ((t.and_(a, masks[at]), t.and_(b, masks[first - at])) for at in range(spacing))
        piece = reduce(join, (t.product(x, y, 64) for x, y in pieces))
        total = t.xor(total, t.and_(piece, mask))
    return t.carryless_remainder(total, modulus)


WAYS = [by_masks, by_bytes, by_integers, partial(by_integers, spacing=6, join=t.total)]
USES = {
    "horner": lambda times: times(t.xor(times(X, H), Y), H),
    "swapped": lambda times: times(H, times(H, X)),
    "squares": lambda times: times(times(X, X), times(X, X)),
    "sum": lambda times: t.add(times(X, H), times(Y, H), 32),
    "constant": lambda times: times(0x9E3779B9, times(times(X, H), 0x12345)),
    "padded": lambda times: times(t.join(16, t.field(Y, 0, 16), 0x8001), times(X, H)),
    "padded multiplier": lambda times: times(times(X, H), t.join(8, 1, t.field(Y, 0, 8), 0x80)),
}


def is_proved(use, way):
    algebra = Algebra(b"seed", lambda: None)
    wanted = use(lambda a, b: t.binary_product(a, b, MODULUS))
    algebra.describe([wanted])
    try:
        return algebra.mismatch([use(way)], [wanted], 32) is None
    except Unmodelled as stop:
        assert UNMATCHED in str(stop)
        return False


@pytest.mark.parametrize("use", USES)
@pytest.mark.parametrize("way", WAYS)
def test_a_right_product_is_proved(way, use):
    assert is_proved(USES[use], way)


@pytest.mark.parametrize("way", WAYS)
def test_a_wrong_product_is_not(way):
    def swapped_halves(a, b):
        return way(t.rotate_right(a, 16, 32), b)

    def one_more_term(a, b):
        return t.xor(way(a, b), t.and_(t.field(a, 3, 1), t.field(b, 9, 1)))

    def rarely_wrong(a, b):
        return t.xor(way(a, b), t.is_zero(t.xor(a, 0x9E3779B9)))

    for wrong in (partial(way, modulus=MODULUS ^ 2), swapped_halves, one_more_term, rarely_wrong):
        assert not is_proved(USES["horner"], wrong)


@pytest.mark.parametrize("narrow", [{"spacing": 3}, {"spacing": 4, "join": t.total}])
def test_a_gap_that_a_carry_can_cross_is_not_overlooked(narrow):
    way, full = partial(by_integers, **narrow), t.mask(32)
    assert way(full, full) != t.binary_product(full, full, MODULUS)
    assert not is_proved(USES["horner"], way)


def test_a_choice_by_a_mask_is_still_proved_beside_a_product():
    def choice(times):
        mask = t.spread(t.field(Y, 0, 1), 32)
        return times(t.xor(X, t.and_(mask, t.xor(X, times(X, H)))), H)

    assert is_proved(choice, by_masks)


def test_a_described_product_has_the_right_samples():
    algebra = Algebra(b"seed", lambda: None)
    result = USES["padded"](lambda a, b: t.binary_product(a, b, MODULUS))

    def sampled(term, sample):
        bits = algebra.blaster.bits(term, 32)
        return sum((bit >> sample & 1) << at for at, bit in enumerate(bits))

    for sample in range(8):
        values = {each: sampled(each, sample) for each in (X, Y, H)}
        assert t.substitute([USES["padded"](by_masks)], values) == [sampled(result, sample)]


@pytest.mark.parametrize("seed", range(4))
def test_a_linear_result_is_what_blasting_gives(seed):
    blaster, linear = Algebra(b"seed", lambda: None).blaster, 0
    for term in t.in_order(random_terms(random.Random(seed), 60)):
        operands = [lifted(blaster.bits(a, t.ones(a).bit_length())) for a in term.args]
        if operands and (bits := linear_result(term, operands)) is not None:
            linear += 1
            assert (*bits, *[0] * BITS)[:BITS] == lifted(blaster.bits(term, BITS))
    assert linear


@pytest.mark.parametrize("seed", range(20))
def test_a_bit_that_no_carry_is_said_to_reach_is_the_parity_of_its_column(seed):
    """Each bit of an operand is set in most samples, so that carries go as far as they can."""
    generator = random.Random(seed)
    tags = random_tags(b"")
    spaced, cut = SpacedProducts(tags), generator.randrange(10, 24)

    def operand(name):
        places = generator.sample(range(0, 12, generator.choice([2, 3])), 4)
        draw = partial(generator.getrandbits, ONE.bit_length())
        bits = tuple((draw() | draw() | 1) * (at in places) for at in range(12))
        return t.unknown(name, 0, 12, t.InputKind.SECRET), bits

    known = dict(map(operand, "abcde"))
    a, b, c, d, e = given = [*known]
    sums = t.total(t.field(t.total(t.product(a, b, 24), t.product(c, d, 22)), 0, cut), e)
    for term in t.in_order([sums], given):
        operands = [known.get(each, ()) for each in term.args]
        is_product = term.op is t.TermOp.PRODUCT
        known[term] = (
            spaced.product(term, *operands) if is_product else spaced.follow(term, operands)
        )
    for sample in range(16):
        numbers = {
            term: sum((bit >> sample & 1) << at for at, bit in enumerate(bits))
            for term, bits in known.items()
        }
        right = t.substitute([*known], {each: numbers[each] for each in given})
        for (term, bits), value in zip(known.items(), right, strict=True):
            unreached = sum(1 << at for at, bit in enumerate(bits) if bit <= ONE)
            assert numbers[term] == value & unreached


FIELD = BinaryField(1 << 64 | 0x1B)


def polynomial_mac(cipher, packet):
    key, total = cipher(Bytes(8)), Bytes(8)
    for block in packet.input.blocks(8):
        total = FIELD.multiply(total ^ block, key)
    return total


def changing_multipliers(cipher, packet):
    key, total = cipher(Bytes(8)), Bytes(8)
    for block in (packet.input + b"\x81").blocks(8):
        total = FIELD.multiply(total ^ block, key)
        total = FIELD.multiply(total, total) ^ FIELD.multiply(total, block)
    return FIELD.multiply(total ^ key, b"constant")


def both_kinds_of_field(cipher, packet):
    key, total = cipher(Bytes(8)), Bytes(8)
    for block in packet.input.blocks(8):
        total = PrimeField(2**61 - 1).multiply(FIELD.multiply(total ^ block, key), key)
    return total


def module_of(mac, target, variant="fast"):
    [job] = plan("speck-64-128", target, variant, Options(mode=Mac(mac), only=("mac",)))
    return job.compile()


QUICK = ("cortex-m4", "rv32i", "aarch64")
TARGETS = (*QUICK, "cortex-m0plus", "cortex-m3", "rv32e", "armv7-neon", "avr")


@pytest.mark.parametrize(
    "target", [*QUICK, *(pytest.param(t, marks=pytest.mark.exhaustive) for t in TARGETS[3:])]
)
def test_machine_code_may_multiply_by_anything(target):
    assert unproved(module_of(changing_multipliers, target), "mac") is None


@pytest.mark.exhaustive
@pytest.mark.parametrize("target", QUICK)
def test_a_mode_may_have_a_prime_field_too(target):
    assert unproved(module_of(both_kinds_of_field, target), "mac") is None


def test_a_wrong_reduction_constant_is_refuted():
    module = module_of(polynomial_mac, "rv32i")
    wrong = edited(module, "multiply_64_1b_big", lambda body: body.replace(", 27\n", ", 25\n", 1))
    assert unproved(wrong, "mac").refutation


def test_a_rare_carry_across_a_gap_is_undecided_with_its_reason(monkeypatch):
    monkeypatch.setattr(SpacedForm, "_fits", lambda self, pairs: len(pairs) <= 2)
    found = unproved(module_of(polynomial_mac, "cortex-m4"), "mac")
    assert UNMATCHED in found.reason and not found.refutation


@pytest.mark.exhaustive
@pytest.mark.parametrize("variant", ["fast", "small"])
@pytest.mark.parametrize("target", TARGETS)
def test_gcm_is_proved(target, variant):
    module = plan("aes-128-gcm", target, variant, Options())[0].compile()
    for function in ("seal", "open"):
        assert unproved(module, function, lambda cases: cases[::41]) is None
