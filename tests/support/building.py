"""Builds generated files as a user would, with Debian's cross compilers or with Clang."""

import subprocess
import sys
from functools import cache
from pathlib import Path

import ziglang
from elftools.elf.elffile import ELFFile

from roundsmith import Options
from roundsmith.gen.driver.jobs import plan
from roundsmith.isa import ALL_TARGETS
from support.tools import require

CLANG = [sys.executable, "-m", "ziglang", "clang"]
CLANG_HEADERS = ["-nostdinc", "-isystem", str(Path(ziglang.__file__).parent / "lib" / "include")]
DESCRIPTIONS = Path(__file__).with_name("descriptions")
EMULATORS = {
    "cortex-m0plus": "qemu-arm",
    "armv7-neon": "qemu-arm",
    "aarch64": "qemu-aarch64",
    "rv32i": "qemu-riscv32",
}
AVR_SELF_TEST = r"""
#include <avr/interrupt.h>
#include <avr/sleep.h>
#include "p.h"

int main(void)
{
    UCSR0B = 1 << TXEN0;
    UDR0 = p_selftest() == P_OK ? '+' : '-';
    loop_until_bit_is_set(UCSR0A, UDRE0);
    UDR0 = '\n';
    cli();
    sleep_mode();
}
"""


@cache
def module(cipher, target, variant="small", prefix="p", options=Options()):  # noqa: B008
    return plan(cipher, target, variant, options)[0].compile(prefix)


def write(folder, *modules, **files):
    """A keyword such as main_c names the file main.c."""
    texts = {".".join(name.rsplit("_", 1)): text for name, text in files.items()}
    for each in modules:
        texts |= each.files
    for name, text in texts.items():
        (folder / name).write_text(text)


def gcc(target, flags=None, driver="gcc"):
    compiler = ALL_TARGETS[target].toolchain.prefix + driver
    require(compiler)
    return [compiler, *(ALL_TARGETS[target].toolchain.flags if flags is None else flags).split()]


def attempt(folder, *command):
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=300)
    return done.returncode, done.stdout + done.stderr


def quietly(folder, *command):
    """It must succeed, and warn of nothing."""
    assert attempt(folder, *command) == (0, "")


def passes_in_simavr(folder, device):
    """Whether `program` prints a plus, as AVR_SELF_TEST does. simavr sets it in colour."""
    require("simavr")
    return "m+." in attempt(folder, "simavr", "-m", device, "-f", "16000000", "program")[1]


def elf(path):
    return ELFFile(path.open("rb"))


def symbols(path):
    return {each.name: each for each in elf(path).get_section_by_name(".symtab").iter_symbols()}
