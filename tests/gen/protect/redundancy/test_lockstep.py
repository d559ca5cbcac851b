"""`fault-hardened` for described modes: what it catches, and controls that must escape."""

from functools import cache

import pytest

from roundsmith import BlockCipher, Options
from roundsmith.gen.abi.module import FAULT_MARK, STATUS_FAILED, STATUS_OK
from roundsmith.gen.check.faults.campaign import Settings, replay, run_campaign
from roundsmith.gen.check.faults.models import Skip
from roundsmith.gen.check.faults.rig import Rig
from roundsmith.gen.check.faults.subject import DeviceUnderTest
from roundsmith.gen.check.verify import verify_module
from roundsmith.gen.driver.jobs import plan
from roundsmith.gen.protect.redundancy import lockstep, records
from support.stray_stores import stray_stores

SKIPS = ["skip", "burst"]
TARGETS = ["cortex-m0plus", "cortex-m3", "cortex-m4", "rv32i", "rv32e"]
KEY = bytes(range(8))


def _three_rounds(block, key):
    x, y = block
    for k in (key[0], key[1] + key[0], key[1].rol(5)):
        x = (x.ror(8) + y) ^ k
        y = y.rol(3) ^ x
    return [x, y]


# The checks are the same around any cipher, and this one is quick to simulate.
SHORT = BlockCipher(_three_rounds, word_bits=32, block_words=2, key_words=2)


def afresh(mode, target="cortex-m4", variant="fault-hardened", cipher=SHORT, **options):
    return plan(cipher, target, variant, Options(mode=mode, **options))[0].compile()


built = cache(afresh)


def campaign(made, functions=(), models=SKIPS, skip_keys=1, **settings):
    settings = Settings(functions=functions, models=models, skip_keys=skip_keys, **settings)
    return run_campaign(made, settings)


def escaping(report):
    return {finding.function for finding in report.findings if finding.kind == "escaped"}


@pytest.mark.parametrize(
    ("mode", "target", "options"),
    [
        ("cmac", "cortex-m4", {}),
        ("eax", "rv32e", {"prefer": "size"}),
        ("eax", "cortex-m0plus", {"key": KEY, "only": ("open",)}),
    ],
)
def test_it_passes_the_checks(mode, target, options):
    made = built(mode, target, **options)
    verify_module(made, quick=True)
    assert all(each.has_status for name, each in made.signatures.items() if "wipe" not in name)


def test_a_setter_sets_the_keys_that_only_its_own_rounds_read():
    def subkeys(**options):
        subject = DeviceUnderTest(built("cmac", "cortex-m3", **options))
        return subject.golden("set_key", 0, 0).output[:20]

    assert subkeys(only=("init",)) == subkeys(only=("mac",))


def test_no_skip_escapes_any_function_of_a_mac():
    report = campaign(built("cmac"), models=["skip"], skip_keys=2)
    assert {"init", "update", "final", "verify_changed_data"} <= report.counts.keys()
    assert all(each["skip"].detected for each in report.counts.values())
    assert escaping(report) == set()


@pytest.mark.parametrize("function", ["seal", "open_wrong_tag"])
def test_no_skip_escapes_a_packet(function):
    total = campaign(built("eax", "rv32e", prefer="size"), [function], ["skip"]).total
    assert (total.escaped, total.detected > 1000) == (0, True)


def test_no_burst_or_register_fault_accepts_a_forgery():
    models = ["burst", "word", "stuck"]
    total = campaign(built("cmac"), ["final_verify_wrong_tag"], models, samples=2).total
    assert (total.escaped, total.detected > 1000) == (0, True)


def test_unprotected_code_accepts_forgeries_and_leaves_plaintext_behind():
    made = built("eax", variant="small", only=("open",))
    report = campaign(made, ["open"], ["skip"])
    assert escaping(report) == {"open", "open_wrong_tag", "open_changed_data"}
    forged = (f for f in report.findings if (f.kind, f.function) == ("escaped", "open_wrong_tag"))
    runs = [replay(made, finding.example) for finding in list(forged)[::3]]
    assert "It returns OK" in {run.ending for run in runs}
    assert any(run.ending == "It returns BAD_TAG" and any(run.output) for run in runs)


