"""Lengths, the counter's limit, and states, with faults planted in hand-written code."""

from dataclasses import replace

import pytest

from roundsmith import CheckError
from roundsmith.gen.abi.module import STATUS_OK, STATUS_TOO_LONG
from roundsmith.gen.check.faults.campaign import Settings, replay, run_campaign
from roundsmith.gen.check.faults.scenario import piece_of
from roundsmith.gen.check.faults.subject import DeviceUnderTest
from roundsmith.gen.driver.jobs import plan
from support import guarded, toy

KEYS = range(20)
REFUSED = 4  # a key whose message needs a block past the last
# A state holds the nonce's last word, the first counter, the bytes done, a mark, and padding.
STREAMING = """
function toy_xor_init
    ldr r1, [r1, #8]
    str r1, [r0] @ keep the nonce
    str r2, [r0, #4]
    movs r3, #0
    str r3, [r0, #8] @ rewind
    str r3, [r0, #16] @ pad
    str r3, [r0, #12] @ unmark
    bx lr
end toy_xor_init

function toy_xor_update
    push {r4-r8}
    ldr r4, [sp, #20]
    ldr r7, [r1, #12]
    cbnz r7, 4f
    ldrd r5, r6, [r1, #4]
    cbz r4, 2f
    add r4, r6
    subs r7, r4, #1
    adds r7, r5, r7, lsr #2
    bcs 3f @ too far
    ldr r0, [r0]
    ldr r7, [r1]
    eor r0, r7
    add r0, r5
1:  add r7, r0, r6, lsr #2
    lsl r8, r6, #3
    ror r7, r8
    ldrb r8, [r3], #1
    eor r7, r8
    strb r7, [r2], #1
    adds r6, #1
    cmp r6, r4
    blo 1b
    str r6, [r1, #8] @ move on
    ldr r7, [r1, #8] @ read back
2:  movw r0, #0xC33C
    movt r0, #0x5AA5
    b 5f
3:  movw r0, #0x5AA5 @ refused
    movt r0, #0x3CC3
    b 5f
4:  movs r0, #0 @ fail
5:  pop {r4-r8}
    bx lr
end toy_xor_update
"""
READ_BACK = {"@ read back": "@ read back\ncmp r7, r4; bne 4f"}
MARKING = READ_BACK | {"movs r0, #0 @ fail": "str r1, [r1, #12]; movs r0, #0"}


def streaming(edits=None):
    plain, source = toy.module("stream.S"), STREAMING
    for old, new in (edits or {}).items():
        assert source.count(old) == 1, old
        source = source.replace(old, new)
    signatures = toy.interface(plain.cipher, also=("xor_init", "xor_update"))
    return replace(plain, source=plain.source + source, signatures=signatures, state_bytes=20)


def strike(module, function, text, effect="skip1", key=0):
    """Replay a fault at the first step on the line with `text`."""
    subject = DeviceUnderTest(module)
    lines = [subject.firmware.image.lines[at] for at in subject.golden(function, 0, key).path]
    return replay(
        module, f"{function}:0:{key}:{lines.index(guarded.line_of(module, text))}:{effect}"
    )


def outcome(run):
    return {name for name, count in vars(run.counts).items() if count}


