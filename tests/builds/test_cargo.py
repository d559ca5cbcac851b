"""The crates that `emit --package cargo` writes, built by cargo and run."""

import shutil
import stat
from pathlib import Path

import pytest

import roundsmith
from roundsmith import InputError, Options
from roundsmith.kernels.ascon.reference import permute
from roundsmith.kernels.chacha20.reference import keystream
from roundsmith.kernels.crax.reference import encrypt
from support.building import CLANG, attempt, elf, gcc, module, quietly, write
from support.platforms import PLATFORMS
from support.rust import build_sysroot, cargo, rustc
from support.tools import require

PROGRAM = Path(__file__).with_name("rust")
KEY, NONCE, MESSAGE = b"sixteen byte key", b"twelve bytes", b"three blocks of message."
MANIFEST = """
[package]
name = "program"
version = "0.0.0"
edition = "2021"

[[bin]]
name = "program"
path = "main.rs"

[dependencies]
aead = { path = "generated" }

[features]
hosted = []
protected = []

[profile.dev]
panic = "abort"

[profile.release]
panic = "abort"
lto = true
"""
MEMBERS = {
    "aead": ("crax-s-10-eax", Options()),
    "built_in": ("crax-s-10-eax", Options(key=KEY, only=("open",))),
    "mac": ("crax-s-10-cmac", Options()),
    "hash": ("ascon-hash256", Options()),
    "block": ("crax-s-10", Options()),
    "cbc": ("crax-s-10-cbc", Options()),
    "permutation": ("ascon-p12", Options(only=("permute",))),
    "stream": ("chacha20", Options()),
}


def emit(folder, prefix, target, cipher="crax-s-10", options=None, variant="small"):
    how = {"variant": variant, "prefix": prefix, "options": options, "verify": False}
    return roundsmith.emit(cipher, target=target, directory=folder, package="cargo", **how)


def expected(target):
    """What the program must compute, as Rust's constants."""
    eax, cmac, sponge = (module(MEMBERS[each][0], target) for each in ("aead", "mac", "hash"))
    sealed = eax.construction.run("seal", MESSAGE, KEY, NONCE, b"header")
    strings = {
        "SEALED": sealed.output,
        "SEAL_TAG": sealed.tag,
        "SHORT_TAG": eax.construction.run("seal", b"", KEY, b"nonce", tag=4).tag,
        "MAC": cmac.construction.run("mac", MESSAGE, KEY).tag,
        "DIGEST": sponge.construction.run("hash", MESSAGE).tag,
        "ECB": b"".join(encrypt(MESSAGE[at : at + 8], KEY) for at in (0, 8, 16)),
        "PERMUTED": permute(bytes(40)),
        "STREAMED": [a ^ b for a, b in zip(MESSAGE, keystream(b"\7" * 32, NONCE, 9), strict=False)],
    }
    lines = [f"pub const {name}: [u8; {len(s)}] = {list(s)};" for name, s in strings.items()]
    alignment = max(size for size in (1, 2, 4, 8) if f"u{8 * size}[" in eax.header)
    return "\n".join([*lines, f"pub const KEY_LAYOUT: [usize; 2] = {[eax.key_bytes, alignment]};"])


def write_program(folder, target):
    shutil.copytree(PROGRAM, folder, dirs_exist_ok=True)
    write(folder, Cargo_toml=MANIFEST, expected_rs=expected(target))
    for prefix, (cipher, options) in MEMBERS.items():
        emit(folder / "generated", prefix, target, cipher, options)


def build_and_run(folder, triple, linker, emulator, *features):
    sysroot = build_sysroot(folder / "sysroot", triple)
    flags = [f"--sysroot={sysroot}", "-Clinker-flavor=gcc", f"-Clinker={linker[0]}"]
    flags += [f"-Clink-arg={each}" for each in ("-nostartfiles", "-Wl,-z,noexecstack", *linker[1:])]

    def outcome(profile, products):
        build = "build", "--target", triple, "--profile", profile, *features
        assert cargo(folder, *build, flags=flags) == (0, "")
        return attempt(folder, *emulator, f"target/{triple}/{products}/program")

    assert outcome("release", "release") == outcome("dev", "debug") == (0, "")
    # With the forgery made genuine, the check that expects its refusal must fail.
    checks = (folder / "checks.rs").read_text()
    write(folder, checks_rs=checks.replace('b"forged"', 'b"header"'))
    assert outcome("dev", "debug") == (checks.partition('b"forged"')[0].count("\n") + 1, "")


