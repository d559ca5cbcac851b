"""The rule on what may follow half of a product, against every masking of three-bit words."""

import itertools
import operator

import numpy as np
import pytest

from roundsmith.gen.ir.nodes import Op
from roundsmith.gen.protect.masking.words.linear import MaskedSum
from roundsmith.gen.protect.masking.words.products import TERMS
from roundsmith.gen.protect.masking.words.wires import Cover, GadgetHalf, WordWire

BITS, ONES = 3, 7
GATES = {Op.AND: operator.and_, Op.OR: operator.or_}
VIEWS = [
    lambda word: word,
    lambda word: word << 1 & ONES,
    lambda word: word >> 2,
    lambda word: (word >> 1 | word << 2) & ONES,
]
# Every value of three secrets, one to an axis, and of the two masks along the last.
A, B, C, RANDOM = np.ix_(*[range(1 << BITS)] * 3, range(1 << 2 * BITS))
M, N = RANDOM & ONES, RANDOM >> BITS


def rows(mask):
    images = [int(mask.flat[1 << at]) for at in range(2 * BITS)]
    return tuple(sum((x >> bit & 1) << at for at, x in enumerate(images)) for bit in range(BITS))


def halves(op, m, n, view, flip, secret):
    x, y = A ^ m, view(secret ^ n) ^ flip
    operands = itertools.product((x, m), (y, view(n)))
    terms = [
        GATES[term.op](left, right ^ ONES * term.inverts)
        for term, (left, right) in zip(TERMS[op], operands, strict=True)
    ]
    wire = WordWire(Op.XOR, Cover.PALETTE, half=GadgetHalf(rows(view(n)), rows(m)))
    return [(wire, terms[0] ^ terms[1]), (wire, terms[2] ^ terms[3])]


def is_safe(word):
    ordered = np.sort(word, axis=-1)
    return bool((ordered == ordered[0, 0, 0]).all())


@pytest.mark.parametrize("op", TERMS)
@pytest.mark.parametrize("flip", [0, ONES])
def test_each_pair_that_the_rule_allows_is_safe_and_it_refuses_some_that_leak(op, flip):
    colours, found = (M, N, M ^ N), set()
    others = [
        (WordWire(Op.XOR, Cover.PALETTE, MaskedSum(rows(view(mask)), {})), view(C ^ mask))
        for mask, view in itertools.product(colours, VIEWS)
    ]
    for (m, n), view in itertools.product(itertools.permutations(colours, 2), VIEWS):
        others += halves(op, m, n, view, 0, C)
    for view in VIEWS:
        for (wire, word), (other, its) in itertools.product(
            halves(op, M, N, view, flip, B), others
        ):
            assert wire.may_follow(other) == other.may_follow(wire)
            found.add((wire.may_follow(other), is_safe(word ^ its)))
    assert found == {(True, True), (False, True), (False, False)}
