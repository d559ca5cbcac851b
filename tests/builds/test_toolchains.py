"""What breaks shipped assembly in real builds, tried on each target that it concerns."""

import re

import pytest

from roundsmith import InputError, Options
from support.building import CLANG, attempt, elf, gcc, module, quietly, symbols, write
from support.matrix import Cell, compiled, sampled
from support.platforms import PLATFORMS

THUMB = ["cortex-m0plus", "cortex-m3", "cortex-m4", "armv7-neon"]
TARGETS = [*THUMB, "avr", "rv32i", "rv32e", "aarch64"]
HOSTED = ["armv7-neon", "aarch64"]
CORES = [
    ("cortex-m0plus", "-mthumb -mcpu=cortex-m0"),
    ("cortex-m0plus", "-mthumb -mcpu=cortex-m1"),
    ("cortex-m0plus", "-mthumb -mcpu=cortex-m23"),
    ("cortex-m0plus", "-mthumb -mcpu=cortex-m4 -mfloat-abi=hard"),
    ("cortex-m3", "-mthumb -mcpu=cortex-m3"),
    ("cortex-m3", "-mthumb -mcpu=cortex-m4 -mfloat-abi=hard"),
    ("cortex-m4", "-mthumb -mcpu=cortex-m4 -mfloat-abi=soft"),
    ("cortex-m4", "-mthumb -mcpu=cortex-m4 -mfloat-abi=hard"),
    ("cortex-m4", "-mthumb -mcpu=cortex-m7 -mfloat-abi=hard"),
    ("cortex-m4", "-mthumb -mcpu=cortex-m33 -mfloat-abi=softfp"),
    ("rv32i", "-march=rv32i -mabi=ilp32"),
    ("rv32i", "-march=rv32imc -mabi=ilp32"),
    ("rv32i", "-march=rv32imafc -mabi=ilp32f"),
    ("rv32e", "-march=rv32e -mabi=ilp32e"),
    ("rv32e", "-march=rv32ec -mabi=ilp32e"),
    ("avr", "-mmcu=atmega128"),
    ("atmega2560", "-mmcu=atmega2560"),
    ("attiny85", "-mmcu=attiny85"),
    ("armv7-neon", "-mfpu=neon"),
    ("armv7-neon", "-marm -mcpu=cortex-a72"),
    ("aarch64", "-mbranch-protection=standard"),
]
USER = """
#include "p.h"
static p_key key;
static uint8_t block[P_KEY_BYTES + P_BLOCK_BYTES];
int main(void) { p_set_encrypt_key(&key, block); p_encrypt(&key, block, block); return block[0]; }
"""
BARE = ["-O2", "-ffreestanding", "-nostdlib", "-Wl,-e,main,--gc-sections"]


def linking(target):
    return [] if target in HOSTED or target.startswith("a") else BARE


@pytest.mark.parametrize(("target", "flags"), CORES)
def test_gnu_tools_link_it_without_warnings(target, flags, tmp_path):
    write(tmp_path, module("hight", target), main_c=USER)
    quietly(tmp_path, *gcc(target, flags), *linking(target), "main.c", "p.S", "-o", "program")


LARGE = [Cell(cipher, target, "fast") for cipher in ("chacha20", "aes-128") for target in TARGETS]
REPEATS = [Cell("aes-128", target, "fast") for target in ("cortex-m3", "rv32i")]


@pytest.mark.parametrize("cell", sampled(LARGE, set(LARGE) - set(REPEATS)))
def test_gnu_as_takes_large_functions_and_tables(cell, tmp_path):
    made = compiled(cell)
    write(tmp_path, made)
    quietly(tmp_path, *gcc(cell.target), "-g", "-c", made.source_name)


