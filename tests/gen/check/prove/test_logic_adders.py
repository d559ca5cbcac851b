"""Logic is taken for a sum only where it is one, for all values."""

import random
from functools import partial
from itertools import product

import pytest

from roundsmith.gen.check.prove.masks.adders import LogicAdders
from roundsmith.gen.symbolic import terms as t
from roundsmith.gen.symbolic.words import shifted_left

A, B, C = (t.unknown(name, 0, 32, t.InputKind.SECRET) for name in "abc")
BIT = t.field(C, 0, 1)
SPANS = (1, 2, 4, 8, 16)
INNER = 0x7F7F7F7F


def prefixes(generating, passing, spans=SPANS):
    for span in spans:
        generating = t.xor(generating, t.and_(passing, shifted_left(generating, span, 32)))
        passing = t.and_(passing, shifted_left(passing, span, 32))
    return generating


def ripple(generating, passing):
    carries = generating
    for _ in range(31):
        carries = t.xor(generating, t.and_(passing, shifted_left(carries, 1, 32)))
    return carries


def logic_sum(a, b, network=prefixes, inner=0xFFFFFFFF):
    half = t.xor(a, b)
    carries = network(t.and_(t.and_(a, b), inner), t.and_(half, inner))
    return t.xor(half, shifted_left(carries, 1, 32))


def carry_out(a, b, carry):
    half = t.xor(a, b)
    return t.field(prefixes(t.xor(t.and_(a, b), t.and_(half, carry)), half), 31, 1)


def has_gates(value):
    return any(
        each.op is t.TermOp.AND and not isinstance(each.args[1], int)
        for each in t.in_order([value])
    )


def assert_agree(found, wanted, generator):
    """On random words, and on some whose carries run far."""
    for _ in range(12):
        a = generator.getrandbits(32)
        near = a ^ t.mask(32) ^ 1 << generator.randrange(32)
        values = {A: a, B: generator.choice([near, generator.getrandbits(32)]), C: a >> 7}
        assert len(set(t.substitute([found, wanted], values))) == 1


@pytest.mark.parametrize("network", [prefixes, ripple])
@pytest.mark.parametrize(("a", "b"), [(A, B), (t.not_(A, 32), B), (A, 0x9E3779B9)])
def test_an_adder_becomes_the_very_term_of_its_sum(network, a, b):
    assert LogicAdders().summed([logic_sum(a, b, network)]) == [t.add(a, b, 32)]


# Each is made in its test, since a proof in between may have had all terms forgotten.
ADDERS = {
    "lanes": lambda: logic_sum(A, B, partial(prefixes, spans=SPANS[:3]), INNER),
    "constant lanes": lambda: logic_sum(A, 0x01FF8033, partial(prefixes, spans=SPANS[:3]), INNER),
    "narrow": lambda: logic_sum(
        t.field(A, 0, 16), t.field(B, 16, 16), partial(prefixes, spans=SPANS[:4])
    ),
    "nested": lambda: logic_sum(logic_sum(A, B), t.rotate_right(C, 3, 32)),
    "carry out": lambda: carry_out(A, B, BIT),
    "carry alone": lambda: carry_out(A, 0, BIT),
}


@pytest.mark.parametrize("kind", ADDERS)
def test_no_gate_of_an_adder_is_left(kind):
    value = ADDERS[kind]()
    [summed] = LogicAdders().summed([value])
    assert not has_gates(summed)
    assert_agree(summed, value, random.Random(0))


def test_an_adder_that_drops_only_the_longest_carries_stays_wrong():
    wrong = logic_sum(A, B, lambda g, p: prefixes(g, p, SPANS[:4]))
    found, expected = t.substitute([*LogicAdders().summed([wrong]), wrong], {A: t.mask(32), B: 1})
    assert found == expected != 0


def test_logic_that_is_nearly_an_adder_keeps_its_value():
    generator = random.Random(1)

    def usually(right, *wrong):
        return right if generator.randrange(5) else generator.choice(wrong)

    words = [A, B, t.not_(A, 32), t.xor(A, C), t.field(B, 0, 8), t.and_(A, INNER), 0x80FF0103]
    for a, b in product(words[:-1], words):
        for _ in range(6):
            inner = usually(t.mask(32), INNER, 0xFFFF)
            half = usually(t.xor(a, b), t.or_(a, b), t.xor(a, C), t.not_(t.xor(a, b), 32))
            generating = t.and_(usually(t.and_(a, b), t.and_(a, C), a), usually(inner, INNER))
            generating = t.xor(generating, usually(0, t.and_(half, BIT), t.and_(a, BIT), BIT))
            spans = usually(SPANS, SPANS[:3], (1, 2, 2, 8), (1, 4, 2, 8, 16))
            carries = prefixes(generating, t.and_(half, inner), spans)
            for value in (t.xor(half, shifted_left(carries, 1, 32)), t.field(carries, 31, 1)):
                assert_agree(*LogicAdders().summed([value]), value, generator)
