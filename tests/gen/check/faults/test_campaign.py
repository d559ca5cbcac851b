"""Each outcome, planted in hand-written code."""

import hashlib

import pytest

from roundsmith import CheckError, InputError
from roundsmith.gen.check.faults.campaign import Settings, replay, run_campaign
from roundsmith.gen.check.faults.models import MODELS
from roundsmith.gen.check.faults.results import FaultCounts
from support import guarded, toy

ADD, RELEASE, RETURN = 3, 13, 23  # steps of the guarded `encrypt`
STORE = "str r2, [r1] @ release"


def campaign(module, function="encrypt", workers=1, **settings):
    return run_campaign(module, Settings(functions=[function], **settings), workers)


def outcome(module, step, effect, function="encrypt"):
    counts = replay(module, f"{function}:0:0:{step}:{effect}").counts
    return {name for name, count in vars(counts).items() if count}


def escapes(report):
    return [finding for finding in report.findings if finding.kind == "escaped"]


@pytest.mark.parametrize(
    ("file", "function"),
    [("block.S", "ctr"), ("permutation.S", "permute"), ("rv32i/stream.S", "xor")],
)
def test_unprotected_code_escapes_under_every_model(file, function):
    counts = campaign(toy.module(file), function, skip_keys=4).counts[function]
    assert list(counts) == list(MODELS)
    assert all(each.escaped for each in counts.values())


def test_guarded_code_is_silently_wrong_only_in_its_window():
    module = guarded.module()
    report = campaign(module)
    assert not escapes(report)
    assert report.total.silent == report.total.silent_in_window > 0
    assert all(counts.detected for counts in report.counts["encrypt"].values())
    assert report.window == {guarded.line_of(module, "@window"): "push {r0-r2, r4}"}
    assert report.sha256 == hashlib.sha256(module.source.encode()).hexdigest()


def test_skips_and_bits_are_exhaustive():
    counts, steps = campaign(guarded.module(), skip_keys=3).counts["encrypt"], RETURN + 1
    assert counts["skip"].faults == 3 * steps
    assert counts["burst"].faults == (3 + 2) * steps
    assert counts["bit"].faults == 15 * 32 * steps


def test_without_its_mark_the_window_escapes():
    report = campaign(guarded.module({" /* @window */": ""}))
    assert {finding.text for finding in escapes(report)} == {"push {r0-r2, r4}"}


def test_without_the_read_back_a_skipped_store_escapes_even_in_the_window():
    edits = {"ldr r0, [r1] @ read back": "mov r0, r4", STORE: "str r2, [r1] /* @window */"}
    report = campaign(guarded.module(edits), models=["skip"])
    assert "str r2, [r1]" in {finding.text for finding in escapes(report)}
    assert not report.total.silent_in_window


@pytest.mark.parametrize(
    ("edits", "step", "effect", "expected"),
    [
        ({}, ADD, "r9.flip.1", {"correct"}),
        ({}, ADD, "skip1", {"detected"}),
        ({}, 0, "r2.flip.1", {"silent", "silent_in_window"}),
        ({}, 1, "r0.flip.40000000", {"crashed"}),
        ({}, RETURN, "skip1", {"crashed"}),
        ({}, RETURN, "lr.flip.1", {"crashed"}),
        ({}, RETURN, "r0.flip.1", {"detected"}),
        ({"@ first": "\n3: cmp r9, #0; beq 3b"}, ADD, "r9.set.0", {"crashed"}),
        ({"str r0, [r1] @ wipe": ""}, ADD, "skip1", {"detected", "detected_unwiped"}),
        (
            {"str r0, [r1] @ wipe": ""},
            RELEASE,
            "r2.flip.1",
            {"detected", "detected_unwiped", "detected_faulty"},
        ),
        (
            {"str r0, [r1] @ wipe": "udf #0"},
            RELEASE,
            "r2.flip.1",
            {"crashed", "crashed_faulty"},
        ),
    ],
)
def test_each_outcome(edits, step, effect, expected):
    assert outcome(guarded.module(edits), step, effect) == expected


