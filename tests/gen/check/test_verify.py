"""Correct toys pass, and each planted fault is caught by the check that is meant for it."""

import pytest

from roundsmith.gen.check.verify import verify_module
from support import toy
from support.toy import before, failure

LOAD, STORE, RETURN = "ldr r2, [r2] @ load", "str r2, [r1] @ store", "bx lr @ encrypted"
SET, STEP, COUNT = "str r2, [r0] @ set", "adds r4, #1 @ step", "movs r7, r3 @ count"


@pytest.mark.parametrize("file", ["block.S", "stream.S", "permutation.S", "permutation.c"])
def test_correct_code_passes(file):
    module = toy.module(file)
    assert 0 < verify_module(module, quick=True) < verify_module(module)


# The emulator remembers the stack pointer across stretches of code that cannot move it.
ON_STACK, BELOW = "b 8f; 8: ldr r3, [sp]; b 9f; 9: nop", "ldr r3, [sp, #-4]"


@pytest.mark.parametrize(
    ("edits", "message"),
    [
        (before(STORE, "mvn r2, r2"), "encrypt (vectors[0], 4 bytes at offset 0, in place): the"),
        ({"ror #27": "ror #26"}, "decrypt (vectors[0]"),
        (before(STORE, "strb r2, [r1, #4]"), "`strb r2, [r1, #4]` at toy_encrypt+0xa writes outs"),
        (before(LOAD, "ldrb r12, [r2, #-1]"), "reads outside its buffers"),
        (before(LOAD, "ldr r12, [r2, #1]"), "reads outside its buffers"),
        (before(LOAD, "ldr r12, [sp]"), "reads outside its buffers"),
        (before(LOAD, "ldr r12, [pc, #0]"), "reads outside its buffers"),
        (before(LOAD, "mvn r12, #3; ldr r12, [r12]"), "toy_encrypt+"),
        (before(LOAD, "str r3, [r0]"), "may only read"),
        ({LOAD: "ldr r12, [r2]; str r12, [r2]; mov r2, r12"}, "may only read"),
        (before(SET, "str r2, [r1]"), "may only read"),
        (before(SET, "str r2, [r0, #4]"), "set_decrypt_key (key at offset 0): `str"),
        ({LOAD: "ldr r2, [r1]"}, "output at offset"),
        (before(LOAD, "str r3, [r1]"), "in place): the output is wrong"),
        ({LOAD: "ldm r2, {r2, r12}"}, "reads outside"),
        ({LOAD: "ldm r2, {r2}"}, "is misaligned"),
        (before(LOAD, "str r3, [sp, #-4]"), "below the stack pointer"),
        (before(LOAD, "push {r3}; add sp, #4; ldr r3, [sp, #-4]"), "below the stack pointer"),
        *(
            (
                before(LOAD, f"push {{r2, r3}}; {ON_STACK}; {release}; {BELOW}"),
                "below the stack pointer",
            )
            for release in (
                *("pop {r3}", "add sp, #4", "ldr r3, [sp], #4", "ldr r3, [sp, #4]!"),
                *("ldm sp!, {r3}", "add r3, sp, #4; mov sp, r3"),
            )
        ),
        (before(LOAD, f"push {{r3}}; b 9f; 9: ldr r3, [sp]; {BELOW}"), "below the stack pointer"),
        (before(RETURN, "mov r11, #0"), "does not restore r11"),
        (before(RETURN, "sub sp, #8"), "does not restore the stack pointer"),
        (before(LOAD, "push {r3}; pop {r3}"), "uses 28 bytes of stack, but declares 24"),
        (before(LOAD, "sub sp, #32; str r3, [sp, #28]; add sp, #32"), "uses 32 bytes of stack"),
        ({"add r2, r3\n": "adc r2, r3\n"}, "the output is wrong"),
        (before(STORE, "add r2, r12"), "the output is wrong"),
        (before(STORE, "sub sp, #4; pop {r3}; add r2, r3"), "the output is wrong"),
        (before(SET, "ldr r3, [r0]; orr r2, r3"), "depends on more than the key"),
        (before(SET, "and r3, r1, #2; add r2, r3"), "depends on more than the key"),
        ({RETURN: "b ."}, "does not return: it loops at toy_encrypt+"),
        ({RETURN: "nop"}, "crashes"),
        ({RETURN: "adds r1, #1; bx r1"}, "jumps out of the code"),
        (before(RETURN, "bic lr, #1"), "toy cortex-m4 fast: encrypt"),
        (before(RETURN, "wfi"), "stops without returning"),
        ({"beq 2f @ no blocks": "nop"}, "encrypt_blocks (0 bytes"),
        ({"str r4, [r12] @ advanced": "nop"}, "leaves the counter at"),
        ({STEP: "movs r6, #1; uadd8 r4, r4, r6"}, "ff at offset 0): the output is wrong"),
        (before(STORE, "lsls r3, #1; bcc 1f; nop; 1:"), "a secret decides the first branch"),
        (before(STORE, "and r3, r2, #3; ldrb r3, [r0, r3]"), "a secret decides the address"),
        (before(RETURN, "it eq; moveq r0, r0"), "conditional"),
        (before(RETURN, "udiv r0, r0, r1"), "depends on its operands"),
        (before(RETURN, "cpsid i"), "changes the processor's state"),
        (before(RETURN, ".inst.w 0xee000a10"), "uses the FPU"),
        ({RETURN: "bx lr; .word 0xffffffff"}, "is data among the code"),
        (before(RETURN, "frobnicate r0"), "does not build cleanly: toy.S"),
        (before(RETURN, '.warning "careful"'), "warning: careful"),
        (before(RETURN, "bl memcpy"), "undefined symbol: memcpy"),
        ({"end toy_ctr": ""}, "toy_ctr is not a global function with a size"),
        ({".text.\\name": ".text.all"}, "of its own"),
    ],
)
def test_the_quick_checks_catch(edits, message):
    assert message in failure(toy.module(edits=edits), quick=True)


