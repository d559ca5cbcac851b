"""Branch protection, unwind tables and execute-only code follow the flags of the user's build."""

import pytest

from support.building import (
    CLANG,
    CLANG_HEADERS,
    EMULATORS,
    attempt,
    elf,
    gcc,
    module,
    quietly,
    symbols,
    write,
)
from support.platforms import PLATFORMS
from support.tools import require

LLD = [*CLANG[:-1], "ld.lld"]
ARMV8_1_M = [*CLANG, "--target=thumbv8.1m.main-none-eabi", "-mcpu=cortex-m85"]
ARM64_LINUX = [*CLANG, "--target=aarch64-linux-gnu"]
CODE, PURE_CODE = 4, 0x2000_0000  # flags of a section
USER = '#include "p.h"\nint main(void) { return p_selftest() != P_OK; }\n'


def code_sections(path):
    return [each for each in elf(path).iter_sections() if each["sh_flags"] & CODE]


def functions(path):
    """The bytes of each, from an object file."""
    return {each.name: each.data() for each in code_sections(path) if each["sh_size"]}


@pytest.mark.parametrize("variant", ["small", "fault-hardened", "masked"])
def test_thumb_has_landing_pads_only_when_asked(variant, tmp_path):
    write(tmp_path, module("speck-64-128", "cortex-m4", variant))
    quietly(tmp_path, *ARMV8_1_M, "-c", "p.S", "-o", "plain.o")
    quietly(tmp_path, *ARMV8_1_M, "-mbranch-protection=standard", "-c", "p.S", "-o", "padded.o")
    plain, padded = (functions(tmp_path / name) for name in ("plain.o", "padded.o"))
    assert padded == {name: bytes.fromhex("aff30f80") + code for name, code in plain.items()}

    def claims(name):
        attributes = elf(tmp_path / name).get_section_by_name(".ARM.attributes").data()
        return [bytes([tag, 1]) in attributes for tag in (74, 76)]  # BTI_use, PACRET_use

    assert (claims("plain.o"), claims("padded.o")) == ([False, False], [True, False])


@pytest.mark.parametrize(
    ("protection", "features", "hints", "in_leaves"),
    [
        ("none", 1, (), False),
        ("bti", 1, (), False),
        ("gcs", 5, (), False),
        ("pac-ret", 3, (25, 29), False),
        ("standard", 7, (25, 29), False),
        ("pac-ret+b-key+leaf", 3, (27, 31), True),
    ],
)
def test_the_aarch64_note_says_what_the_code_does(protection, features, hints, in_leaves, tmp_path):
    write(tmp_path, module("speck-64-128", "aarch64"))
    quietly(tmp_path, *ARM64_LINUX, f"-mbranch-protection={protection}", "-c", "p.S")
    assert elf(tmp_path / "p.o").get_section_by_name(".note.gnu.property").data()[24] == features
    kinds = set()
    for code in functions(tmp_path / "p.o").values():
        words = [int.from_bytes(code[at : at + 4], "little") for at in range(0, len(code), 4)]
        calls = any(word >> 26 == 0b100101 for word in words)
        used = [word >> 5 & 127 for word in words if word & ~0xFE0 == 0xD503201F]
        assert tuple(hint for hint in used if hint != 34) == (hints if calls or in_leaves else ())
        kinds.add(calls)
    assert kinds == {False, True}


def test_lld_finds_no_protection_missing(tmp_path):
    write(tmp_path, module("speck-64-128", "aarch64"))
    reports = ["-z", "gcs-report=error", "-z", "bti-report=error", "-z", "pac-plt"]
    link = [*LLD, "-shared", *reports, "p.o", "-o", "p.so"]
    quietly(tmp_path, *ARM64_LINUX, "-mbranch-protection=standard", "-c", "p.S")
    quietly(tmp_path, *link)
    quietly(tmp_path, *ARM64_LINUX, "-c", "p.S")
    assert "GCS" in attempt(tmp_path, *link)[1]