def test_a_forgery_meets_ok_in_the_junk_and_its_true_packet_in_the_leftovers():
    subject = DeviceUnderTest(built("cmac"))
    rig, true = Rig(subject.firmware), subject.golden("verify", 0, 1).scenario
    entry = rig.enter(subject.golden("verify_wrong_tag", 0, 0).scenario)
    assert STATUS_OK in {rig.register_value(entry, f"r{number}") for number in range(4, 12)}
    assert entry.ram.count(STATUS_OK.to_bytes(4, "little")) > 1000
    assert subject.golden("verify_wrong_tag", 0, 1).scenario.earlier.contents == true.contents


def test_forgeries_escape_unless_the_runs_are_compared(monkeypatch):
    monkeypatch.setattr(records.Records, "expect", lambda *_: None)
    report = campaign(afresh("cmac", only=("verify",)), ["verify_wrong_tag"], ["skip"])
    assert report.total.escaped > 0


def test_a_wrong_tag_escapes_unless_it_is_read_back(monkeypatch):
    monkeypatch.setattr(lockstep._TwoRuns, "_compare", lambda *_: None)
    assert campaign(afresh("cmac", only=("mac",)), ["mac"], ["skip"]).total.escaped > 0


@pytest.mark.parametrize("function", ["update", "final", "final_verify"])
def test_no_skip_lets_a_marked_state_go_on(function):
    subject = DeviceUnderTest(built("cmac"))
    golden, rig = subject.golden(function, 0, 0), Rig(subject.firmware)
    now = rig.enter(golden.scenario).holding(golden.scenario.state.start + FAULT_MARK, b"\xff")
    assert rig.finish(now, None, golden.limit).result == STATUS_FAILED
    while now.address in subject.firmware.image.lines:
        assert STATUS_OK not in {rig.finish(now, Skip(n), golden.limit).result for n in (1, 4)}
        now = rig.advance(now, 1)


def test_no_store_can_stray_into_a_buffer_unnoticed():
    outcomes = stray_stores(built("cmac"), 1, ["update", "final", "verify_wrong_tag"])
    assert outcomes["update", "detected"] > 0
    assert [function for function, outcome in outcomes if outcome == "silent"] == []


def test_the_zeros_that_clear_the_stack_cannot_stray_either():
    made = afresh("cmac", only=("final",), clear_stack=True)
    total = campaign(made, ["init"], ["word"], samples=2).total
    assert (total.escaped, total.detected > 1000) == (0, True)
    assert stray_stores(made, 0, ["final"])["final", "silent"] == 0


@pytest.mark.exhaustive
@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize("prefer", [None, "size"])
@pytest.mark.parametrize("mode", ["cmac", "eax"])
def test_nothing_escapes_at_any_length(mode, prefer, target):
    made = afresh(mode, target, prefer=prefer)
    assert escaping(campaign(made, models=(), skip_keys=13, samples=1)) == set()


@pytest.mark.exhaustive
@pytest.mark.parametrize("options", [{"clear_stack": True}, {"key": KEY}], ids=["cleared", "key"])
def test_nothing_escapes_with_other_options(options):
    assert escaping(campaign(afresh("eax", **options), models=(), skip_keys=7, samples=1)) == set()


@pytest.mark.exhaustive
@pytest.mark.parametrize("target", ["cortex-m0plus", "cortex-m4", "rv32i"])
@pytest.mark.parametrize(
    "name", ["aes-128-ccm", "lea-128-gcm", "chacha20-poly1305", "ascon-aead128", "ascon-hash256"]
)
def test_each_construction_passes_the_checks_and_no_skip_escapes(name, target):
    made = afresh(None, target, cipher=name)
    verify_module(made)
    assert escaping(campaign(made, models=["skip"])) == set()


def test_a_forgery_is_one_even_under_a_cipher_that_ignores_the_changed_bit():
    def lossy(block, key):
        return _three_rounds([word & 0xBFBFBFBF for word in block], key)

    weak = BlockCipher(lossy, word_bits=32, block_words=2, key_words=2, forward_only=True)
    [job] = plan(weak, "cortex-m4", "fault-hardened", Options(mode="cmac", only=("verify",)))
    subject = DeviceUnderTest(job.compile())
    assert subject.golden("verify_changed_data", 0, 1).scenario.expected_status != STATUS_OK