@pytest.mark.parametrize(
    ("edits", "message"),
    [
        (before("cbz r3, 3f", "cmp r3, #6; bne 9f; subs r3, #1; 9:"), "ctr (6 bytes"),
        ({COUNT: "ands r7, r3, #255"}, "encrypt_blocks (1032 bytes"),
        (
            before(STORE, "and r3, r1, #3; cmp r3, #2; bne 1f; mvn r2, r2; 1:"),
            "output at offset 2): the output is wrong",
        ),
        (
            before("ldr r4, [r12] @ counter", "and r4, r12, #2; add r0, r4"),
            "at offset 2): the output is wrong",
        ),
        # A carry out of two bytes, and no more, goes missing.
        (
            {STEP: "adds r4, #1; lsls r6, r4, #8; beq 9f; lsls r6, #8; bne 9f; sub r4, #65536; 9:"},
            "ffff at offset 0): the output is wrong",
        ),
        # The low byte's second wrap in one message goes missing.
        (
            {
                STEP: "adds r4, #1; lsls r6, r4, #24; bne 9f; ldr r6, [r12]; rev r6, r6; "
                "subs r6, r4, r6; cmp r6, #256; bls 9f; sub r4, #256; 9:"
            },
            "ctr (1047 bytes",
        ),
    ],
)
def test_only_the_full_checks_catch(edits, message):
    module = toy.module(edits=edits)
    verify_module(module, quick=True)
    assert message in failure(module)


@pytest.mark.parametrize(
    ("edits", "message"),
    [
        ({"bcs 4f @ limit": "nop"}, "xor (5 bytes at offset 0, in place, counter 0xffffffff"),
        ({"subs r6, r3, #1 @ last byte": "mov r6, r3"}, "returns TOO_LONG, not OK"),
        (before("movw r0, #0x5AA5 @ too long", "strb r0, [r1]"), "may only read"),
        ({"#0x5AA5 @ too long": "#0"}, "not TOO_LONG"),
        ({"#0xC33C @ ok": "#0"}, "not OK"),
        ({"adds r5, #1 @ step": "movs r6, #1; uadd16 r5, r5, r6"}, "the output is wrong"),
        (
            {"subs r6, r3, #1 @ last byte": "adds r6, r3, #3; bcs 3f; subs r6, r3, #1"},
            "xor (4294967295 bytes",
        ),
    ],
)
def test_faults_in_a_stream_cipher(edits, message):
    assert message in failure(toy.module("stream.S", edits))


