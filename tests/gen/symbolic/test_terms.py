"""Terms keep their meaning, however they are simplified."""

import random

import pytest

from roundsmith.gen.symbolic import terms
from support.random_terms import ROWS, random_terms, unknowns


@pytest.mark.parametrize("seed", range(10))
def test_a_term_has_the_value_of_its_expression_and_no_impossible_bit(seed):
    generator = random.Random(seed)
    made = random_terms(generator, 40)
    for row in generator.sample(range(len(ROWS)), 30):
        found = terms.substitute(list(made), dict(zip(unknowns(), ROWS[row], strict=True)))
        assert found == [values[row] for values in made.values()]
    assert all(not value & ~terms.ones(term) for term in made for value in set(made[term]))


def test_a_word_that_is_stored_and_loaded_is_the_same_term():
    word = terms.unknown("word", 0, 32, terms.InputKind.SECRET)
    assert terms.join(8, *terms.split(word, 8, 4)) is word
