import pytest

from roundsmith.gen.simulation.emulator import Instruction
from roundsmith.isa.thumb.timing import cycles

RETURN_CYCLES = 3


def run(lines):
    """Instructions in a straight line, except that "..." stands for ones jumped over."""
    return [
        Instruction(4 * at, 4, *line.partition(" ")[::2])
        for at, line in enumerate([*lines.split("; "), "bx lr"])
        if line != "..."
    ]


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        ("eor.w r0, r1, r2, ror #3; uadd8 r0, r0, r1", 2),
        ("ldr r0, [r1]", 2),
        ("ldr r0, [r1]; ldrb.w r2, [r1, #4]; ldrh r3, [r1, r4, lsl #1]", 4),
        ("ldr r0, [r1]; ldr r2, [r0]", 4),
        ("ldr ip, [r1]; ldr r2, [r1, ip]", 4),
        ("ldr r0, [r1]; adds r3, #1; ldr r2, [r1]", 5),
        ("ldr r0, [r1], #4; ldr r2, [r3]", 4),
        ("ldr r0, [r1, #4]!; ldr r2, [r3]", 4),
        ("ldr r0, [r1]; ldr r2, [r3], #4", 3),
        ("str r0, [r1, #4]", 1),
        ("strb r0, [r1, r2]", 2),
        ("ldr r0, [r3]; str r0, [r1, r2]", 3),
        ("str r0, [r1]; ldr r2, [r3]", 3),
        ("ldr r0, [r1]; ldrd r2, r3, [r1]; ldr r0, [r1]; strd r2, r3, [sp], #8", 10),
        ("push.w {r4, r5, r6, lr}; ldm r0!, {r1, r2}", 8),
        ("bne #0x40; nop", 2),
        ("bne #0x40; ...; nop", 4),
        ("pop {r4, pc}; ...", 5),
        ("it eq; popeq {r4, pc}", 2),
    ],
)
def test_cycles(lines, expected):
    assert cycles(run(lines)) == expected + RETURN_CYCLES
