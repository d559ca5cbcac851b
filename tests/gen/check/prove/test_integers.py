"""Integer products and remainders are proved as polynomials, and faults in them never are."""

import random
import re

import pytest

from roundsmith import Options
from roundsmith.gen.check.prove.algebra import Algebra
from roundsmith.gen.check.prove.bits.forms import ONE
from roundsmith.gen.check.prove.integers import matching, reading, sampling
from roundsmith.gen.check.prove.integers.bounds import is_within
from roundsmith.gen.symbolic import terms as t
from roundsmith.gen.symbolic.stops import Stop
from support import building
from support.planting import edited, unproved

SLOW = pytest.mark.exhaustive
POLYNOMIAL_MODE = f"{building.DESCRIPTIONS.with_name('modes') / 'block_modes.py'}:ofb"
TARGETS = ["cortex-m4", "cortex-m0plus", "rv32i", "avr", "aarch64", "armv7-neon"]


def number(name, bits):
    return t.unknown(name, 0, bits, t.InputKind.SECRET)


def is_proved(found, wanted, bits, described=()):
    algebra = Algebra(b"seed", lambda: None)
    algebra.describe([*described, *wanted])
    try:
        return algebra.mismatch(found, wanted, bits) is None
    except Stop:
        return False


def horner_in_limbs(blocks, point, deficit, fault=None):
    """Modulo 2^52 - deficit, in two limbs of 26 bits that are reduced only at the end."""

    def summed(*numbers):
        total = 0
        for each in numbers:
            total = t.add(total, each, 64)
        return total

    def times(a, b):
        return t.product(a, b, 64)

    def carried(low, high, carry=0):
        low = summed(low, carry)
        high = summed(high, t.field(low, 26, 38))
        return t.field(low, 0, 26), t.field(high, 0, 26), t.field(high, 26, 38)

    (r0, r1), h0, h1 = t.split(point, 26, 2), 0, 0
    for block in blocks:
        h0, h1 = map(summed, (h0, h1), t.split(block, 26, 2))
        lower = summed(times(h0, r0), times(h1, times(r1, deficit)))
        h0, h1, excess = carried(lower, summed(times(h0, r1), times(h1, r0)))
        h0 = summed(h0, times(excess, deficit))
        h0, h1 = t.field(h0, 0, 26), summed(h1, t.field(h0, 26, 38))
        if fault == "a lost carry":
            h1 = t.field(h1, 0, 26)
    bias = deficit - 1 if fault == "p is not reduced" else deficit + (fault == "p - 1 is reduced")
    is_over = 0 if fault == "no reduction" else carried(h0, h1, bias)[2]
    h0 = summed(h0, times(is_over, deficit))
    h1 = summed(h1, t.field(h0, 26, 38))
    return [t.field(h0, 0, 26), t.field(h1, 0, 27 if fault == "a wide mask" else 26)]


def is_horner_proved(deficit, fault=None):
    blocks, point, wanted = [number(f"block {n}", 48) for n in range(3)], number("point", 48), 0
    for block in blocks:
        total = t.remainder(wanted, 1, block, 2**52 - deficit)
        wanted = t.remainder(total, point, 0, 2**52 - deficit)
    return is_proved(horner_in_limbs(blocks, point, deficit, fault), t.split(wanted, 26, 2), 32)


@pytest.mark.parametrize("deficit", [1, 6, 17])
def test_lazy_limbs_are_proved_whatever_the_factors_of_the_modulus(deficit):
    assert is_horner_proved(deficit)


@pytest.mark.parametrize(
    "fault", ["a lost carry", "p is not reduced", "p - 1 is reduced", "no reduction", "a wide mask"]
)
def test_a_rare_fault_in_the_limbs_is_not_proved(fault):
    assert not is_horner_proved(17, fault)


