"""Masked rounds loop over their like stretches, and stay right, small and safe."""

import random
from dataclasses import replace

import pytest

from roundsmith import BlockCipher, InputError, Options, rounds
from roundsmith.gen.check.footprint import whole_footprint
from roundsmith.gen.check.leakage.assess import assess_module
from roundsmith.gen.check.measure import measure_module
from roundsmith.gen.check.verify import verify_module
from roundsmith.gen.describe.trace import trace
from roundsmith.gen.driver.budget import quickest_within, search
from roundsmith.gen.driver.budget_plan import choices_to_try
from roundsmith.gen.driver.jobs import plan
from roundsmith.gen.ir.nodes import regions
from roundsmith.gen.options import FAST
from roundsmith.isa import ALL_TARGETS
from support.building import module
from support.random_trials import edge_answers
from support.stages import History

TRACES = 400


def seeds(*usual):
    return [pytest.param(n, marks=[] if n in usual else pytest.mark.exhaustive) for n in range(24)]


def in_steps(seed, moves_all):
    """Rounds of like steps, on any words and with any rotations, some of which are missing."""
    draw = random.Random(seed)
    words, feeds_forward = draw.randrange(3, 9), seed % 2
    steps = [
        (*draw.sample(range(words), 3), *(draw.choice((0, draw.randrange(32))) for _ in "abc"))
        for _ in range(draw.randrange(3, 7))
    ]
    places = draw.sample(range(words), words)
    if moves_all:  # in one cycle, so that every word changes
        places = [places[places.index(at) - 1] for at in range(words)]

    def encrypt(block, key):
        x = list(block)
        for number in rounds(words if moves_all else 3):
            for at, (a, b, c, *turns) in enumerate(steps):
                own = key[at % 2] ^ (number * len(steps) + at + 1)
                term = x[b].rol(turns[0]) ^ own
                total = x[a] - term if seed % 3 == 2 else x[a] + term
                x[a], x[c] = total.rol(turns[1]), (x[c] ^ total).rol(turns[2])
            x = [x[at] for at in places]
        return [word + start for word, start in zip(x, block, strict=True)] if feeds_forward else x

    sizes = {"word_bits": 32, "block_words": words, "key_words": 2}
    return trace(BlockCipher(encrypt, **sizes, byte_order="little", forward_only=True), "sample")


def compiled(seed, protection="masked", moves_all=True, **options):
    cipher, options = (
        in_steps(seed, moves_all),
        Options(only=("encrypt",), prefer="size", **options),
    )
    variant = FAST.overridden(replace(options, protection=protection, lanes=1))
    history = History(cipher, ALL_TARGETS["cortex-m3"], variant)
    loops = (regions(stage.code.body) for stage in history.stages if stage.after == "stretch-loops")
    trips = max((loop.trips or 0 for each in loops for loop in each), default=0)
    return replace(history.module, cipher=cipher), "stretch-loops" in history.changing and trips


@pytest.mark.parametrize("seed", seeds(0, 1, 2))
def test_like_stretches_share_one_loop_and_stay_right(seed):
    made, trips = compiled(seed)
    assert trips > made.cipher.block_words  # the number of rounds
    assert verify_module(made, quick=True, answers=list(edge_answers(made.cipher, 0))) > 0


@pytest.mark.parametrize("seed", seeds(3, 5, 15))
def test_rounds_stay_right_if_some_words_never_change(seed):
    """A round that reads such a word in only some of its stretches gets no loop over them."""
    made, _ = compiled(seed, moves_all=False)
    assert verify_module(made, quick=True, answers=list(edge_answers(made.cipher, 0))) > 0


def test_unroll_keeps_each_round_whole():
    (looped, _), (whole, trips) = compiled(0), compiled(0, unroll=1)
    assert not trips
    assert whole_footprint(whole).flash > whole_footprint(looped).flash


def test_a_state_under_one_mask_leaks_only_by_transitions():
    leaking = assess_module(compiled(1)[0], traces=TRACES, fixed=["zeros"]).leaking_models
    assert "values" not in leaking
    assert "bus" in leaking  # the control: two words of the state follow each other there


def test_hardened_stretches_leak_in_no_model():
    made, _ = compiled(1, "masked-hardened")
    assert assess_module(made, traces=TRACES, fixed=["zeros"]).leaking_models == ()


@pytest.mark.parametrize(("prefer", "flash", "cycles"), [("speed", 2700, 540), ("size", 1800, 650)])
def test_masked_chacha20_is_small(prefer, flash, cycles):
    options = Options(only=("xor",), lanes=1, prefer=prefer)
    made = module("chacha20", "cortex-m3", "masked", options=options)
    assert whole_footprint(made).flash <= flash
    assert measure_module(made, length=64)["xor"].cycles_per_byte <= cycles


@pytest.mark.parametrize("cipher", ["chacha20", "aes-128"])
def test_a_budget_tries_size_and_speed_with_and_without_one_lane(cipher):
    tried = choices_to_try(plan(cipher, "cortex-m3", "masked", None)[0])
    forms = {(each.prefer == "size", each.lanes) for each in tried}
    assert forms == {(False, None), (False, 1), (True, None), (True, 1)}


@pytest.mark.exhaustive
def test_a_budget_drops_the_bitsliced_engine_and_a_refusal_names_the_least():
    def job(**budgets):
        return plan("speck-64-128", "cortex-m3", "masked", Options(only=("ctr",), **budgets))[0]

    candidates = search(job())
    quickest, least = candidates[0], min(candidates, key=lambda each: each.flash)
    assert quickest.choices.lanes is None
    assert least.choices.lanes == 1
    assert quickest_within(job(flash=least.flash), candidates) is least
    with pytest.raises(InputError, match=f"the least that would is --flash {least.flash}$"):
        quickest_within(job(flash=least.flash - 1), candidates)
