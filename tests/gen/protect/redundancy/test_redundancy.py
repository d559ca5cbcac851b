"""What each fault-detecting variant catches, and controls that must escape."""

import pytest

from roundsmith import BlockCipher, InputError, Options, StreamCipher
from roundsmith.gen.abi.module import FAULT_MARK, STATUS_FAILED, STATUS_OK
from roundsmith.gen.backend import allocate
from roundsmith.gen.check.faults.campaign import Settings, run_campaign
from roundsmith.gen.check.faults.models import Change, Skip
from roundsmith.gen.check.faults.rig import Rig
from roundsmith.gen.check.faults.scenario import faulted_functions
from roundsmith.gen.check.faults.subject import DeviceUnderTest
from roundsmith.gen.driver.jobs import plan
from roundsmith.gen.protect.redundancy import records, twice
from support.building import module
from support.proving import TINY
from support.stray_stores import stray_stores

ROLLED = Options(unroll=4)  # the same checks around less code, which is quicker to simulate
MAIN = ["set_encrypt_key", "encrypt", "ctr"]
SKIPS = ["skip", "burst"]
EVERY_LENGTH = 13  # keys


def _keystream(key, nonce, counter):
    first = (key[0] ^ nonce[0]) + counter.rol(7)
    return [first ^ nonce[2], (key[1] + nonce[1]) ^ first.rol(13)]


def _three_bytes(block, key):
    x, y, z = block
    return [y ^ key[0], z + x, x.rol(3) ^ y ^ key[1]]


# The checks are the same around any cipher, and these are quick to simulate.
SLOW = pytest.mark.exhaustive
STREAM = StreamCipher(_keystream, word_bits=32, block_words=2, key_words=2)
ODD_BLOCK = BlockCipher(_three_bytes, word_bits=8, block_words=3, key_words=2, forward_only=True)


def afresh(cipher, target, options=ROLLED):
    return plan(cipher, target, "fault-hardened", options)[0].compile()


def campaign(made, functions, **settings):
    return run_campaign(made, Settings(functions=functions, **settings)).total