def test_every_kind_of_module_runs_on_a_cortex_m4(tmp_path):
    require("qemu-system-arm")
    linker = [*gcc("cortex-m4"), "-mfloat-abi=hard", "-Tboard.ld", "-lc", "-lgcc"]
    write_program(tmp_path, "cortex-m4")
    for prefix, variant, *also in (
        ("hardened", "fault-hardened"),
        ("masked", "masked", "refresh_key"),
    ):
        only = Options(only=("encrypt_blocks", *also))
        emit(tmp_path / "generated", prefix, "cortex-m4", options=only, variant=variant)
    board = "qemu-system-arm", "-M", "mps2-an386", "-nographic", "-semihosting", "-kernel"
    build_and_run(tmp_path, "thumbv7em-none-eabihf", linker, board, "--features=protected")


@pytest.mark.exhaustive
def test_every_kind_of_module_runs_on_risc_v(tmp_path):
    require("qemu-riscv32")
    write_program(tmp_path, "rv32i")
    quietly(tmp_path, *gcc("rv32i"), "-ffreestanding", "-O1", "-c", "memory.c")
    linker = [*gcc("rv32i"), "-Wl,--no-relax", "memory.o", "-lgcc"]
    build_and_run(tmp_path, "riscv32imc-unknown-none-elf", linker, ["qemu-riscv32"])


ASSEMBLY_ALONE = """
#![feature(no_core, rustc_attrs)]
#![allow(warnings)]
#![no_core]
#[rustc_builtin_macro] macro_rules! global_asm { () => {} }
#[rustc_builtin_macro] macro_rules! include_str { () => {} }
global_asm!(include_str!("a.s"), options(raw));
"""


@pytest.mark.parametrize(
    ("target", "triple"),
    [
        ("cortex-m4", "thumbv8m.main-none-eabi"),
        ("cortex-m0plus", "thumbv6m-none-eabi"),
        ("rv32i", "riscv32i-unknown-none-elf"),
    ],
)
def test_rust_assembles_the_code_that_was_checked(target, triple, tmp_path):
    def code(name):
        sections = elf(tmp_path / name).iter_sections()
        return {s.name: s.data() for s in sections if s.name.startswith((".text.a_", ".rodata.a_"))}

    source = emit(tmp_path, "a", target, "hight", Options(only=("ctr",), tables="linear")).source
    rustc(tmp_path, "--edition=2021", "build.rs")
    quietly(tmp_path, "env", f"TARGET={triple}", "OUT_DIR=.", "sh", "-c", "./build >/dev/null")
    write(tmp_path, alone_rs=ASSEMBLY_ALONE)
    rustc(tmp_path, "--target", triple, "--crate-type=lib", "--emit=obj", "alone.rs")
    flags = [*PLATFORMS[target].clang_flags, *["-mno-relax"] * (target == "rv32i")]  # as in Rust
    quietly(tmp_path, *CLANG, *flags, "-c", source, "-o", "a.o")
    assert ".text.a_ctr" in code("a.o")
    assert code("alone.o") == code("a.o")


def test_portable_c_runs_on_the_host(tmp_path):
    require("cc")
    write_program(tmp_path, "c")
    assert cargo(tmp_path, "run", "--features", "hosted") == (0, "")


def test_a_build_that_cannot_work_names_the_mend(tmp_path):
    emit(tmp_path, "a", "cortex-m4")
    status, said = cargo(tmp_path, "build")
    assert status
    assert "a is for cortex-m4, and cannot run on" in said
    emit(tmp_path, "a", "c")
    assert "cannot run no-such-cc" in cargo(tmp_path, "build", CC="no-such-cc")[1]
    assert "set CC and CFLAGS" in cargo(tmp_path, "build", "--target", "thumbv7m-none-eabi")[1]


@pytest.mark.parametrize("prefix", ["match", "self", "core", "Error"])
def test_a_prefix_must_suit_rust(prefix, tmp_path):
    with pytest.raises(InputError, match="in Rust; give another --prefix"):
        emit(tmp_path, prefix, "c")
    assert not list(tmp_path.iterdir())


def test_a_built_in_key_is_only_in_the_private_source(tmp_path):
    def emitted(key):
        folder = tmp_path / key.hex()
        source = emit(folder, "a", "cortex-m4", "crax-s-10-cmac", Options(key=key)).source
        assert stat.S_IMODE(source.stat().st_mode) == 0o600
        others = (path for path in folder.glob("**/*.*") if path != source)
        return {path.name: path.read_text() for path in others}

    assert emitted(KEY) == emitted(KEY[::-1])
