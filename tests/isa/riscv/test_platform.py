"""The checks on RV32I, each with a planted fault."""

import pytest

from roundsmith.gen.check.measure import measure_module
from roundsmith.gen.check.verify import verify_module
from support import toy
from support.toy import before, failure

FILE = "rv32i/stream.S"
SET, BLOCK = "sw t0, 0(a0) // set", "addi a5, a5, 1"
NOT_BASE = "is not one of RV32I's computing instructions"


def test_correct_code_passes():
    assert verify_module(toy.module(FILE))


@pytest.mark.parametrize(
    ("edits", "message"),
    [
        (before(SET, ".option arch, +m; mul t1, t1, t1"), NOT_BASE),
        (before(SET, ".option arch, +c; c.mv t1, t2; c.nop; .option norvc"), NOT_BASE),
        (before(SET, ".option arch, +zicsr; csrci mstatus, 8"), NOT_BASE),
        (before(SET, "ecall"), NOT_BASE),
        (before(SET, "mul t1, t1, t1"), "does not build cleanly"),
        (before(SET, "mv t1, gp; li gp, 0; mv gp, t1"), "writes gp"),
        (before(SET, "xor tp, tp, t0; xor tp, tp, t0"), "writes tp"),
        ({"jal t6, toy_load // key": "lw t0, 0(a1)"}, "`lw t0, 0(a1)` at toy_set_encrypt_key+0x4"),
        (before(SET, "lhu t1, 0(a1)"), "is misaligned"),
        (before(SET, "sh t0, 1(a0)"), "is misaligned"),
        (before(SET, "li s11, 0"), "does not restore s11"),
        (before(SET, "sw t0, -4(sp)"), "below the stack pointer"),
        (
            before(SET, "addi sp, sp, -4; j 8f; 8: sw t0, 0(sp); addi sp, sp, 4; sw t0, -4(sp)"),
            "below the stack pointer",
        ),
        (before(SET, "addi sp, sp, -32; sw t0, 0(sp); addi sp, sp, 32"), "uses 32 bytes of stack"),
        (before(SET, "add t0, t0, t5"), "depends on more than the key"),
        (before(BLOCK, "bltz a0, 9f; nop; 9:"), "a secret decides the first branch"),
        ({"ret // stored": "nop"}, "crashes"),
    ],
)
def test_faults_are_caught(edits, message):
    assert message in failure(toy.module(FILE, edits), quick=True)


def test_the_cost_is_the_number_of_instructions():
    # Two, the load's 2 + 4 * 5 + 1, a tail call that the linker cuts to a jump, and two.
    assert measure_module(toy.module(FILE))["set_encrypt_key"].cycles == 2 + 23 + 1 + 2