CRASH = r"""
#include <execinfo.h>
#include <signal.h>
#include <unistd.h>
#include "p.h"

static void *in_main;

static void on_fault(int number)
{
    void *frames[16];
    for (int at = backtrace(frames, 16); at--;)
        if (frames[at] == in_main || (char *)frames[at] + 1 == in_main) _exit(0);
    _exit(number);
}

__attribute__((noinline)) static int crash(size_t length)
{
    static uint8_t in[1024], counter[P_BLOCK_BYTES];
    static p_key key;
    in_main = __builtin_return_address(0);
    if (p_selftest() == P_OK) p_ctr(&key, (uint8_t *)16, in, length, counter);
    return 1;
}

int main(int count, char **lengths)
{
    signal(SIGSEGV, on_fault);
    return 1 + crash(count > 1 && lengths[1][0] == 'l' ? 1024 : P_BLOCK_BYTES);
}
"""


@pytest.mark.parametrize(
    ("target", "assembler"),
    [
        ("armv7-neon", []),
        ("armv7-neon", [*CLANG, "--target=armv7a-linux-gnueabihf"]),
        ("aarch64", [*ARM64_LINUX, "-mbranch-protection=standard"]),
        ("aarch64", ["aarch64-linux-gnu-gcc", "-mbranch-protection=pac-ret+b-key+leaf"]),
    ],
    ids=["armv7-gcc", "armv7-clang", "aarch64-clang", "aarch64-gcc"],
)
def test_backtrace_passes_through_scalar_and_vector_code(target, assembler, tmp_path):
    require(EMULATORS[target])
    compiler = gcc(target)
    write(tmp_path, module("speck-64-128", target, "fast"), main_c=CRASH)
    quietly(tmp_path, *(assembler or compiler), "-c", "p.S")
    quietly(tmp_path, *compiler, "-O1", "-funwind-tables", "-static", "main.c", "p.o", "-o", "run")
    for length in ("short", "long"):
        quietly(tmp_path, EMULATORS[target], "./run", length)


@pytest.mark.parametrize("target", ["cortex-m0plus", "cortex-m4", "armv7-neon"])
def test_a_bare_link_needs_no_unwinder(target, tmp_path):
    layout = "SECTIONS { . = 0x10000; .text : { *(.text*) } }"
    write(tmp_path, module("speck-64-128", target), main_c=USER, layout_ld=layout)
    bare = ["-ffreestanding", "-nostdlib", "-static", "-Tlayout.ld", "-Wl,-e,main"]
    quietly(tmp_path, *gcc(target), *bare, "main.c", "p.S", "-o", "program")
    tables = list(elf(tmp_path / "program").iter_sections("SHT_ARM_EXIDX"))
    assert bool(tables) == (target == "armv7-neon")  # whose compiler is for Linux


def is_execute_only(path):
    (segment,) = (each for each in elf(path).iter_segments("PT_LOAD") if each["p_flags"] & 1)
    return segment["p_flags"] == 1


@pytest.mark.parametrize("order", [["main.c", "p.S"], ["p.S", "main.c"]], ids=" ".join)
def test_gcc_links_pure_code(order, tmp_path):
    layout = "SECTIONS { .text 0x10000 : { *(.text*) } .rodata 0x80000 : { *(.rodata*) } }"
    write(tmp_path, module("aes-128", "cortex-m4"), main_c=USER, layout_ld=layout)
    compiler = [*gcc("cortex-m4"), "-mpure-code", "-ffreestanding"]
    quietly(tmp_path, *compiler, "-c", "p.S")
    flags = {each.name: each["sh_flags"] for each in code_sections(tmp_path / "p.o")}
    assert ".text" in flags
    assert all(each & PURE_CODE for each in flags.values())
    quietly(tmp_path, *compiler, "-nostdlib", "-Tlayout.ld", "-Wl,-e,main", *order, "-o", "program")
    assert is_execute_only(tmp_path / "program")


@pytest.mark.parametrize("target", ["cortex-m3", "armv7-neon", "aarch64"])
def test_lld_links_execute_only_code_when_the_c_is(target, tmp_path):
    write(tmp_path, module("aes-128", target), main_c=USER)
    compiler = [*CLANG, *PLATFORMS[target].clang_flags, "-ffreestanding", *CLANG_HEADERS]
    for flags in (["-mexecute-only"], []):
        for source in ("main.c", "p.S"):
            quietly(tmp_path, *compiler, *flags, "-Wno-unused-command-line-argument", "-c", source)
        quietly(tmp_path, *LLD, "-e", "main", "p.o", "main.o", "-o", "program")
        assert "p_selftest" in symbols(tmp_path / "program")
        assert is_execute_only(tmp_path / "program") == bool(flags)
