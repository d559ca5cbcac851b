"""Masked code is proved for all random bytes, and never because most of them work."""

import random
import re
from functools import reduce
from itertools import product

import pytest

import roundsmith
from roundsmith import BlockCipher, Options, Table
from roundsmith.gen.check.program import build_program
from roundsmith.gen.check.prove.budget import ProofBudget
from roundsmith.gen.check.prove.claims import claims_about
from roundsmith.gen.check.prove.masks.crossed_gates import crossed_gates
from roundsmith.gen.check.prove.masks.slots import SampleSlots
from roundsmith.gen.check.prove.masks.unmasking import Unmasker
from roundsmith.gen.check.prove.prover import Prover
from roundsmith.gen.check.prove.unmasking_algebra import StillMasked, UnmaskingAlgebra
from roundsmith.gen.symbolic import terms as t
from support import building, planting
from support.planting import edited, unproved, with_trigger
from support.proving import unproved_among, verdicts_of, write_files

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


def crossed(generator, a, b):
    """A gate of any kind on each share of a and each of b. Sometimes one has a wrong operand."""
    operands = list(product(a, b))
    if not generator.randrange(4):
        operands[generator.randrange(4)] = generator.choices([*a, *b], k=2)
    gates = [
        generator.choice([t.and_, t.or_])(*(generator.choice([x, t.not_(x, 32)]) for x in pair))
        for pair in generator.sample(operands, 4)
    ]
    return generator.choice([xor(*gates), xor(xor(*gates[:2]), xor(*gates[2:]))])


def test_four_crossed_gates_of_any_kind_are_unmasked_to_an_equal_term():
    generator, outcomes = random.Random(0), []
    for _ in range(300):
        a, b = shared("a", generator.choice([8, 32])), shared("b")
        if not generator.randrange(4):  # some bits of its masks do not cancel
            b = t.xor(b[0], t.and_(fresh("c"), generator.getrandbits(32))), b[1]
        gadget, unmasker = crossed(generator, a, b), Unmasker(b"seed", lambda: None)
        kept = generator.choice([t.mask(32), 1 << generator.randrange(32)])
        for masks in product((0, a[0]), (0, b[0])):
            if (plain := unmasker.plain(masked := t.and_(xor(gadget, *masks), kept))) is not None:
                outcomes.append(crossed_gates(gadget) is not None)
                values = {
                    each: generator.getrandbits(32) & each.ones for each in t.unknowns_in([masked])
                }
                assert len(set(t.substitute([masked, plain], values))) == 1
                assert not any("mask" in each.attr.name for each in t.unknowns_in([plain]))
    assert sum(outcomes) > 100


def test_an_idle_lane_that_holds_random_bytes_spoils_only_itself():
    def half_filled(name):
        return t.join(16, t.field(shared(name)[1], 0, 16), fresh(f"idle {name}", 16)), fresh(name)

    found = xor(*and_without_mask(half_filled("a"), half_filled("b")))
    wanted = t.and_(secret("a"), secret("b"))
    assert is_proved(t.field(found, 0, 16), t.field(wanted, 0, 16))
    with pytest.raises(StillMasked):
        is_proved(t.field(found, 0, 17), t.field(wanted, 0, 17))


def two_rounds(block, key):
    (x, y), (k,) = block, key
    for number in range(2):
        x = (x.ror(3) + y) ^ k
        y ^= x & x.ror(1)
        k = k.ror(1) + (number + 1)
    return [x, y]


def looked_up(block, key):
    x, y = block
    for _ in range(2):
        x, y = y ^ BOX[(x ^ key[0]) & 15], x.ror(3)
    return [x, y]


BOX = Table(random.Random(0).sample(range(16), 16))
SMALL = BlockCipher(two_rounds, word_bits=8, block_words=2, key_words=1)
WIDE = BlockCipher(two_rounds, word_bits=32, block_words=2, key_words=1)
NIBBLES = BlockCipher(looked_up, word_bits=8, block_words=2, key_words=1)
PRESENT = str(building.DESCRIPTIONS / "present_80.py")


def small_module(variant="masked-hardened", target="cortex-m4"):
    """It has both engines."""
    return building.module(SMALL, target, variant)


def assert_ends_are_proved(module):
    """The first and the last case of each function, which come after different setters."""
    program = build_program(module, module.platform())
    prover = Prover(program, ProofBudget())
    for claim in claims_about(program):
        assert prover.prove([claim.cases[0], claim.cases[-1]]) is None


