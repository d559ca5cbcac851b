"""Operations on words, for values that random states seldom have."""

import pytest

from roundsmith.gen.symbolic import terms as t
from roundsmith.gen.symbolic.words import leading_zeros


@pytest.mark.parametrize("bits", [8, 16, 32, 64])
def test_each_count_of_leading_zeros_is_found(bits):
    word = t.unknown("word", 0, bits, t.InputKind.SECRET)
    count = leading_zeros(word, bits)
    for zeros in range(bits + 1):
        for value in (t.mask(bits) >> zeros, 1 << bits - 1 >> zeros):
            assert t.substitute([count], {word: value}) == [zeros]