def test_messages_have_every_kind_of_length_and_reach_the_limit():
    subject = DeviceUnderTest(replace(streaming(), batch_blocks=4))
    calls = [subject.golden("xor", 0, key).scenario for key in KEYS]
    assert len(calls[0].input) == 16 + 4 + 3
    assert {0, 1, 3, 4, 16, 17, 38} <= {len(call.input) for call in calls}
    ends = {(call.arguments[-1] + -(-len(call.input) // 4), call.expected_status) for call in calls}
    assert {(2**32, STATUS_OK), (2**32 + 1, STATUS_TOO_LONG)} <= ends


def test_updates_start_fresh_within_a_block_and_at_the_limit():
    module = streaming()
    subject, pieces = DeviceUnderTest(module), [piece_of(module, "xor_update", key) for key in KEYS]
    statuses = [subject.golden("xor_update", 0, key).scenario.expected_status for key in KEYS]
    starts = {(piece.start, status) for piece, status in zip(pieces, statuses, strict=True)}
    assert starts >= {(at, status) for at in (0, 2, 4) for status in (STATUS_OK, STATUS_TOO_LONG)}
    assert {0, 1, 3, 4, 8} <= {len(piece) for piece in pieces}


@pytest.mark.parametrize(("function", "text"), [("xor", "@ limit"), ("xor_update", "@ too far")])
def test_a_missed_limit_is_silent(function, text):
    run = strike(streaming(), function, text, key=REFUSED)
    assert (outcome(run), run.ending) == ({"silent"}, "It returns OK")
    run = strike(streaming(), function, text, "r9.flip.1", key=REFUSED)
    assert (outcome(run), run.ending) == ({"correct"}, "It returns TOO_LONG")


@pytest.mark.parametrize(
    ("function", "text"), [("xor", "adds r6, r5"), ("xor_update", "adds r7, r5")]
)
def test_a_false_limit_is_detected_and_harms_no_state(function, text):
    run = strike(streaming(), function, text, "r5.set.ffffffff")
    assert (outcome(run), run.ending) == ({"detected", "detected_unwiped"}, "It returns TOO_LONG")


@pytest.mark.parametrize(
    ("edits", "function", "text", "expected"),
    [
        ({}, "xor_init", "@ keep the nonce", {"silent"}),
        ({}, "xor_init", "@ rewind", {"silent"}),
        ({"@ pad": "\nmvns r1, r3; str r1, [r0, #16]"}, "xor_init", "mvns", {"correct"}),
        ({"@ pad": "\nstr r0, [r0, #12]"}, "xor_init", "@ unmark", {"detected"}),
        ({}, "xor_update", "@ move on", {"silent"}),
        (READ_BACK, "xor_update", "@ move on", {"detected", "detected_state"}),
        (MARKING, "xor_update", "@ move on", {"detected"}),
    ],
)
def test_a_state_is_judged_by_how_the_message_goes_on(edits, function, text, expected):
    run = strike(streaming(edits), function, text)
    assert outcome(run) == expected
    assert run.output == run.expected


def test_a_mark_that_wears_off_is_a_harm():
    forgets = {"cbnz r7, 4f": "cbz r7, 6f; movs r7, #0; str r7, [r1, #12]; b 4f\n6:"}
    run = strike(streaming(forgets | {"@ pad": "\nstr r0, [r0, #12]"}), "xor_init", "@ unmark")
    assert outcome(run) == {"detected", "detected_state"}
    assert "the next is wrong" in run.sequel


def test_a_state_that_forgets_the_limit_is_silently_wrong():
    """The right state refuses even one more byte. This one would use its keystream again."""
    run = strike(streaming(), "xor_update", "@ move on", key=10)
    assert (outcome(run), run.output) == ({"silent"}, run.expected)


def test_a_state_that_is_wrong_without_a_fault_is_refused():
    module = streaming({"str r6, [r1, #8] @ move on": ""})
    with pytest.raises(CheckError, match="xor_update, with no fault, is wrong"):
        run_campaign(module, Settings(functions=["xor_init"], models=["skip"], skip_keys=1))


def test_streaming_functions_are_tried_by_default_and_their_findings_replay():
    module = streaming(READ_BACK)
    report = run_campaign(module, Settings(models=["skip", "word"], skip_keys=5))
    assert list(report.counts) == ["set_encrypt_key", "xor", "xor_init", "xor_update"]
    findings = {(f.function, f.kind): f for f in report.findings if f.function.startswith("xor_")}
    assert {("xor_init", "escaped"), ("xor_update", "detected_state")} <= set(findings)
    for finding in findings.values():
        assert getattr(replay(module, finding.example).counts, finding.kind) == 1


@pytest.mark.parametrize("target", ["cortex-m4", "rv32i"])
def test_compiled_streaming_code_with_no_protection_escapes(target):
    module = plan("speck-64-128", target, "small", None)[0].compile()
    settings = Settings(functions=["ctr_init", "ctr_update"], models=["skip"], skip_keys=13)
    for counts in run_campaign(module, settings).counts.values():
        assert 0 < counts["skip"].escaped < counts["skip"].faults
