"""Faults planted in how masked code sets, refreshes and holds its structures are caught."""

import re
from dataclasses import replace

import pytest

from roundsmith import Options
from roundsmith.gen.check.cases import Cases
from roundsmith.gen.check.driver import Driver
from roundsmith.gen.check.oracle import oracle_for
from roundsmith.gen.check.program import build_program
from roundsmith.gen.check.verify import verify_module
from support import toy
from support.building import module
from support.toy import before, failure

NEW_MASK = "ldr r0, [sp] @ new mask"
MASK = "ldr r3, [r0]\n"


@pytest.mark.parametrize(
    ("edits", "message"),
    [
        ({"eor r2, r0 @ the other": "eor r2, r2, r0, ror #8"}, "no longer give the same secret"),
        ({NEW_MASK: "ldrh r0, [sp]"}, "byte 2 of the structure keeps its old mask"),
        ({NEW_MASK: "ldrh r0, [sp]; bfi r0, r0, #16, #16"}, "get no random byte of their own"),
        ({"movs r2, #0 @ forget the share": ""}, "refresh_key: leaves a secret in scratch"),
        ({"str r0, [sp] @ forget the new mask": ""}, "refresh_key: leaves a secret or a mask"),
        (before("eor r1, r0 @ one share", "cbz r1, 9f; nop; 9:"), "refresh_key: a secret decides"),
        ({NEW_MASK: f"{NEW_MASK}\nstr r0, [r4, #8]"}, "writes outside its buffers"),
        ({MASK: "ldrh r3, [r0]; str r3, [r0]\n"}, "byte 6 of the structure holds a secret with no"),
    ],
)
def test_a_fault_in_a_cipher_is_caught(edits, message):
    assert message in failure(toy.masked(edits), quick=True)


@pytest.mark.parametrize(("stuck", "byte"), [("#0", "0x00"), ("#-1", "0xff")])
def test_a_result_that_depends_on_the_generator_is_caught(stuck, byte):
    edits = before("ldrd r0, r1, [r4]", f"ldr r0, [sp]; cmp r0, {stuck}; bne 9f; adds r5, #1; 9:")
    assert f"if every random byte is {byte}" in failure(toy.masked(edits), quick=True)


def test_a_refresh_that_changes_a_result_is_caught():
    """Here the shares are summed, so an XOR into both is no refresh."""
    edits = {
        "eors r2, r3": "sub r2, r3",
        "eors r0, r1": "add r0, r1",
        "ldr r2, [r2] @ second share": "ldr r2, [r2]; eor r2, r1; sub r2, r1",
    }
    assert "xor (after refresh_key" in failure(toy.masked(edits), quick=True)


def mac():
    options = Options(mode="cmac", only=("mac", "final", "refresh_key"))
    return module("speck-64-128", "cortex-m3", "masked", options=options)


def followed(made, function, code):
    """Run `code` after the function. It finds the first three arguments in r4 to r6."""
    has_fifth = len(made.signatures[function].parameters) > 4  # which is on the stack
    wrapper = f"""
        push {{r4-r6, lr}}; mov r4, r0; mov r5, r1; mov r6, r2
        {"ldr r12, [sp, #16]" if has_fifth else "mov r12, #0"}; str r12, [sp, #-8]!
        bl 91f
        mov r12, #0; str r12, [sp], #8
        {code}
        pop {{r4-r6, pc}}
    91:"""
    source, count = re.subn(rf"(?m)^p_{function}:$", rf"\g<0>{wrapper}", made.source)
    assert count == 1
    stack = made.stack_bytes + 24
    header = re.sub(r"(P_STACK_BYTES) \d+", rf"\1 {stack}", made.header)
    return replace(made, source=source, header=header, stack_bytes=stack)


def unmasking(pointer, at, apart):
    return f"""ldr r1, [{pointer}, #{at}]; ldr r2, [{pointer}, #{at + apart}]; eor r1, r2
        str r1, [{pointer}, #{at}]; mov r1, #0; mov r2, #0; str r2, [{pointer}, #{at + apart}]"""


def test_a_masked_construction_passes():
    assert verify_module(mac(), quick=True)


@pytest.mark.parametrize(
    ("function", "code", "message"),
    [
        ("set_key_shares", "ldrb r1, [r6]", "set_key_shares: leaves a secret in scratch"),
        ("set_key_shares", "ldr r1, [r4, #8]; mvn r1, r1; str r1, [r4, #8]; mov r1, #0", "shares,"),
        ("set_key_shares", "movw r0, #0xC33C; movt r0, #0x5AA5", "returns OK, not BAD_LENGTH"),
        ("mac", "ldr r1, [r4, #8]; str r1, [sp, #-8]!; add sp, #8; mov r1, #0", "on the stack"),
        ("refresh_key", "ldrb r1, [r4]; eor r1, #4; strb r1, [r4]; mov r1, #0", "then refreshed"),
    ],
)
def test_a_fault_in_a_construction_is_caught(function, code, message):
    assert message in failure(followed(mac(), function, code), quick=True)


def test_a_plain_word_in_a_key_or_a_state_is_caught():
    made = mac()
    for function, code in (
        ("set_key_shares", unmasking("r4", 8, made.key_bytes // 2)),
        ("update", unmasking("r5", 4, made.state_bytes // 2)),
    ):
        message = failure(followed(made, function, code), quick=True)
        assert re.search(rf"{function}: byte \d of the structure holds a secret with no", message)


def counter_mode():
    return module(
        "speck-64-128", "cortex-m3", "masked", options=Options(only=("ctr", "ctr_update"))
    )


def test_plain_keystream_in_a_state_is_caught():
    made = counter_mode()
    code = unmasking("r5", 4, made.state_bytes - made.cipher.block_bytes - 4)
    message = failure(followed(made, "ctr_update", code), quick=True)
    assert "ctr_update: byte 4 of the structure holds a secret with no mask" in message


def test_the_quick_cases_lie_on_both_sides_of_the_change_of_engine():
    made = counter_mode()
    (blocks,), platform = made.thresholds, made.platform()
    assert f"From {blocks} blocks" in made.header
    below = (blocks - 1) * made.cipher.block_bytes
    cases = {
        len(each.data): each for each in Cases(made, platform, oracle_for(made.cipher)).quick()
    }
    driver = Driver(build_program(made, platform))
    words, slices = (driver.run(cases[n], traced=True).run.stack_bytes for n in (below, below + 1))
    assert 2 * words < slices


@pytest.mark.exhaustive
@pytest.mark.parametrize("mode", [None, "cbc"])
def test_a_header_promises_no_batches_to_a_function_that_chains(mode):
    header = module("speck-64-128", "cortex-m3", "masked", options=Options(mode=mode)).header
    prose = " ".join(header.replace("*", "").split())
    assert "they run in bitsliced batches" in prose
    assert ("chains its blocks uses no batches" in prose) == (mode == "cbc")
