"""A file builds only for cores that run it, and following its `#error` leads to a good build."""

import re

import pytest

from support.building import CLANG, attempt, gcc, module, quietly, write

PI_OS = "-marm -march=armv6+fp"
NEON = "-march=armv7-a -mfpu=neon"


def refusals(folder, target, compiler):
    write(folder, module("speck-64-128", target))
    status, said = attempt(folder, *compiler, "-E", "p.S", "-o", "p.s")
    found = re.findall(r'error: (?:#error )?"This file is for [\w-]+; (.*)"', said)
    assert bool(status) == bool(found), said
    return found


@pytest.mark.parametrize(
    ("made_for", "compiler", "flags", "target"),
    [
        ("cortex-m4", "cortex-m3", None, "cortex-m3"),
        ("cortex-m4", "cortex-m3", "-mthumb -mcpu=cortex-m33+nodsp", "cortex-m3"),
        ("cortex-m3", "cortex-m3", "-mthumb -mcpu=cortex-m0plus", "cortex-m0plus"),
        ("cortex-m3", "cortex-m3", "-mthumb -mcpu=cortex-m23", "cortex-m0plus"),
        ("cortex-m4", "cortex-m3", "-mthumb -mcpu=cortex-m0", "cortex-m0plus"),
        ("cortex-m0plus", "cortex-m3", "-mthumb -mcpu=cortex-m0 -mbig-endian", "c"),
        ("cortex-m0plus", "armv7-neon", None, "armv7-neon"),
        ("rv32e", "cortex-m0plus", None, "cortex-m0plus"),
        ("cortex-m3", "cortex-m3", "-mthumb -mcpu=cortex-m3 -mbig-endian", "c"),
        ("cortex-m4", "avr", None, "avr"),
        ("cortex-m4", "avr", "-mmcu=atxmega128a1", "c"),
        ("cortex-m4", "rv32i", None, "rv32i"),
        ("aarch64", "armv7-neon", None, "armv7-neon"),
        ("aarch64", "aarch64", "-march=armv8-a+nosimd", "c"),
        ("aarch64", "aarch64", "-mgeneral-regs-only", "c"),
        ("aarch64", "aarch64", "-mbig-endian", "c"),
        ("aarch64", "aarch64", "-mabi=ilp32", "c"),
        ("armv7-neon", "aarch64", None, "aarch64"),
        ("armv7-neon", "armv7-neon", f"{NEON} -mbig-endian", "c"),
        ("armv7-neon", "cortex-m4", None, "cortex-m4"),
        ("armv7-neon", "cortex-m4", "-mcpu=cortex-r5", "c"),
        ("rv32i", "rv32i", "-march=rv64imac -mabi=lp64", "c"),
        ("rv32i", "rv32i", "-march=rv32e -mabi=ilp32e", "rv32e"),
        ("rv32i", "rv32i", "-march=rv32i -mabi=ilp32e", "rv32e"),
        ("cortex-m4", "rv32e", None, "rv32e"),
        ("rv32e", "rv32i", None, "rv32i"),
        ("rv32e", "rv32e", "-march=rv32ec -mabi=ilp32e -mbig-endian", "c"),
        ("rv32i", "rv32i", "-march=rv32i -mabi=ilp32 -mbig-endian", "c"),
        ("avr", "attiny85", None, "attiny85"),
        ("atmega328p", "atmega2560", None, "atmega2560"),
    ],
)
def test_a_wrong_core_is_told_the_right_target(made_for, compiler, flags, target, tmp_path):
    command = gcc(compiler, flags)
    assert refusals(tmp_path, made_for, command) == [f"emit it again with --target {target}"]
    if target != "c":
        write(tmp_path, module("speck-64-128", target))
        quietly(tmp_path, *command, "-c", "p.S")


@pytest.mark.parametrize("core", ["cortex-m0plus", "cortex-m23"])
def test_clang_too_sends_thumb_2_to_the_smaller_target(core, tmp_path):
    compiler = [*CLANG, "--target=thumb-none-eabi", f"-mcpu={core}"]
    assert refusals(tmp_path, "cortex-m3", compiler) == [
        "emit it again with --target cortex-m0plus"
    ]
    assert refusals(tmp_path, "cortex-m0plus", compiler) == []


def test_16_bit_thumb_is_refused_on_a_larger_core_only_if_it_needs_landing_pads(tmp_path):
    compiler = [*CLANG, "--target=thumb-none-eabi", "-mcpu=cortex-m85"]
    assert refusals(tmp_path, "cortex-m0plus", compiler) == []
    padded = [*compiler, "-mbranch-protection=bti"]
    assert refusals(tmp_path, "cortex-m0plus", padded) == ["emit it again with --target cortex-m4"]


def test_an_avr_is_not_sent_to_another_chips_target(tmp_path):
    (advice,) = refusals(tmp_path, "cortex-m4", gcc("attiny85"))
    assert advice == "emit it again with your chip's name as the --target"


@pytest.mark.parametrize("made_for", ["armv7-neon", "aarch64"])
@pytest.mark.parametrize(
    "flags",
    ["", PI_OS, f"{PI_OS} -mfpu=neon", "-march=armv7-a -mfpu=vfpv3-d16", "-mfloat-abi=soft"],
    ids=["debian", "raspberry-pi-os", "armv6-with-neon", "no-neon", "soft-float"],
)
def test_a_build_without_neon_is_told_the_flags(made_for, flags, tmp_path):
    command = gcc("armv7-neon", flags)
    (advice,) = refusals(tmp_path, made_for, command)
    assert "Raspberry Pi" in advice
    assert ("--target armv7-neon" in advice) == (made_for != "armv7-neon")
    write(tmp_path, module("speck-64-128", "armv7-neon"))
    quietly(tmp_path, *command, *re.search("build with (.*);", advice)[1].split(), "-c", "p.S")


@pytest.mark.parametrize(
    ("made_for", "system"),
    [
        ("armv7-neon", "armv7-apple-ios"),
        ("armv7-neon", "thumbv7-windows-gnu"),
        ("aarch64", "aarch64-windows-gnu"),
    ],
)
def test_another_object_format_is_sent_to_c(made_for, system, tmp_path):
    compiler = [*CLANG, f"--target={system}"]
    assert refusals(tmp_path, made_for, compiler) == ["emit it again with --target c"]