def test_each_function_of_a_masked_file_is_proved():
    assert_ends_are_proved(small_module())


def test_a_masked_table_is_proved():
    options = Options(only=("encrypt", "decrypt"))
    assert_ends_are_proved(building.module(NIBBLES, "cortex-m3", "masked", options=options))


def test_a_masked_mode_is_proved_on_right_and_wrong_tags_and_refused_keys():
    module = building.module(WIDE, "cortex-m3", "masked", options=Options(mode="eax", lanes=1))
    assert unproved_among(module, 2) == {}
    wanted = ("of wrong tag", "after refresh_key", "a wiped key", "a key for")

    def some(cases):
        return [next(each for each in cases if words in each.text) for words in wanted]

    assert unproved(module, "open", some) is None


@SLOW
@pytest.mark.parametrize(
    ("variant", "target"), [("masked", "cortex-m3"), ("masked-hardened", "cortex-m4")]
)
@pytest.mark.parametrize(
    ("cipher", "mode"),
    [
        *product(("speck-64-128", "simon-64-128", "hight", "cham-64-128", "lea-128"), [None]),
        *product(("chacha20", "aes-128", "ascon-aead128", PRESENT), [None]),
        *product(["speck-64-128"], ("cbc", "cmac", "eax")),
        ("aes-128", "ccm"),
    ],
)
def test_some_cases_of_each_masked_function_are_proved(cipher, mode, variant, target):
    module = building.module(cipher, target, variant, options=Options(mode=mode))
    assert unproved_among(module, 3) == {}


@SLOW
@pytest.mark.parametrize("cipher", ["speck-64-128", "aes-128", "ascon-aead128"])
def test_a_whole_masked_file_is_proved_from_its_source(cipher, tmp_path):
    source = write_files(tmp_path, cipher, "cortex-m4", "masked-hardened", only=None)
    assert set(verdicts_of(roundsmith.prove(source=source)).values()) == {"proved"}


@pytest.mark.parametrize("function", ["encrypt_blocks", "ctr"])
def test_the_lengths_lie_on_both_sides_of_any_threshold_between_the_engines(function):
    module = small_module()
    cases = planting.cases_of(build_program(module, module.platform()), function)
    lengths, block = {int(each.text.split()[0]) for each in cases}, module.cipher.block_bytes
    assert module.batch_blocks == 32
    for count in (*range(34), 63, 64):
        assert {count * block, count * block + (1 if function == "ctr" else block)} <= lengths


ENGINES = [("encrypt_words", "encrypt"), ("encrypt_slices", "encrypt_blocks")]


@pytest.mark.parametrize(("routine", "function"), ENGINES)
def test_a_wrong_gadget_is_refuted(routine, function):
    wrong = edited(small_module(), routine, lambda body: re.sub(r"\born\b", "bic", body))
    assert unproved(wrong, function).refutation


@pytest.mark.parametrize(("routine", "function"), ENGINES)
def test_code_that_is_wrong_for_one_value_of_a_share_is_not_proved(routine, function):
    trigger = planting.THUMB
    wrong = with_trigger(small_module(), routine, trigger, trigger.flip, share=0.4)
    assert "for all random bytes" in unproved(wrong, function).reason


def test_a_wrong_refresh_is_refuted():
    wrong = edited(small_module(), "refresh_key", lambda body: re.sub(r"\beor", "orr", body))
    assert "XOR of the two shares" in unproved(wrong, "refresh_key").refutation.fault


def test_a_refresh_that_is_wrong_for_one_value_of_a_share_is_not_proved():
    trigger = planting.THUMB
    wrong = with_trigger(small_module(), "refresh_key", trigger, trigger.flip)
    assert "for all random bytes" in unproved(wrong, "refresh_key").reason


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


@pytest.mark.parametrize("setter", ["set_encrypt_key", "set_encrypt_key_shares"])
def test_a_fault_in_either_setter_alone_is_refuted(setter):
    wrong = edited(small_module(), setter, lambda body: re.sub(r"\beor", "orr", body))
    found = unproved(wrong, "encrypt", lambda cases: [cases[0], cases[-1]])
    assert found.refutation
    assert found.case.endswith("after set_encrypt_key") == (setter == "set_encrypt_key")
