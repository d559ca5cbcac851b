"""Masked code is proved for all random bytes, and never because most of them work."""

import random
import re
from functools import reduce

import pytest

from roundsmith import BlockCipher, Options
from roundsmith.gen.check.program import build_program
from roundsmith.gen.check.prove.budget import ProofBudget
from roundsmith.gen.check.prove.claims import claims_about
from roundsmith.gen.check.prove.masks.slots import SampleSlots
from roundsmith.gen.check.prove.masks.unmasking import Unmasker
from roundsmith.gen.check.prove.prover import Prover
from roundsmith.gen.check.prove.unmasking_algebra import StillMasked, UnmaskingAlgebra
from roundsmith.gen.symbolic import terms as t
from support import building, planting
from support.planting import edited, unproved, with_trigger

SLOW = pytest.mark.exhaustive


def secret(name, bits=32):
    return t.unknown(name, 0, bits, t.InputKind.SECRET)


def fresh(name, bits=32):
    return t.unknown(f"mask of {name}", 0, bits, t.InputKind.RANDOM)


def shared(name, bits=32):
    return fresh(name, bits), t.xor(fresh(name, bits), secret(name, bits))


def xor(*words):
    return reduce(t.xor, words)


def shared_xor(a, b):
    return tuple(map(t.xor, a, b))


def refreshed(a, mask):
    return shared_xor(a, (mask, mask))


def and_with_mask(a, b, mask):
    """Of Ishai, Sahai and Wagner."""
    crossed = xor(mask, t.and_(a[0], b[1]), t.and_(a[1], b[0]))
    return t.xor(t.and_(a[0], b[0]), mask), t.xor(t.and_(a[1], b[1]), crossed)


def and_without_mask(a, b, bits=32):
    return tuple(t.xor(t.and_(x, b[0]), t.or_(x, t.not_(b[1], bits))) for x in a)


def is_proved(found, wanted, bits=32):
    algebra = UnmaskingAlgebra(b"seed", lambda: None)
    algebra.describe([wanted])
    return algebra.mismatch([found], [wanted], bits) is None


def test_a_sum_of_whole_words_in_shares_is_the_sum():
    def shifted(a, by):
        return tuple(t.field(t.shift_left(each, by), 0, 32) for each in a)

    a, b = shared("a"), [t.rotate_right(each, 8, 32) for each in shared("b")]
    passes, carries = shared_xor(a, b), and_without_mask(a, b)
    for by in (1, 2, 4, 8, 16):
        carries = shared_xor(carries, and_without_mask(passes, shifted(carries, by)))
        passes = and_without_mask(passes, refreshed(shifted(passes, by), a[0]))
    found = xor(*shared_xor(shared_xor(a, b), shifted(carries, 1)))
    assert is_proved(found, t.add(secret("a"), t.rotate_right(secret("b"), 8, 32), 32))


def test_a_difference_that_fills_bytes_keeps_shares_apart():
    def filled(word):
        bits = t.and_(word, 0x01010101)
        return t.subtract(t.field(t.shift_left(bits, 8), 0, 32), bits, 32)

    assert is_proved(xor(*map(filled, shared("a"))), filled(secret("a")))


def test_a_circuit_in_shares_is_its_table():
    box = tuple(random.Random(0).sample(range(16), 16))
    index = shared("index", 4)
    monomials = [(0, 1)]
    for at in range(4):
        bit = [t.field(each, at, 1) for each in index]
        monomials += [
            and_with_mask(each, bit, fresh((at, number), 1)) if number else bit
            for number, each in enumerate(monomials)
        ]
    result = (0, 0)
    for number, monomial in enumerate(monomials):
        columns = xor(*(box[row] for row in range(16) if not row & ~number))
        result = shared_xor(result, [t.and_(t.spread(each, 4), columns) for each in monomial])
    assert is_proved(xor(*result), t.lookup(t.entries(box), secret("index", 4)), 4)


@pytest.mark.parametrize("spoils", ["by comparing", "by gates"])
def test_a_gadget_that_is_wrong_for_one_mask_in_billions_is_not_proved(spoils):
    a, b = shared("a"), shared("b")
    first, second = and_with_mask(a, b, fresh("gate"))
    wanted = t.and_(secret("a"), secret("b"))
    assert is_proved(t.xor(first, second), wanted)
    turned = (t.rotate_right(a[0], by, 32) for by in range(32))
    rare = t.is_zero(a[0]) if spoils == "by comparing" else reduce(t.and_, turned)
    with pytest.raises(StillMasked):
        is_proved(xor(first, t.xor(second, rare)), wanted)


