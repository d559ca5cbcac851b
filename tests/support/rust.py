"""Builds with cargo, for targets whose `core` library need not be installed."""

import os
import re
import shutil
import subprocess
from functools import cache
from pathlib import Path

from support.tools import lack

_BUILTINS = "#![feature(compiler_builtins)]\n#![compiler_builtins]\n#![no_std]\n"


@cache
def _installation():
    """The first rustc on the PATH that has its library's source, and that of `core`."""
    found = []
    for folder in os.get_exec_path():
        if (compiler := shutil.which("rustc", path=folder)) and shutil.which("cargo", path=folder):
            root = subprocess.check_output([compiler, "--print", "sysroot"], text=True).strip()
            if (core := Path(root, "lib/rustlib/src/rust/library/core")).is_dir():
                found.append((Path(compiler), core))
    if not found:
        lack("cargo, rustc and rust-src")
    return found[0]


def rustc(folder, *arguments):
    """Runs the compiler, with its unstable features allowed. It must warn of nothing."""
    command, variables = [_installation()[0], *arguments], os.environ | {"RUSTC_BOOTSTRAP": "1"}
    done = subprocess.run(command, cwd=folder, env=variables, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")


def build_sysroot(folder, triple):
    """Builds `core`. The routines that compiled code calls must come from C's libraries."""
    _, core = _installation()
    libraries = folder / "lib" / "rustlib" / triple / "lib"
    libraries.mkdir(parents=True)
    (folder / "builtins.rs").write_text(_BUILTINS)
    edition = re.search(r'edition = "(\d+)"', (core / "Cargo.toml").read_text())[1]
    how = ["--edition", edition, "--target", triple, "--sysroot", folder, "--out-dir", libraries]
    how += ["--crate-type=rlib", "--cap-lints=allow", "-Cpanic=abort"]
    for name, source in {"core": core / "src/lib.rs", "compiler_builtins": "builtins.rs"}.items():
        rustc(folder, *how, "--crate-name", name, source)
    return folder


def cargo(folder, *arguments, flags=(), **variables):
    """Its status and all that it said. Only `variables` name a C compiler or its flags."""
    compiler, _ = _installation()
    ignored = re.compile("CARGO_|RUST(C|FLAGS)|(CC|CFLAGS|AR)(_|$)")
    environment = {name: value for name, value in os.environ.items() if not ignored.match(name)}
    environment |= {"RUSTC": str(compiler), "CARGO_HOME": str(folder / "cargo-home"), **variables}
    environment["CARGO_ENCODED_RUSTFLAGS"] = "\x1f".join(["-Dwarnings", *flags])
    done = subprocess.run(
        [compiler.with_name("cargo"), *arguments, "--offline", "--quiet"],
        cwd=folder,
        env=environment,
        capture_output=True,
        text=True,
        timeout=600,
    )
    return done.returncode, done.stdout + done.stderr
