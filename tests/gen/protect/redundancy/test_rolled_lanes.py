"""The papers' schemes with their rounds in a loop, and with one copy of them in a file."""

import re

import pytest

from roundsmith import BlockCipher, Options, rounds, verify
from roundsmith.gen.abi.module import STATUS_FAILED
from roundsmith.gen.check.faults.campaign import Settings, run_campaign
from roundsmith.gen.check.faults.models import Change, Skip
from roundsmith.gen.check.faults.rig import Rig
from roundsmith.gen.check.faults.subject import DeviceUnderTest
from roundsmith.gen.check.faults.verdict import Judge
from roundsmith.gen.driver.jobs import plan
from roundsmith.gen.protect.redundancy import shuffle_lanes
from support.building import module

VARIANTS = ["fault-2way", "fault-4way"]
ROLLED = Options(prefer="size", unroll=2, only=("encrypt",))


def _feistel(block, key):
    """Its last step reads the input again, which so lives across the loop."""
    a, b, c, d = block
    for i in rounds(11):
        a, b, c, d = b + (a.rol(3) ^ key[i % 3]), c, d + (c.rol(3) ^ key[(i + 1) % 3]), a
    return [a ^ block[0], b ^ block[1], c ^ block[2], d ^ block[3]]


FEISTEL = BlockCipher(_feistel, word_bits=8, block_words=4, key_words=3, forward_only=True)


@pytest.mark.parametrize(("protection", "unroll"), [("fault-2way", 3), ("fault-4way", 4)])
def test_rounds_are_right_with_any_left_over_beside_the_loop(protection, unroll):
    options = Options(protection=protection, unroll=unroll, only=("encrypt", "ctr"))
    (report,) = verify(FEISTEL, target="cortex-m4", variant="fast", options=options)
    assert report.calls > 20


def strays_of_the_loop(made):
    """Skip each branch back to the rounds, and misset each count. Give the outcomes."""
    subject = DeviceUnderTest(made)
    golden, rig = subject.golden("encrypt", 0, 0), Rig(subject.firmware)
    now, judge, ends = rig.enter(golden.scenario), Judge(rig, golden), []
    for address in golden.path:
        text = subject.text(subject.firmware.image.lines.get(address, 0))
        faults = [Skip(1)] if text.startswith("bne") else []
        if counting := re.fullmatch(r"subs? (?:\w+, )?(\w+), #(0x)?1", text):
            faults = [Change(counting[1], left, flips=False) for left in (1, 2, 20)]
        ends += [judge.verdict(rig.finish(now, each, golden.limit))[0] for each in faults]
        now = rig.advance(now, 1)
    return ends


@pytest.mark.parametrize("variant", VARIANTS)
def test_no_other_number_of_rounds_goes_unnoticed(variant):
    ends = strays_of_the_loop(module("hight", "cortex-m4", variant, options=ROLLED))
    assert (ends.count("silent"), ends.count("detected") > 50) == (0, True)


def test_two_copies_agree_on_too_few_rounds_without_the_second_count(monkeypatch):
    region = shuffle_lanes.LaneShuffler.region

    def uncounted(self, old):
        region(self, old)
        self.trips_left.clear()

    monkeypatch.setattr(shuffle_lanes.LaneShuffler, "region", uncounted)
    weakened = plan("hight", "cortex-m4", "fault-2way", ROLLED)[0].compile()
    assert strays_of_the_loop(weakened).count("silent") > 40


@pytest.mark.parametrize(
    ("variant", "model", "share"), [("fault-2way", "byte", 40), ("fault-4way", "skip", 120)]
)
def test_rolled_rounds_catch_what_the_scheme_aims_at(variant, model, share):
    """The shares are those that escaped from unrolled rounds."""
    made = module("hight", "cortex-m4", variant, options=ROLLED)
    settings = Settings(functions=["encrypt"], models=[model], skip_keys=2)
    total = run_campaign(made, settings).total
    assert 0 < total.escaped < total.faults // share


@pytest.mark.parametrize(
    ("options", "copies"),
    [(Options(prefer="size"), 1), (Options(), 2), (Options(share_rounds=False), 3)],
)
def test_how_many_copies_of_the_rounds_a_file_holds(options, copies):
    """By default, counter mode keeps its own, to do the work that its blocks share only once."""
    chosen = Options(**vars(options) | {"protection": "fault-4way"})
    source = plan(FEISTEL, "cortex-m4", "fast", chosen)[0].compile().source
    assert (
        sum(line.split()[:1] == ["bl"] and "random" in line for line in source.splitlines())
        == copies
    )


@pytest.mark.parametrize("function", ["encrypt_blocks", "ctr"])
def test_a_fault_in_the_called_rounds_fails_and_zeroes_the_message(function):
    options = Options(protection="fault-4way", prefer="size")
    subject = DeviceUnderTest(plan(FEISTEL, "cortex-m4", "fast", options)[0].compile())
    golden, rig = subject.golden(function, 0, 0), Rig(subject.firmware)
    now, out = rig.advance(rig.enter(golden.scenario), 120), golden.scenario.output
    failures = 0
    for register in subject.firmware.core.registers:
        if rig.finish(now, Change(register, 1, flips=True), golden.limit).result == STATUS_FAILED:
            failures += 1
            assert not any(rig.read(out))
    assert failures >= 4


@pytest.mark.parametrize(
    ("trip_bits", "trips", "words"), [(0, 9, 0), (2, 16, 1), (2, 17, 2), (6, 10, 2), (40, 2, 4)]
)
def test_a_loop_draws_enough_randomness_to_use_no_bit_twice(trip_bits, trips, words):
    assert shuffle_lanes._random_words(trip_bits, trips) == words
