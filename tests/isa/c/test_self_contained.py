"""Portable C needs no library, shares a translation unit, and takes every option."""

import itertools
import re

import pytest

import roundsmith
from roundsmith import Options
from roundsmith.gen.check.verify import verify_module
from support.building import (
    CLANG,
    CLANG_HEADERS,
    DESCRIPTIONS,
    attempt,
    gcc,
    module,
    quietly,
    symbols,
    write,
)
from support.matrix import cells

EXHAUSTIVE = pytest.mark.exhaustive
CORES = {
    "m0plus": ("cortex-m4", "-mcpu=cortex-m0plus -mthumb", "thumbv6m-none-eabi"),
    "m4": ("cortex-m4", "-mcpu=cortex-m4 -mthumb", "thumbv7em-none-eabi"),
    "rv32i": ("rv32i", "-march=rv32i -mabi=ilp32", "riscv32"),
    "avr": ("avr", "-mmcu=atmega128", "avr"),
}
# On AVR these come from libgcc: the start-up copy of tables, and arithmetic on wide words.
AVR_SUPPORT = re.compile(r"__do_copy_data|__\w+di[23](_s8)?|__mulsi3|__bswapsi2")
CIPHERS = sorted({cell.cipher for cell in cells()})
CONSTRUCTIONS = ("ascon-aead128", "chacha20-poly1305", "aes-128-gcm", "lea-128-ccm", "hight-eax")


def needed(folder, core, compiler, flags, source="p.c"):
    """The symbols that `source` leaves undefined."""
    target, core_flags, triple = CORES[core]
    if compiler == "gcc":
        # Debian's compiler for RISC-V has no C library, and so no hosted <stdint.h>.
        write(folder, stdint_h="#include <stdint-gcc.h>\n")
        command = [*gcc(target, core_flags), *(["-I."] if core == "rv32i" else [])]
    else:
        command = [*CLANG, f"--target={triple}", *core_flags.split(), *CLANG_HEADERS, "-w"]
    quietly(folder, *command, *flags.split(), "-c", source, "-o", "p.o")
    found = symbols(folder / "p.o")
    undefined = [name for name in found if name and found[name]["st_shndx"] == "SHN_UNDEF"]
    return [name for name in undefined if not (core == "avr" and AVR_SUPPORT.fullmatch(name))]