@pytest.mark.parametrize("target", TARGETS)
def test_symbols_are_prefixed_typed_and_sized(target, tmp_path):
    made = module("aes-128", target)
    write(tmp_path, made)
    quietly(tmp_path, *gcc(target), "-c", "p.S")
    found = symbols(tmp_path / "p.o")
    exported = {
        n for n, s in found.items() if s["st_info"]["bind"] == "STB_GLOBAL" and s["st_size"]
    }
    assert exported == {f"p_{f}{s}" for f in made.exported for s in ("", f"_{made.fingerprint}")}
    for name in exported:
        assert found[name]["st_info"]["type"] == "STT_FUNC"
        assert found[name]["st_value"] % 2 == (target in THUMB)


@pytest.mark.parametrize(("arch", "alignment"), [("rv32e", 4), ("rv32ec", 2)])
def test_risc_v_code_is_aligned_to_its_shortest_instruction(arch, alignment, tmp_path):
    write(tmp_path, module("hight", "rv32e"))
    quietly(tmp_path, *gcc("rv32e", f"-march={arch} -mabi=ilp32e"), "-c", "p.S")
    section = elf(tmp_path / "p.o").get_section_by_name(".text.p_encrypt")
    assert section["sh_addralign"] == alignment


@pytest.mark.parametrize("target", TARGETS)
def test_unused_functions_and_tables_are_dropped(target, tmp_path):
    made = module("aes-128", target)
    write(tmp_path, made, main_c=USER)
    flags = [*linking(target), "-Wl,--gc-sections"]
    quietly(tmp_path, *gcc(target), *flags, "main.c", "p.S", "-o", "program")
    kept = symbols(tmp_path / "program").keys()
    assert {f for f in made.exported if f"p_{f}" in kept} == {"set_encrypt_key", "encrypt"}
    assert 0 < len(kept & set(made.secret_tables)) < len(made.secret_tables)


@pytest.mark.parametrize("target", TARGETS)
def test_two_variants_link_together_but_not_with_each_others_header(target, tmp_path):
    fast, other = module("speck-64-128", target, "fast"), module("speck-64-128", target, prefix="q")
    write(tmp_path, fast, other, main_c='#include "q.h"' + USER)
    command = [*gcc(target), *linking(target), "main.c", "p.S", "q.S", "-o", "program"]
    quietly(tmp_path, *command)
    write(tmp_path, p_h=module("speck-64-128", target).header)
    status, said = attempt(tmp_path, *command)
    assert status
    assert "undefined reference to `p_encrypt_" in said


@pytest.mark.parametrize("target", HOSTED)
@pytest.mark.parametrize("cipher", ["hight", "aes-128"])
def test_a_shared_library_has_no_text_relocation_or_executable_stack(cipher, target, tmp_path):
    write(tmp_path, module(cipher, target))
    quietly(tmp_path, *gcc(target), "-shared", "-Wl,-z,text", "p.S", "-o", "p.so")
    (stack,) = elf(tmp_path / "p.so").iter_segments("PT_GNU_STACK")
    assert stack["p_flags"] == 6  # read and write


def test_aarch64_has_landing_pads_and_their_note(tmp_path):
    made = module("lea-128", "aarch64")
    write(tmp_path, made)
    flags = ["-shared", "-nostdlib", "-Wl,-z,force-bti"]  # it warns of a file without the note
    quietly(tmp_path, *gcc("aarch64"), *flags, "p.S", "-o", "p.so")
    text, found = elf(tmp_path / "p.so").get_section_by_name(".text"), symbols(tmp_path / "p.so")
    starts = (found[f"p_{name}"]["st_value"] - text["sh_addr"] for name in made.exported)
    assert {text.data()[at : at + 4].hex() for at in starts} == {"5f2403d5"}


@pytest.mark.parametrize("cipher", ["hight", "aes-128", "chacha20"])
def test_aarch64_assembles_for_mach_o(cipher, tmp_path):
    made = module(cipher, "aarch64")
    write(tmp_path, made)
    quietly(tmp_path, *CLANG, "--target=arm64-apple-macos", "-c", "p.S")
    contents = (tmp_path / "p.o").read_bytes()
    assert contents[:4] == bytes.fromhex("cffaedfe")
    assert f"_p_selftest_{made.fingerprint}\0".encode() in contents


