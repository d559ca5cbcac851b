"""The checks on ARMv6-M, each with a planted fault."""

import pytest

from roundsmith.gen.check.measure import measure_module
from roundsmith.gen.check.verify import verify_module
from support import toy
from support.toy import before, failure

FILE = "cortex-m0plus/stream.S"
SET, BLOCK = "str r2, [r0] // set", "adds r5, #1"
NOT_ARMV6_M = "is not one of ARMv6-M's computing instructions"


def thumb_2(code):
    return before(SET, f".arch armv7-m; {code}; .arch armv6-m")


def test_correct_code_with_literal_pools_passes():
    assert verify_module(toy.module(FILE))


@pytest.mark.parametrize(
    ("edits", "message"),
    [
        (thumb_2("cbz r0, 9f; nop; 9:"), NOT_ARMV6_M),
        (thumb_2("it eq; moveq r3, r3"), NOT_ARMV6_M),
        (thumb_2("movw r3, #1"), NOT_ARMV6_M),
        (thumb_2("b.w 9f; 9:"), NOT_ARMV6_M),
        (thumb_2("b 9f; ldr.w r3, [r0]; 9:"), NOT_ARMV6_M),  # though it never runs
        (before("4:  ldr r0", ".inst.n 0xb100"), NOT_ARMV6_M),  # after a pool
        (before(SET, "cpsid i"), NOT_ARMV6_M),
        (before(SET, "mrs r3, primask"), NOT_ARMV6_M),
        (before(SET, "eor r3, r3, r2, ror #1"), "does not build cleanly"),
        ({"load_word r2, r1, r3": "ldr r2, [r1]"}, "toy_set_encrypt_key+0x0 is misaligned"),
        (before(SET, "ldrh r3, [r1]"), "is misaligned"),
        (before(SET, "ldm r1!, {r3}"), "is misaligned"),
        (before(SET, "movs r3, #1; strh r2, [r0, r3]"), "is misaligned"),
        (before(SET, "mov r8, r2"), "does not restore r8"),
        (before(SET, "mov r3, sp; subs r3, #4; str r2, [r3]"), "below the stack pointer"),
        (before(SET, "add r2, ip"), "depends on more than the key"),
        (before(BLOCK, "cmp r0, #0; bmi 9f; nop; 9:"), "a secret decides the first branch"),
        (before(SET, ".short 0x46c0"), "runs into data, at toy_set_encrypt_key+0x14"),
        (before(SET, "b 9f; 9: .short 0x46c0"), "jumps out of the code"),
        (before(SET, "mov r3, pc; ldrb r3, [r3]"), "reads outside its buffers"),
        (before(SET, "adr r3, 8f; str r2, [r3]; b 9f; .balign 4; 8: .word 0; 9:"), "only read"),
    ],
)
def test_faults_are_caught(edits, message):
    assert message in failure(toy.module(FILE, edits), quick=True)


def test_the_cost_follows_the_manual():
    # Four loads, three shifts and ORs, a store and the return.
    assert measure_module(toy.module(FILE))["set_encrypt_key"].cycles == 4 * 2 + 3 * 2 + 2 + 2