def random_pairs(generator, bits):
    """Values in shares, from gadgets of which some are wrong."""
    pairs = [shared("a", bits), shared("b", bits), (0, secret("c", bits))]
    for _ in range(8):
        a, b = generator.choices(pairs, k=2)
        constant, by = generator.getrandbits(bits), generator.randrange(bits)
        pair = generator.choice(
            [
                shared_xor(a, b),
                and_without_mask(a, b, bits),
                and_with_mask(a, b, generator.choice(pairs)[0]),
                and_with_mask(a, (constant, 0), b[0]),
                and_without_mask(a, (b[0], t.xor(b[0], constant)), bits),
                (t.or_(a[0], constant), t.and_(a[1], t.not_(constant, bits))),
                [t.rotate_right(each, by, bits) for each in a],
                [t.spread(t.field(each, by, 1), bits) for each in a],
                [t.field(t.shift_left(each, by), 0, bits) for each in a],
                [t.subtract(t.shift_left(t.and_(x, by), 1), t.and_(x, by), bits) for x in a],
                [t.field(t.join(bits, *both), by, bits) for both in zip(a, b, strict=True)],
            ]
        )
        if not generator.randrange(8):
            stray = generator.choice([t.and_, t.or_])(a[1], t.rotate_right(b[0], by, bits))
            pair = pair[0], t.xor(pair[1], t.and_(stray, constant))
        pairs.append(pair)
    return pairs


@pytest.mark.parametrize("has_samples", [True, False])
def test_an_unmasked_term_equals_the_masked_one(has_samples, monkeypatch):
    """With one sample in place of 32, many words look like pairs and are not."""
    if not has_samples:
        drawn = SampleSlots.drawn

        def scarce(slots, seed, bits):
            return drawn(slots, seed, bits) & (1 if slots.size == 32 else -1)

        monkeypatch.setattr(SampleSlots, "drawn", scarce)
    generator, outcomes = random.Random(has_samples), []
    for _ in range(100):
        unmasker = Unmasker(b"seed", lambda: None)
        joined = [xor(*pair) for pair in random_pairs(generator, 3)]
        found = {each: unmasker.plain(each) for each in joined}
        outcomes += (plain is not None for plain in found.values())
        found = {each: plain for each, plain in found.items() if plain is not None}
        left = t.unknowns_in(found.values())
        assert all(each.attr.secrecy is t.InputKind.SECRET for each in left)
        for _ in range(8):
            values = {each: generator.getrandbits(3) for each in t.unknowns_in(joined)}
            assert t.substitute([*found], values) == t.substitute([*found.values()], values)
    assert len(outcomes) / 2 < sum(outcomes) < len(outcomes)


def two_rounds(block, key):
    (x, y), (k,) = block, key
    for number in range(2):
        x = (x.ror(3) + y) ^ k
        y ^= x & x.ror(1)
        k = k.ror(1) + (number + 1)
    return [x, y]


SMALL = BlockCipher(two_rounds, word_bits=8, block_words=2, key_words=1)


def small_module(variant="masked", target="cortex-m3"):
    return building.module(SMALL, target, variant)


def assert_ends_are_proved(module):
    """The first and the last case of each function, which come after different setters."""
    program = build_program(module, module.platform())
    prover = Prover(program, ProofBudget())
    for claim in claims_about(program):
        assert prover.prove([claim.cases[0], claim.cases[-1]]) is None


@pytest.mark.parametrize(
    ("variant", "target"),
    [pytest.param("masked", "cortex-m3", marks=SLOW), ("masked-hardened", "cortex-m4")],
)
def test_each_function_of_a_masked_file_is_proved(variant, target):
    assert_ends_are_proved(small_module(variant, target))


@SLOW
@pytest.mark.parametrize("cipher", ["speck-64-128", "simon-64-128", "hight", "chacha20"])
def test_the_masked_ciphers_are_proved(cipher):
    assert_ends_are_proved(building.module(cipher, "cortex-m4", "masked-hardened"))


def test_a_wrong_gadget_is_refuted():
    wrong = edited(small_module(), "encrypt_slices", lambda body: body.replace("bic ", "orn ", 1))
    assert unproved(wrong, "encrypt").refutation


def test_code_that_is_wrong_for_one_value_of_a_share_is_not_proved():
    trigger = planting.THUMB
    wrong = with_trigger(small_module(), "encrypt_slices", trigger, trigger.flip)
    assert "for all random bytes" in unproved(wrong, "encrypt").reason


@pytest.mark.parametrize("variant", ["fault-2way", "fault-4way"])
def test_only_shuffles_of_equal_copies_are_proved(variant):
    module = building.module("hight", "cortex-m4", variant, options=Options(only=("encrypt",)))
    found = unproved(module, "encrypt")
    assert found is None if variant == "fault-2way" else "shuffles unlike lanes" in found.reason


def test_results_outlive_the_words_behind_them(monkeypatch):
    monkeypatch.setattr("roundsmith.gen.check.prove.unmasking_algebra._MOST_WORDS", 0)
    algebra, a, b = UnmaskingAlgebra(b"seed", lambda: None), shared("a"), shared("b")
    found, wanted = xor(*and_without_mask(a, b)), t.and_(secret("a"), secret("b"))
    algebra.describe([wanted])
    for _ in range(2):
        assert algebra.mismatch([found], [wanted], 32) is None
        assert algebra.mismatch([found], [secret("a")], 32)


def test_a_fault_in_either_setter_alone_is_refuted():
    for routine, is_plain in (("mask_key", True), ("mask_share", False)):
        wrong = edited(small_module(), routine, lambda body: re.sub(r"\beor", "orr", body))
        found = unproved(wrong, "encrypt", lambda cases: [cases[0], cases[-1]])
        assert found.refutation
        assert found.case.endswith("after set_encrypt_key") == is_plain