def test_a_key_structure_must_survive_a_copy():
    edits = {
        SET: "str r2, [r0]; str r0, [r0, #4]",
        "b toy_set_encrypt_key": "ldr r2, [r1]; str r2, [r0]; bx lr",
        LOAD: "ldr r3, [r0, #4]; ldr r3, [r3]; ldr r2, [r2]",
    }
    assert "`ldr r3, [r3]`" in failure(toy.module(edits=edits), quick=True)


def test_only_declared_tables_may_be_indexed_by_a_secret():
    message = failure(toy.module("permutation.S", secret_tables=()), quick=True)
    assert "(toy_table+0x0), which is in no declared table" in message


def test_a_table_has_an_end():
    edits = before("ldrb r2, [r1, r2] @ look up", "ldrb r3, [r1, #256]")
    assert "reads outside" in failure(toy.module("permutation.S", edits), quick=True)


def test_a_table_gets_only_the_alignment_that_it_asks_for():
    edits = before("ldrb r2, [r1, r2] @ look up", "ldrd r3, r12, [r1]")
    assert "is misaligned" in failure(toy.module("permutation.S", edits), quick=True)


def test_a_key_structure_gets_only_the_alignment_of_its_type():
    edits = before(LOAD, "ldrd r3, r12, [r0]")
    assert verify_module(toy.module(edits=edits), quick=True)
    bytewise = {"uint32_t words[2]": "uint8_t bytes[8]"}
    assert "is misaligned" in failure(toy.module("block.S", edits, bytewise), quick=True)


def test_code_runs_on_the_core_of_its_target():
    edits = before(RETURN, ".inst.w 0xfa80f040")  # uadd8 r0, r0, r0, hidden from the assembler
    assert verify_module(toy.module(edits=edits), quick=True)
    assert "crashes" in failure(toy.module(edits=edits, target="cortex-m3"), quick=True)


@pytest.mark.parametrize(
    ("edits", "message"),
    [
        ({"words[2]": "words[3]"}, "the header should have sizeof(toy_key) = 8"),
        ({"STACK_BYTES 24": "STACK_BYTES 20"}, "the header should have TOY_STACK_BYTES = 24"),
        ({"#define TOY_KEY_BYTES 4": ""}, "TOY_KEY_BYTES"),
        ({"size_t length, uint8_t *counter": "uint8_t *counter, size_t length"}, "incompatible"),
    ],
)
def test_a_header_must_be_true(edits, message):
    assert message in failure(toy.module(header_edits=edits), quick=True)


def test_every_promised_function_must_exist():
    signatures = toy.interface(toy.block_cipher())
    missing = toy.module("stream.S", signatures=signatures, decrypt_key_bytes=4)
    assert "toy_encrypt is not a global function" in failure(missing)


def test_no_other_function_may_be_exported():
    signatures = toy.interface(toy.block_cipher())
    del signatures["ctr"]
    assert "exports toy_ctr, which is not in" in failure(toy.module(signatures=signatures))


def test_c_is_held_to_warnings_and_to_its_answers():
    unused = {"uint32_t sum = 0;": "uint32_t sum = 0, unused;"}
    assert "unused variable" in failure(toy.module("permutation.c", unused), quick=True)
    wrong = {"{{1, 4}}": "{{2, 4}}"}
    assert "the output is wrong" in failure(toy.module("permutation.c", wrong), quick=True)


@pytest.mark.parametrize(
    "planted",
    [
        "volatile row copy = *chosen; (void)copy;",
        "for (size_t at = 1, end = count - 1; at < end; at++) state[at] = 0;",
    ],
)
def test_c_gets_no_library(planted):
    edits = {"uint32_t sum = 0;": f"uint32_t sum = 0; {planted}"}
    assert "undefined symbol: __aeabi_mem" in failure(
        toy.module("permutation.c", edits), quick=True
    )


def test_a_description_is_interpreted_on_every_case_if_asked():
    def reference(block, key):
        return bytes(4) if block == b"\xff" * 4 else toy.reference(block, key)

    module = toy.module(cipher=toy.block_cipher(reference=reference))
    assert "the output is wrong" in failure(module)
    assert "but the reference gives 00000000" in failure(module, also_interpret=True)
