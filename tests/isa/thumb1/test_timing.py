import pytest

from roundsmith.gen.simulation.emulator import Instruction
from roundsmith.isa.thumb1.timing import cycles

RETURN_CYCLES = 2


def run(lines):
    """Instructions in a straight line, except that "..." stands for ones jumped over."""
    return [
        Instruction(2 * at, 2, *line.partition(" ")[::2])
        for at, line in enumerate([*lines.split("; "), "bx lr"])
        if line != "..."
    ]


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        ("eors r0, r1; muls r0, r1, r0; mov r8, r0; bics r0, r1", 4),
        ("ldr r0, [r1]; ldrb r2, [r1, #4]; ldr r3, [pc, #8]", 6),
        ("str r0, [sp, #4]; strh r0, [r1, r2]", 4),
        ("ldm r0!, {r1}; stm r0!, {r1, r2, r3}", 6),
        ("push {r4, r5, lr}; pop {r4, r5}", 7),
        ("pop {r4, pc}; ...", 5),
        ("bls #0x40; nop", 2),
        ("bls #0x40; ...; nop", 3),
        ("b #0x2", 2),
        ("bl #0x40; ...; blx r3; ...", 5),
        ("mov pc, r3; ...", 2),
    ],
)
def test_cycles(lines, expected):
    assert cycles(run(lines)) == expected + RETURN_CYCLES