def by_halves(a, b, middle_bits=16):
    """The product of two words of 32 bits, modulo 2^32."""
    (a0, a1), (b0, b1) = t.split(a, 16, 2), t.split(b, 16, 2)
    low, high = t.split(t.product(a0, b0, 32), 16, 2)
    high = t.add(t.add(high, t.product(a0, b1, 16), 16), t.product(a1, b0, middle_bits), 16)
    return t.join(16, low, high)


def by_masks(a, b, bits=32):
    total = 0
    for at in reversed(range(bits)):
        mask = t.subtract(0, t.field(b, at, 1), bits)
        total = t.add(t.field(t.shift_left(total, 1), 0, bits), t.and_(a, mask), bits)
    return total


@pytest.mark.parametrize("multiply", [by_halves, by_masks])
def test_products_are_proved_from_their_parts(multiply):
    a, b = number("a", 32), number("b", 32)
    first = t.product(a, t.add(a, b, 32), 32)
    wanted = t.product(t.rotate_right(first, 5, 32), first, 32)
    found = multiply(t.add(a, b, 32), a)
    assert is_proved([multiply(t.rotate_right(found, 5, 32), found)], [wanted], 32)


def test_a_whole_product_is_proved_from_parts_that_drop_their_last_carry():
    def whole(a, b, bits):
        if bits == 4:
            return t.product(a, b, 8)
        half = bits // 2
        (a0, a1), (b0, b1) = t.split(a, half, 2), t.split(b, half, 2)
        total = t.join(bits, whole(a0, b0, half), whole(a1, b1, half))
        for middle in (whole(a0, b1, half), whole(a1, b0, half)):
            total = t.add(total, t.shift_left(middle, half), 2 * bits)
        return total

    a, b = number("a", 16), number("b", 16)
    assert is_proved([whole(a, b, 16)], [t.product(a, b, 32)], 32)


def test_a_wrong_product_ends_with_a_reason():
    a, b = number("a", 32), number("b", 32)
    algebra = Algebra(b"seed", lambda: None)
    algebra.describe([wanted := t.product(a, b, 32)])
    with pytest.raises(reading.UnmatchedProduct, match="a product or a remainder"):
        algebra.mismatch([by_halves(a, b, middle_bits=15)], [wanted], 32)


def test_a_product_that_is_wrong_for_one_operand_is_not_proved():
    a, b = number("a", 32), number("b", 32)
    is_greatest = t.field(t.total(a, 1), 32, 1)
    assert not is_proved([t.add(by_halves(a, b), is_greatest, 32)], [t.product(a, b, 32)], 32)


@pytest.mark.parametrize("factor", [5, 0x9E3779B9])
def test_a_product_with_an_odd_constant_is_undone_by_its_inverse(factor):
    x = number("x", 32)
    made, inverse = t.product(x, factor, 32), pow(factor, -1, 2**32)
    assert is_proved([by_halves(made, inverse)], [x], 32, [made])
    assert not is_proved([by_halves(made, inverse ^ 1 << 31)], [x], 32, [made])


def random_arithmetic(generator, known):
    """Further terms on `known`, which gives the value of each term for all inputs."""
    for _ in range(12):
        a, b = (generator.choice([*known][-6:] + [*known][:2]) for _ in range(2))
        low, bits = generator.randrange(4), generator.randrange(1, 7)
        x, y, ones = t.field(a, 0, bits), t.field(b, 0, bits), t.mask(bits)
        term = generator.choice(
            [
                t.total(a, b, t.field(a, low, 1)),
                t.subtract(x, y, bits),
                t.is_less(t.add(x, y, bits), y, bits),
                t.product(a, generator.choice([b, 6, 7]), bits + 2),
                t.and_(a, t.spread(t.xor(t.field(b, low, 1), low & 1), bits + 2)),
                t.xor(t.field(a, low, bits), t.shift_left(b, low)),
                t.or_(t.rotate_right(x, low, bits), generator.randrange(ones + 1)),
                t.join(bits, x, t.not_(y, bits)),
            ]
        )
        if isinstance(term, t.WordTerm):
            known[term] = None
    return list(known)