def test_a_wrong_counter_is_silent_or_noted_beside_a_detection():
    module = guarded.module()
    line = guarded.line_of(module, "@ advanced")
    findings = campaign(module, "ctr", models=["skip", "burst"], skip_keys=1).findings
    kinds = {(f.kind, f.model): f.example for f in findings if f.line == line}
    assert set(kinds) >= {("escaped", "skip"), ("detected_counter", "burst")}
    run = replay(module, kinds["escaped", "skip"])
    assert run.output == run.expected
    assert run.counter != run.expected_counter


def test_a_key_structure_is_judged_but_for_its_padding():
    module = toy.module("block.S", toy.before("bx lr @ encrypted", "str r2, [r1]"))
    assert outcome(module, 1, "skip1", "set_encrypt_key") == {"silent"}
    stray = "encrypt:0:0:5:r1.set.20004120"  # the repeated store lands on the key structure
    run = replay(module, stray)
    assert (run.output, run.key_structure_intact) == (run.expected, False)
    assert run.counts == FaultCounts(silent=1)
    twice = toy.module("block.S", {"@ set": "\nstr r2, [r0]"})
    assert outcome(twice, 2, "r0.flip.4", "set_encrypt_key") == {"correct"}


def test_a_skipped_return_runs_on_into_the_next_function():
    run = replay(toy.module("block.S"), "encrypt:0:0:5:skip1")
    assert run.counts.crashed  # the next function takes the ciphertext in r2 for a pointer
    assert "memory read" in run.ending


def test_the_generator_fills_its_buffer_and_takes_no_faults():
    draw = """push {r0-r2, lr}; sub sp, #8; movs r1, #0; str r1, [sp]
        mov r0, sp; movs r1, #4; bl toy_random
        ldr r3, [sp]; add sp, #8; pop {r0-r2, lr}; cbnz r3, 3f; udf #0
    3:  push {r0-r2, r4}"""
    module = guarded.module({"push {r0-r2, r4}": draw}, uses_random=True)
    counts = campaign(module, skip_keys=1).counts["encrypt"]
    assert counts["skip"].faults == counts["bit"].faults // (15 * 32) == RETURN + 1 + 11
    assert outcome(module, 6, "skip1") == {"crashed"}
    assert outcome(module, 6, "r1.set.ffffffff") == {"crashed"}


def test_every_finding_replays():
    module = guarded.module({"ldr r0, [r1] @ read back": "mov r0, r4", " /* @window */": ""})
    findings = {(f.kind, f.model): f for f in campaign(module).findings}.values()
    assert {finding.model for finding in findings} >= {"skip", "burst", "bit", "byte"}
    for finding in findings:
        run = replay(module, finding.example)
        assert (run.line, run.text) == (finding.line, finding.text)
        assert getattr(run.counts, finding.kind) == 1


def test_results_depend_on_the_seed_and_not_on_workers_or_other_models():
    module, settings = toy.module("block.S"), {"skip_keys": 4, "register_keys": 2}
    alone = campaign(module, "ctr", **settings)
    assert campaign(module, "ctr", workers=2, **settings) == alone
    pair = alone.counts["ctr"]["pair"]
    assert campaign(module, "ctr", models=["pair"], **settings).total == pair
    assert campaign(module, "ctr", models=["pair"], seed=1, **settings).total != pair


def test_code_that_is_wrong_without_a_fault_is_refused():
    with pytest.raises(CheckError, match="encrypt, with no fault, is wrong"):
        campaign(toy.module("block.S", {"add r2, r3": "sub r2, r3"}))


@pytest.mark.parametrize(
    "name",
    ["", "encrypt:0:0:1:skip5", "encrypt:0:0:99:skip1", "encrypt:0:0:1:a0.set.0", "x:0:0:1:skip1"],
)
def test_a_fault_that_does_not_exist_is_refused(name):
    with pytest.raises(InputError):
        replay(toy.module("block.S"), name)
