"""The two engines of a masked file: which one runs, and what each costs the other.

Every measured call also has its output checked.
"""

from functools import cache
from itertools import accumulate

import pytest

from roundsmith import InputError, Options
from roundsmith.gen.check.measure import measure_lengths
from roundsmith.gen.driver.jobs import plan
from roundsmith.gen.pipeline import choices
from support.building import module
from support.matrix import repeat

SPECK = "speck-64-128"
MOST_FALL, MOST_EXCESS = 0.03, 0.08  # of the cycles


def masked(cipher, function="ctr", variant="masked", **options):
    return module(cipher, "cortex-m3", variant, options=Options(only=(function,), **options))


@cache
def words_alone(cipher, function, variant, lengths):
    return cycles(masked(cipher, function, variant, lanes=1), function, lengths)


def cycles(made, function, lengths):
    return [cost.cycles for cost in measure_lengths(made, function, lengths)]


def faults_of_choice(made, cipher, function, variant):
    """Measure on both sides of the threshold, in the first batch and in the tail after it."""
    block, batch, (threshold,) = made.cipher.block_bytes, made.batch_blocks, made.thresholds
    last = (threshold - 1) * block
    short = tuple(sorted({block, last, last + 1, last + block + 1, batch * block}))
    costs = cycles(made, function, [*short, *(batch * block + length for length in short)])
    least = [
        min(each, costs[len(short) - 1]) for each in words_alone(cipher, function, variant, short)
    ]
    least += [least[-1] + each for each in least]
    peaks = accumulate(costs, max)
    falls = any(cost < peak * (1 - MOST_FALL) for cost, peak in zip(costs, peaks, strict=True))
    exceeds = any(cost > best * (1 + MOST_EXCESS) for cost, best in zip(costs, least, strict=True))
    return {name for name, holds in {"falls": falls, "exceeds": exceeds}.items() if holds}


@pytest.mark.parametrize(
    ("cipher", "function", "variant"),
    [
        (SPECK, "ctr", "masked"),
        repeat(SPECK, "ctr", "masked-hardened"),
        *(
            repeat(cipher, function, variant)
            for cipher, function in (
                *((each, "ctr") for each in ("lea-128", "hight", "crax-s-10")),
                ("chacha20", "xor"),
            )
            for variant in ("masked", "masked-hardened")
        ),
    ],
)
def test_each_length_gets_the_cheaper_engine(cipher, function, variant):
    assert not faults_of_choice(masked(cipher, function, variant), cipher, function, variant)


@pytest.mark.parametrize(("error", "fault"), [(1.4, "falls"), repeat(0.6, "exceeds")])
def test_a_wrong_estimate_is_noticed(monkeypatch, error, fault):
    estimate = choices.routine_cycles
    monkeypatch.setattr(choices, "routine_cycles", lambda *given: error * estimate(*given))
    made = plan(SPECK, "cortex-m3", "masked", Options(only=("ctr",)))[0].compile()
    assert fault in faults_of_choice(made, SPECK, "ctr", "masked")


def test_slices_are_left_out_where_they_never_win_or_are_not_wanted():
    assert "_slices" in masked(SPECK).source
    for made in (masked("simon-64-128"), masked(SPECK, lanes=1), masked(SPECK, "encrypt")):
        assert "_slices" not in made.source
        assert (made.batch_blocks, made.thresholds) == (1, ())


def test_more_lanes_are_refused():
    with pytest.raises(InputError, match="--lanes"):
        masked(SPECK, lanes=2)


@pytest.mark.parametrize(
    ("cipher", "function"),
    [
        ("cham-64-128", "encrypt_blocks"),
        ("lea-128", "decrypt_blocks"),
        *(
            repeat(cipher, function)
            for cipher in (SPECK, "hight", "lea-192", "crax-s-10")
            for function in ("encrypt_blocks", "decrypt_blocks")
        ),
    ],
)
def test_the_second_engine_adds_no_round_key(cipher, function):
    both = masked(cipher, function)
    assert both.thresholds
    assert both.key_sizes == masked(cipher, function, lanes=1).key_sizes
    measure_lengths(both, function, [(both.batch_blocks + 1) * both.cipher.block_bytes])


def test_the_engines_have_frames_of_their_own():
    made = masked(SPECK)
    short, batch, both = measure_lengths(made, "ctr", [8, 256, 264])
    assert short.stack_bytes <= 200
    assert both.stack_bytes == batch.stack_bytes > 1000
    # Neither draws the masks of the other's frame.
    assert both.random_bytes == batch.random_bytes + short.random_bytes
    assert short.random_bytes == 24  # a block in shares, and a palette


def test_a_chained_block_is_encrypted_where_it_lies():
    one, two = measure_lengths(masked(f"{SPECK}-cbc", "encrypt"), "encrypt", [8, 16])
    assert (one.random_bytes, two.random_bytes) == (24, 32)  # the chain, and palettes