def builds():
    """Each compiler and core, with levels in turn; with --exhaustive, with every level."""
    levels = ["-Os", "-O3", "-O0", "-O2"]
    for turn, (compiler, core) in enumerate(itertools.product(["gcc", "clang"], CORES)):
        for level, mode in itertools.product(levels, ["", " -ffreestanding"]):
            usual = not mode and level == levels[(turn + turn // 4) % 4 if core != "avr" else 0]
            # Clang's register allocator for AVR gives up on ordinary C at -O0.
            if (compiler, core, level) != ("clang", "avr", "-O0"):
                yield pytest.param(core, compiler, level + mode, marks=[] if usual else EXHAUSTIVE)


@pytest.mark.parametrize(("core", "compiler", "flags"), list(builds()))
@pytest.mark.parametrize(
    ("cipher", "variant"),
    [
        pytest.param(
            *pair, marks=[] if pair in {("chacha20", "small"), ("hight", "small")} else EXHAUSTIVE
        )
        for pair in itertools.product([*CIPHERS, *CONSTRUCTIONS], ["small", "fast"])
    ],
)
def test_no_library_is_called(cipher, variant, core, compiler, flags, tmp_path):
    write(tmp_path, module(cipher, "c", variant))
    assert needed(tmp_path, core, compiler, flags) == []


def test_a_length_in_a_wide_field_calls_no_library(tmp_path):
    write(tmp_path, module("chacha20-poly1305", "c", "small"))
    assert needed(tmp_path, "avr", "clang", "-Os") == []


def test_wide_rotations_call_no_library(tmp_path):
    write(tmp_path, module(str(DESCRIPTIONS / "speck_128_128.py"), "c"))
    assert needed(tmp_path, "m0plus", "clang", "-O0") == []


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_a_plain_loop_would_call_the_library(compiler, tmp_path):
    made = module("chacha20", "c")
    write(tmp_path, made)
    write(tmp_path, p_c=made.source.replace("volatile ", "").replace("((no_builtin))", "(())"))
    assert any("mem" in name for name in needed(tmp_path, "m0plus", compiler, "-Os"))


def test_clang_calls_no_library_for_fills_that_only_it_can_see(tmp_path):
    made = module("chacha20", "c")
    write(tmp_path, made)
    write(tmp_path, p_c=made.source.replace("volatile ", ""))
    assert needed(tmp_path, "m0plus", "clang", "-Os") == []


WIPING = """
#include "p.c"
void forget(void) { p_key k; p_wipe_key(&k); }
"""


@pytest.mark.parametrize(("qualifier", "survives"), [("volatile ", True), ("", False)])
def test_a_wipe_of_a_dead_key_survives_inlining(qualifier, survives, tmp_path):
    made = module("chacha20", "c")
    write(tmp_path, made, main_c=WIPING)
    write(tmp_path, p_c=made.source.replace("volatile ", qualifier))
    quietly(tmp_path, *gcc("cortex-m4"), "-O3", "-S", "main.c")
    forget = (tmp_path / "main.s").read_text().partition("\nforget:")[2]
    assert ("strb" in forget) == survives


CALLER = """
#include "a.h"
#include "b.h"
int plain(void);
int main(void) { return a_selftest() != A_OK || b_selftest() != B_OK || plain(); }
"""
PLAIN_CALLER = """
unsigned a_selftest(void), b_selftest(void);
int plain(void) { return a_selftest() != b_selftest(); }
"""


@pytest.fixture(scope="module")
def two_ciphers(tmp_path_factory):
    folder = tmp_path_factory.mktemp("two")
    for prefix, cipher in {"a": "speck-64-128", "b": "crax-s-10"}.items():
        how = {"target": "c", "variant": "small", "openmp": True, "verify": False}
        roundsmith.emit(cipher, prefix=prefix, directory=folder, **how)
    write(folder, main_c=CALLER, plain_c=PLAIN_CALLER)
    return folder


@pytest.mark.parametrize("compiler", ["gcc", "gcc -flto", "gcc -DA_PLAIN_NAMES", "clang"])
@pytest.mark.parametrize(
    "order",
    [
        "a.c b.c a_parallel.c b_parallel.c",
        "a.h b.h b.c a.c a_parallel.c b_parallel.c",
        "b_parallel.c a.c b.c a_parallel.c a.h",
    ],
)
def test_files_share_a_translation_unit(order, compiler, two_ciphers):
    """Both names of each function must still link from other units."""
    write(two_ciphers, unit_c="".join(f'#include "{name}"\n' for name in order.split()))
    name, *flags = compiler.split()
    command = gcc("c") if name == "gcc" else [*CLANG, *CLANG_HEADERS, "-fPIC"]
    strict = ["-std=c99", "-pedantic", "-Wall", "-Wextra", "-Wshadow"]
    quietly(two_ciphers, *command, *flags, *strict, "-c", "unit.c")
    quietly(two_ciphers, *gcc("c"), *flags, "main.c", "plain.c", "unit.o", "-o", "program")
    quietly(two_ciphers, "./program")


def test_another_variants_header_is_refused_when_it_came_first(tmp_path):
    other = module("crax-s-10", "c", "fast").header
    unit = '#include "other.h"\n#include "p.c"\n'
    write(tmp_path, module("crax-s-10", "c"), other_h=other, unit_c=unit)
    assert "another variant" in attempt(tmp_path, *gcc("c"), "-fsyntax-only", "unit.c")[1]


OPTIONS = {
    "on-the-fly": Options(keys="on-the-fly"),
    "linear": Options(tables="linear", table_memory="flash", keys="on-the-fly"),
    "fused": Options(tables="fused", unroll=2, precompute=False, pack=1),
}
USUAL = {("speck-64-128", "on-the-fly"), ("chacha20", "on-the-fly"), ("aes-128", "fused")}


@pytest.mark.parametrize(
    ("cipher", "options"),
    [
        pytest.param(*pair, marks=[] if pair in USUAL else EXHAUSTIVE)
        for pair in itertools.product(CIPHERS, OPTIONS)
    ],
)
def test_options_give_right_code(cipher, options):
    assert verify_module(module(cipher, "c", options=OPTIONS[options]), quick=True) > 0