@pytest.mark.parametrize(
    ("cipher", "target", "functions"),
    [
        ("hight", "cortex-m4", ["encrypt"]),
        *(
            pytest.param(cipher, target, functions, marks=marks, id=f"{name}-{target}")
            for name, cipher, marks in [("tiny", TINY, []), ("speck", "speck-64-128", SLOW)]
            for target, functions in [
                ("cortex-m3", ["set_encrypt_key", "decrypt"]),
                ("rv32i", ["ctr"]),
                ("rv32e", ["encrypt"]),
                ("cortex-m0plus", ["encrypt"]),
            ]
        ),
        pytest.param("hight", "cortex-m4", ["set_encrypt_key", "decrypt", "ctr"], marks=SLOW),
        pytest.param("lea-128", "cortex-m3", ["encrypt", "encrypt_blocks"], marks=SLOW),
        pytest.param("speck-64-128", "rv32i", MAIN, marks=SLOW),
    ],
)
def test_nothing_escapes_the_hardened_variant(cipher, target, functions):
    total = campaign(module(cipher, target, "fault-hardened"), functions, samples=1)
    assert (total.escaped, total.detected > total.faults // 10) == (0, True)


@pytest.mark.parametrize(
    ("cipher", "target"),
    [
        pytest.param(cipher, target, id=f"{name}-{target}", marks=[] if target == usual else SLOW)
        for name, cipher, usual in [("stream", STREAM, "rv32i"), ("block", ODD_BLOCK, "cortex-m3")]
        for target in ("cortex-m0plus", "cortex-m3", "rv32e", "rv32i")
    ],
)
def test_no_skip_escapes_any_function_at_any_length(cipher, target):
    report = run_campaign(afresh(cipher, target), Settings(models=SKIPS, skip_keys=EVERY_LENGTH))
    assert sum(name.endswith(("_init", "_update")) for name in report.counts) == 2
    assert all(each["skip"].detected for each in report.counts.values())
    assert report.total.escaped == 0


@pytest.mark.parametrize(("cipher", "mode"), [(STREAM, "xor"), (ODD_BLOCK, "ctr")])
def test_no_register_fault_escapes_the_streaming_functions(cipher, mode):
    functions, made = [f"{mode}_init", f"{mode}_update"], afresh(cipher, "cortex-m4")
    total = campaign(made, functions, models=["word", "stuck"], register_keys=2, samples=2)
    assert (total.escaped, total.detected > 1000) == (0, True)


@pytest.mark.parametrize(
    ("cipher", "target", "function"),
    [
        (STREAM, "cortex-m4", "xor"),
        ("speck-64-128", "cortex-m3", "ctr"),
        pytest.param("chacha20", "cortex-m4", "xor", marks=SLOW),
    ],
)
def test_each_copy_of_a_stack_argument_needs_its_own_load(monkeypatch, cipher, target, function):
    def escapes():
        made = afresh(cipher, target, Options(unroll=1))
        return campaign(made, [function], models=["skip"], skip_keys=1).escaped

    assert escapes() == 0
    monkeypatch.setattr(allocate._Allocator, "drop_stack_arguments", lambda self: None)
    assert escapes() > 0


def test_faults_in_init_escape_unless_they_mark_the_state(monkeypatch):
    monkeypatch.setattr(twice, "_mark_faulted", lambda program, states: None)
    assert campaign(afresh(STREAM, "cortex-m4"), ["xor_init"], models=["skip"]).escaped > 0


@pytest.mark.parametrize(("cipher", "update"), [(STREAM, "xor_update"), (ODD_BLOCK, "ctr_update")])
def test_no_skip_lets_a_marked_state_go_on(cipher, update):
    subject = DeviceUnderTest(afresh(cipher, "cortex-m4"))
    golden, rig = subject.golden(update, 0, 0), Rig(subject.firmware)
    sound = rig.enter(golden.scenario)
    assert rig.finish(sound, None, golden.limit).result == STATUS_OK
    now, results = sound.holding(golden.scenario.state.start + FAULT_MARK, b"\xff"), set()
    while now.address in subject.firmware.image.lines:
        results |= {rig.finish(now, Skip(count), golden.limit).result for count in (1, 4)}
        now = rig.advance(now, 1)
    assert STATUS_FAILED in results
    assert STATUS_OK not in results


def test_records_that_both_run_an_extra_pass_are_noticed():
    """A burst over the end of the loop of passes can do this, and leave one block unwritten."""
    subject = DeviceUnderTest(afresh(ODD_BLOCK, "cortex-m4"))
    golden, rig = subject.golden("encrypt_blocks", 0, 0), Rig(subject.firmware)
    head = next(address for at, address in enumerate(golden.path) if address in golden.path[:at])
    first, second = [at for at, address in enumerate(golden.path) if address == head][:2]

    def once_more(start):
        return start._replace(ram=rig.advance(start, second - first).ram)

    now = once_more(rig.advance(rig.enter(golden.scenario), first))
    now = once_more(rig.advance(now, second - first))
    assert rig.finish(now, None, golden.limit).result == STATUS_FAILED


def _crowded(words, key):
    """Keeps so many values alive that a record's pointer is spilled, and loaded more than once."""
    sums = [word + each for word in words for each in key]
    return [sums[n] & sums[n + 4] ^ (sums[15 - n] | sums[8 + n]) ^ sums[12 - n] for n in range(4)]


_FOUR_WORDS = {"word_bits": 32, "block_words": 4, "key_words": 4}
CROWDED_BLOCK = BlockCipher(_crowded, **_FOUR_WORDS, forward_only=True)
CROWDED_STREAM = StreamCipher(lambda key, nonce, n: _crowded([*nonce, n], key), **_FOUR_WORDS)


@pytest.mark.parametrize("key", [0, 1, 8])  # junk pointers, and both kinds of leftovers
@pytest.mark.parametrize("cipher", [CROWDED_BLOCK, CROWDED_STREAM], ids=["block", "stream"])
def test_no_store_can_stray_into_a_buffer_unnoticed(cipher, key):
    """Both passes would read the same damage."""
    made = afresh(cipher, "cortex-m3", None)
    outcomes = stray_stores(made, key, faulted_functions(made))
    assert outcomes["set_encrypt_key", "detected"] > 0
    assert [function for function, outcome in outcomes if outcome == "silent"] == []


def test_stores_on_both_sides_of_the_rounds_are_sealed_apart():
    """The rounds spill the record's pointer, so a seal after them would not see it stray before."""
    made = afresh("hight", "cortex-m4", Options(mode="cbc", only=("encrypt",)))
    total = campaign(made, ["encrypt"], models=["word"])
    assert (total.escaped, total.detected > 1000) == (0, True)
    outcomes = stray_stores(made, 0, ["encrypt"])
    assert (outcomes["encrypt", "silent"], outcomes["encrypt", "detected"] > 0) == (0, True)


def test_stray_stores_escape_without_their_seals(monkeypatch):
    monkeypatch.setattr(records.Records, "seal", lambda *_: None)
    weakened = afresh(CROWDED_BLOCK, "cortex-m3", None)
    assert any(stray_stores(weakened, key, ["ctr"])["ctr", "silent"] for key in (0, 1, 8))


@pytest.mark.exhaustive
@pytest.mark.parametrize("target", ["cortex-m0plus", "cortex-m3", "cortex-m4", "rv32i", "rv32e"])
@pytest.mark.parametrize("cipher", ["hight", "lea-128", "chacha20"])
def test_nothing_escapes_the_whole_campaign(cipher, target):
    assert campaign(module(cipher, target, "fault-hardened"), ()).escaped == 0


@pytest.mark.parametrize(
    ("cipher", "function"),
    [(STREAM, "set_encrypt_key"), (STREAM, "xor_update"), (ODD_BLOCK, "ctr")],
)
def test_no_skip_escapes_the_loops_that_keep_the_checks_short(cipher, function):
    made = afresh(cipher, "cortex-m4", Options(prefer="size"))
    total = campaign(made, [function], models=SKIPS, skip_keys=1)
    assert (total.escaped, total.detected > 100) == (0, True)


@pytest.mark.exhaustive
@pytest.mark.parametrize("target", ["cortex-m0plus", "cortex-m4", "rv32e"])
@pytest.mark.parametrize("cipher", ["hight", "chacha20"])
def test_nothing_escapes_the_whole_campaign_on_short_code(cipher, target):
    assert campaign(afresh(cipher, target, Options(prefer="size")), ()).escaped == 0


def test_the_window_is_short_and_traps_follow_each_return():
    made = module("hight", "cortex-m4", "fault-hardened")
    for function in (*made.functions, "ctr_init", "ctr_update"):
        text = made.source.partition(f"\np_{function}:")[2].partition(".cfi_endproc")[0]
        assert 0 < text.count("@window") <= 8
        assert text.split("pc}")[1].split() == ["udf", "#0"] * 4


@pytest.mark.parametrize("variant", ["task-parallel", "fault-2way"])
def test_skips_escape_from_plain_and_two_way_code(variant):
    total = campaign(
        module("hight", "cortex-m4", variant), ["encrypt"], models=["skip"], skip_keys=2
    )
    assert total.escaped > total.faults // 4


@pytest.mark.parametrize(("variant", "model"), [("fault-2way", "byte"), ("fault-4way", "skip")])
def test_the_papers_schemes_catch_most_of_what_they_aim_at(variant, model):
    total = campaign(
        module("hight", "cortex-m4", variant), ["encrypt"], models=[model], skip_keys=2
    )
    assert 0 < total.escaped < total.detected // 20


def test_skipped_stores_escape_without_the_read_back(monkeypatch):
    compare = records.Records.compare

    def only_the_records(self, a, b, *rest, **named):
        if a is self.first:
            compare(self, a, b, *rest, **named)

    monkeypatch.setattr(records.Records, "compare", only_the_records)
    weakened = afresh("hight", "cortex-m4")
    assert campaign(weakened, ["encrypt"], models=["skip"], skip_keys=2).escaped > 0


@pytest.mark.parametrize(
    ("cipher", "target", "protection", "advice"),
    [
        ("lea-128", "cortex-m4", "fault-2way", "use fault-hardened"),
        ("hight", "avr", "fault-hardened", "cortex-m3"),
    ],
)
def test_a_protection_that_does_not_fit_is_refused(cipher, target, protection, advice):
    with pytest.raises(InputError, match=advice):
        module(cipher, target, "fast", options=Options(protection=protection))


@pytest.mark.parametrize("variant", ["fault-2way", "fault-4way", "fault-hardened"])
def test_a_failed_cbc_call_leaves_no_plaintext_in_the_iv(variant):
    """CBC XORs each block into the IV before the rounds, whose result a fault then withholds."""
    options = Options(mode="cbc", only=("encrypt",))
    subject = DeviceUnderTest(module("hight", "cortex-m4", variant, options=options))
    golden, rig = subject.golden("encrypt", 0, 0), Rig(subject.firmware)
    scenario, failures = golden.scenario, 0
    iv = scenario.contents[scenario.counter.start]
    now = rig.advance(rig.enter(scenario), 100)  # into the first block's rounds
    for register in subject.firmware.core.registers:
        if rig.finish(now, Change(register, 1, flips=True), golden.limit).result == STATUS_FAILED:
            failures += 1
            assert rig.read(scenario.counter) in (iv, bytes(len(iv)))
    assert failures
