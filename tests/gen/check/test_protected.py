"""Variants that return a status, call the user's generator, or take their key in shares."""

import pytest

from roundsmith.gen.check.driver import Case, Driver
from roundsmith.gen.check.program import build_program
from roundsmith.gen.check.verify import verify_module
from support import toy
from support.platforms import PLATFORMS
from support.toy import before, failure

FRESH, WIPE = "bl toy_random @ fresh mask", "5:  str r0, [sp] @ wipe"
JOIN = "eors r0, r1"
BRANCH_ON_MASK = before(JOIN, "ldr r2, [sp]; eor r2, r2, r2, lsl #1; lsls r2, #2; bcc 9f; nop; 9:")


def test_correct_masked_code_passes():
    assert verify_module(toy.masked())


@pytest.mark.parametrize(
    ("edits", "message"),
    [
        ({WIPE: "5:"}, "leaves a secret or a mask on the stack, 21 bytes below"),
        ({WIPE: "5:", JOIN: f"{JOIN}; str r0, [sp]"}, "leaves a secret or a mask on the stack"),
        ({"movs r3, #0 @ forget the mask": ""}, "leaves a secret in scratch register 3"),
        ({"ldr r2, [r2] @ second share": "movs r2, #0"}, "(key set from shares, 4 bytes"),
        ({"#4 @ mask length": "#9"}, "asks toy_random to fill memory outside its buffers"),
        ({"mov r0, sp @ buffer": "mov r0, r4"}, "to fill memory outside"),
        ({"mov r0, sp @ buffer": "sub r0, sp, #4"}, "to fill memory outside"),
        ({FRESH: f"sub sp, #4; {FRESH}\nadd sp, #4"}, "on a misaligned stack"),
        ({"mov r2, r6": ""}, "`ldrb r7, [r2], #1` at toy_xor"),
        (BRANCH_ON_MASK, "a secret decides the first branch"),
    ],
)
def test_faults_are_caught(edits, message):
    assert message in failure(toy.masked(edits), quick=True)


def test_random_bytes_are_secret_only_where_they_are_masks():
    edits = BRANCH_ON_MASK | {WIPE: "5:"}
    assert verify_module(toy.masked(edits, protection="fault-2way"), quick=True)


def test_the_generator_must_be_declared():
    assert "undefined symbol: toy_random" in failure(toy.masked(uses_random=False), quick=True)
    assert "toy_random" in failure(toy.module("stream.S", uses_random=True), quick=True)


def test_the_generator_can_be_replaced_and_costs_its_return():
    driver = Driver(build_program(toy.masked(), PLATFORMS["cortex-m4"]))
    driver.random = lambda length: b"\x0f" * length
    outcome = driver.run(
        Case(driver.module.signatures["set_encrypt_key"], b"\xff" * 4), traced=True
    )
    assert outcome.output == b"\x0f" * 4 + b"\xf0" * 4
    assert (outcome.run.random_bytes, outcome.run.stack_bytes) == (4, 16)
    # Push 5, a move, a call and its return 3 + 3, pop 5, loads 3, four more, and a return.
    assert driver.machine.cycles(outcome.run) == 5 + 1 + 6 + 5 + 3 + 4 + 3


def test_every_function_of_a_fault_variant_returns_a_status():
    header = {"void toy_permute": "uint32_t toy_permute"}
    ok = before("bx lr", "movw r0, #0xC33C; movt r0, #0x5AA5")
    assert verify_module(toy.module("permutation.S", ok, header, status=True), quick=True)
    assert "not OK" in failure(toy.module("permutation.S", {}, header, status=True), quick=True)
    assert "incompatible" in failure(toy.module("permutation.S", ok, status=True), quick=True)