@pytest.mark.parametrize("seed", range(8))
def test_what_is_read_is_exact_and_so_is_each_match_that_samples_do_not_vet(seed, monkeypatch):
    """Every run is tried at every place, so only the algebra stands against a false match."""
    for name in ("bit_key", "lanes_of_forms", "lanes_of_run"):
        monkeypatch.setattr(matching, name, lambda *_: 1)
    monkeypatch.setattr(matching, "_MOST_TRIED", 8)
    monkeypatch.setattr(reading, "_MOST_ROWS_AS_GATES", 1000)
    a, b = number("a", 3), number("b", 3)
    algebra = Algebra(b"seed", lambda: None)
    algebra.describe([wanted := t.product(a, b, 4)])
    reader = algebra.blaster._integers
    reader.words.places[1] = [each for same in reader.words.places.values() for each in same]
    terms = random_arithmetic(random.Random(seed), dict.fromkeys([a, b, t.product(a, b, 6)]))
    algebra.blaster.blast(terms)
    read = {term: w for term, w in reader._wirings.items() if w.is_plain}
    assert read
    first, second = (sampling.values_of(algebra.blaster.bits(each, 3)) for each in (a, b))
    at_sample = {pair: at for at, pair in enumerate(zip(first, second, strict=True))}
    for (x, y), at in at_sample.items():
        values = t.substitute(list(read), {a: x, b: y, wanted: x * y & 15})
        assert [value_of(wiring, at) for wiring in read.values()] == values
        for wiring, value in zip(read.values(), values, strict=True):
            assert wiring.bounds()[0] <= value <= wiring.bounds()[1]
            if at % 16 == 0:
                assert not is_within([(1, wiring)], 0, value - 1)
                assert not is_within([(1, wiring)], value + 1, wiring.ones)


def value_of(wiring, sample):
    def whole(quantity):
        if quantity.factors:
            return value_of(quantity.factors[0], sample) * value_of(quantity.factors[1], sample)
        spelled = sum(
            (form & ONE) >> sample & 1 and 1 << n for n, form in enumerate(quantity.forms)
        )
        return spelled + sum(factor * value_of(part, sample) for factor, part in quantity.parts)

    runs = wiring.runs()
    return wiring.constant + sum(f * (whole(q) >> low & t.mask(n)) for f, q, low, n in runs)


def poly1305(target, **options):
    return building.module("chacha20-poly1305", target, options=Options(only=("seal",), **options))


def some_blocks(cases):
    return [next(each for each in cases if each.text.startswith(f"{n} bytes")) for n in (17, 0)]


def test_poly1305_is_proved():
    assert unproved(poly1305("cortex-m4"), "seal", some_blocks) is None


@SLOW
def test_a_lost_carry_in_the_last_reduction_of_poly1305_is_not_proved():
    module = poly1305("cortex-m4")
    lossy = edited(
        module, "seal", lambda body: re.sub(r"adc(s? \w+, \w+,)", r"add\1", body, count=1)
    )
    finding = unproved(lossy, "seal", some_blocks)
    assert "a product or a remainder" in finding.reason


@SLOW
@pytest.mark.parametrize("is_short", [False, True])
@pytest.mark.parametrize("target", TARGETS)
def test_each_form_of_a_prime_field_is_proved(target, is_short):
    assert unproved(poly1305(target, short_products=is_short), "seal", some_blocks) is None
    options = Options(mode=POLYNOMIAL_MODE, short_products=is_short)
    assert unproved(building.module("speck-64-128", target, options=options), "open") is None


@SLOW
@pytest.mark.parametrize("name", ["rc6", "summed_products"])
@pytest.mark.parametrize("target", TARGETS)
def test_a_cipher_with_products_is_proved(target, name):
    module = building.module(str(building.DESCRIPTIONS / f"{name}.py"), target)
    assert unproved(module, "encrypt") is None
    assert name != "rc6" or unproved(module, "decrypt") is None
