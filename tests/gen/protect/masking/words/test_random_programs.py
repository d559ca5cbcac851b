"""Seeded random IR, masked: it gives the plain result, and no word's distribution moves."""

import numpy as np
import pytest

from roundsmith.gen.ir.taint import BareWire
from roundsmith.gen.protect.masking.words.wires import WordWire
from support.distributions import are_affine, have_one_coset
from support.word_programs import RandomProgram

NEARBY = 24  # words; those further apart seldom meet in a register or a latch


def seeds(usual, long):
    exhaustive = pytest.mark.exhaustive
    return [pytest.param(seed, marks=exhaustive if seed >= usual else ()) for seed in range(long)]


def unsafe_transitions(program, is_key_set_once):
    """Pairs whose wires say that one may follow the other, though their XOR leaks."""
    nodes, words, _ = program.observed(is_key_set_once)
    wired = [(at, n.origin.wire) for at, n in enumerate(nodes) if type(n.origin.wire) is WordWire]
    allowed = [
        (old_at, new_at)
        for number, (new_at, new) in enumerate(wired)
        for old_at, old in wired[max(number - NEARBY, 0) : number]
        if new.may_follow(old) or old.may_follow(new)
    ]
    olds, news = np.array(allowed).T
    distances = words[..., olds] ^ words[..., news]
    leaks = are_affine(distances) & ~have_one_coset(distances)
    return [(nodes[a], nodes[b]) for a, b in zip(olds[leaks], news[leaks], strict=True)]


@pytest.mark.parametrize("seed", seeds(5, 200))
def test_a_masked_program_is_right_and_leaks_no_word(seed):
    RandomProgram(seed).check()


@pytest.mark.parametrize("seed", seeds(2, 60))
def test_words_that_may_follow_each_other_differ_by_a_safe_word(seed):
    program = RandomProgram(seed, has_loops=False)
    assert unsafe_transitions(program, is_key_set_once=bool(seed % 2)) == []


def test_a_wire_that_allows_too_much_is_caught(monkeypatch):
    monkeypatch.setattr(WordWire, "may_follow", lambda new, old: not isinstance(old, BareWire))
    assert unsafe_transitions(RandomProgram(0, has_loops=False), is_key_set_once=False)
