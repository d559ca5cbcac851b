"""Builds that forbid misaligned accesses, and cores in QEMU that trap them."""

import pytest

from roundsmith import Options
from support.building import CLANG, attempt, gcc, module, quietly, write
from support.platforms import PLATFORMS
from support.tools import require

STRICT = Options(strict_alignment=True)


@pytest.mark.parametrize(
    ("target", "compiler", "flag"),
    [
        ("cortex-m3", "gcc", "-mno-unaligned-access"),
        ("cortex-m4", "gcc", "-mno-unaligned-access"),
        ("armv7-neon", "gcc", "-mno-unaligned-access"),
        ("cortex-m4", "clang", "-mno-unaligned-access"),
        ("armv7-neon", "clang", "-mno-unaligned-access"),
        ("aarch64", "clang", "-mstrict-align"),  # GCC does not tell the preprocessor of it
    ],
)
def test_only_ordinary_code_in_a_strict_build_warns(target, compiler, flag, tmp_path):
    command = gcc(target) if compiler == "gcc" else [*CLANG, *PLATFORMS[target].clang_flags]
    write(
        tmp_path,
        module("speck-64-128", target),
        module("speck-64-128", target, "small", "q", STRICT),
    )
    quietly(tmp_path, *command, "-c", "p.S")
    quietly(tmp_path, *command, flag, "-c", "q.S")
    status, said = attempt(tmp_path, *command, flag, "-c", "p.S")
    assert (status, "warning" in said, "--strict-alignment" in said) == (0, True, True)


def test_a_core_that_cannot_run_the_file_is_not_sent_to_the_option(tmp_path):
    write(tmp_path, module("speck-64-128", "cortex-m3"))
    status, said = attempt(tmp_path, *gcc("cortex-m3", "-mthumb -mcpu=cortex-m0plus"), "-c", "p.S")
    assert status
    assert "--strict-alignment" not in said


WORK = r"""
#include "p.h"

static p_key key;
static uint8_t pool[3][400], aligned[300];

/* At every offset, one call must undo what pieces of odd lengths did. */
static int works(void)
{
    for (int at = 0; at < 16; at++) {
        uint8_t *text = pool[0] + at, *given = pool[1] + at;
        p_state *state = (p_state *)(pool[2] + at);
        p_set_encrypt_key(&key, given);
        p_ctr_init(state, given);
        p_ctr_update(&key, state, text, text, 3);
        p_ctr_update(&key, state, text + 3, text + 3, sizeof aligned - 3);
        p_ctr(&key, aligned, text, sizeof aligned, given);
        for (size_t i = 0; i < sizeof aligned; i++)
            if (aligned[i]) return 0;
        for (size_t i = 0; i < sizeof pool[0]; i++) pool[0][i] = 0;
    }
    return p_selftest() == P_OK;
}
"""
PASSED, TRAPPED = 0, 3
LEAVE = """
/* Semihosting's SYS_EXIT_EXTENDED. */
static void leave(uintptr_t status)
{
    uintptr_t block[] = {0x20026, status};
    register uintptr_t operation __asm__(FIRST) = 0x20, argument __asm__(SECOND) = (uintptr_t)block;
    __asm__ volatile(SEMIHOST : : "r"(operation), "r"(argument) : "memory");
}
void trapped(void) { leave(3); }
void run(void) { leave(works() ? 0 : 2); }
"""
CORTEX_M = """
#define FIRST "r0"
#define SECOND "r1"
#define SEMIHOST "bkpt 0xab"
void run(void), trapped(void);
void start(void)
{
    *(volatile uint32_t *)0xE000ED14 |= 1 << 3; /* CCR.UNALIGN_TRP */
    __asm__ volatile("dsb; isb");
    run();
}
extern char stack_top[];
__attribute__((section(".vectors"), used))
static void *const vectors[] = {stack_top, start, 0, trapped};
"""
ARMV7 = r"""
#define FIRST "r0"
#define SECOND "r1"
#define SEMIHOST "svc 0x123456"
__asm__(".pushsection .vectors, \"ax\"; .arm; .global start\n"
        "start: b 1f; .rept 3; b .; .endr; ldr sp, =stack_top; b trapped\n"
        "1: adr r0, start; mcr p15, 0, r0, c12, c0, 0\n"              /* VBAR */
        "mov r0, #0xf00000; mcr p15, 0, r0, c1, c0, 2; isb\n"         /* NEON on */
        "mov r0, #1 << 30; vmsr fpexc, r0\n"
        "mrc p15, 0, r0, c1, c0, 0; orr r0, #2; mcr p15, 0, r0, c1, c0, 0; isb\n" /* SCTLR.A */
        "ldr sp, =stack_top; b run; .ltorg; .popsection");
"""
AARCH64 = r"""
#define FIRST "x0"
#define SECOND "x1"
#define SEMIHOST "hlt 0xf000"
__asm__(".pushsection .vectors, \"ax\"; .global start\n"
        "start: adr x0, start; msr vbar_el1, x0\n"
        "mov x0, #3 << 20; msr cpacr_el1, x0\n"                         /* NEON on */
        "mrs x0, sctlr_el1; orr x0, x0, #2; msr sctlr_el1, x0; isb\n"   /* SCTLR.A */
        "ldr x0, =stack_top; mov sp, x0; b run; .ltorg\n"
        ".org 0x200; b trapped; .popsection");
"""
BOARDS = {
    "cortex-m4": (CORTEX_M, 0, "-mno-unaligned-access", "qemu-system-arm -M mps2-an386"),
    "armv7-neon": (
        ARMV7,
        0x4100_0000,
        "-mno-unaligned-access -marm",
        "qemu-system-arm -M virt -cpu cortex-a15 -nic none",
    ),
    "aarch64": (
        AARCH64,
        0x4100_0000,
        "-mstrict-align",
        "qemu-system-aarch64 -M virt -cpu cortex-a53 -nic none",
    ),
}
LAYOUT = """
ENTRY(start)
SECTIONS {
    .text %#x : { KEEP(*(.vectors)) *(.text* .rodata*) }
    .bss ALIGN(0x1000) : { *(.bss*) }
    stack_top = ALIGN(16) + 0x8000;
}
"""


@pytest.mark.parametrize("target", BOARDS)
def test_only_strict_code_runs_on_a_core_that_traps(target, tmp_path):
    startup, origin, flags, qemu = BOARDS[target]
    require(qemu.split()[0])
    write(tmp_path, main_c=WORK + startup + LEAVE, board_ld=LAYOUT % origin)
    bare = "-O1 -ffreestanding -nostdlib -static -fno-pie -Tboard.ld -Wl,--build-id=none"
    quiet = "-semihosting -display none -monitor none -serial none -kernel program"
    endings = []
    for options in (Options(), STRICT):
        write(tmp_path, module("crax-s-10", target, "fast", options=options))
        build = [*gcc(target), *flags.split(), *bare.split(), "main.c", "p.S", "-o", "program"]
        status, said = attempt(tmp_path, *build)
        assert status == 0, said
        endings.append(attempt(tmp_path, *qemu.split(), *quiet.split())[0])
    assert endings == [TRAPPED, PASSED]