@pytest.mark.parametrize("target", ["cortex-m0plus", "cortex-m4", "rv32i", "armv7-neon", "aarch64"])
def test_calls_and_tables_are_reached_across_a_large_program(target, tmp_path):
    """Eight megabytes lie between each function and the next."""
    made = module("aes-128", target)
    sections = re.findall(r"\.section (\.(?:text|rodata)\.\w+)", made.source)
    placed = "".join(f"{name} : {{ *({name}) }} . += 0x800000;\n" for name in sections)
    write(tmp_path, made, layout_ld=f"SECTIONS {{ . = 0x10000;\n{placed}}}")
    flags = ["-nostdlib", "-static", "-Tlayout.ld", "-Wl,-e,p_selftest,-n,--build-id=none"]
    quietly(tmp_path, *gcc(target), *flags, "p.S", "-o", "program")


@pytest.mark.parametrize(
    ("target", "variant", "register"),
    [
        ("cortex-m0plus", "fast", "r9"),
        ("cortex-m0plus", "small", "r7"),
        ("cortex-m4", "fast", "r9"),
        ("cortex-m3", "masked", "r9"),
        ("armv7-neon", "fast", "r9"),
        ("rv32i", "fast", "s0"),
        ("rv32e", "small", "s1"),
        ("avr", "fast", "r2"),
    ],
)
def test_a_reserved_register_is_never_named(target, variant, register):
    plain = module("chacha20", target, variant)
    kept = module("chacha20", target, variant, options=Options(reserve=(register,)))
    named = [re.search(rf"\b{register}\b", m.source.partition("*/")[2]) for m in (plain, kept)]
    assert [bool(each) for each in named] == [True, False]


@pytest.mark.parametrize(
    ("target", "register"), [("cortex-m4", "r0"), ("rv32i", "r9"), ("rv32e", "s2"), ("c", "r9")]
)
def test_a_register_that_cannot_be_reserved_is_refused(target, register):
    with pytest.raises(InputError, match=r"cannot be reserved|names no registers"):
        module("speck-64-128", target, options=Options(reserve=(register,)))


@pytest.mark.parametrize("language", ["-xc -std=c99", "-xc++ -std=c++11"])
@pytest.mark.parametrize(
    "names",
    [
        ("hight", "avr"),
        ("chacha20", "cortex-m3", "masked"),
        ("lea-128", "rv32i", "fault-hardened"),
        ("simpira-128", "aarch64"),
        ("speck-64-128", "c"),
        ("crax-s-10-eax", "cortex-m4"),
        ("crax-s-10-cmac", "avr"),
        ("ascon-hash256", "c"),
    ],
    ids="-".join,
)
def test_headers_are_clean(names, language, tmp_path):
    made = module(*names)
    write(tmp_path, made, twice_c='#include "p.h"\n#include "p.h"\n')
    strict = ["-Wall", "-Wextra", "-pedantic", "-fsyntax-only", *language.split()]
    quietly(tmp_path, *gcc("c"), *strict, "twice.c")
    for promised in ("Timing", "roundsmith emit", "not a certified"):
        assert promised in made.header
    assert made.construction or "Byte order" in made.header


def test_headers_give_the_warnings_that_apply():
    def said(cipher):
        return " ".join(module(cipher, "c").header.replace("\n *", "").split())

    for warning in ("does not authenticate", "Never use a counter value twice", "not a storage"):
        assert warning in said("hight")
    assert ["limits the data" in said(name) for name in ("hight", "lea-128")] == [True, False]
    assert ["superseded" in said(f"cham-64-128{year}") for year in ("-2017", "")] == [True, False]


@pytest.mark.parametrize("target", TARGETS)
def test_clang_takes_it_with_debug_information(target, tmp_path):
    write(tmp_path, module("hight", target))
    quietly(tmp_path, *CLANG, *PLATFORMS[target].clang_flags, "-g", "-c", "p.S")
