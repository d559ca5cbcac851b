"""Whole programs, built by Debian's tools and run under QEMU or simavr."""

import random
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest

import roundsmith
from support.building import (
    AVR_SELF_TEST,
    EMULATORS,
    attempt,
    gcc,
    module,
    passes_in_simavr,
    quietly,
    symbols,
    write,
)
from support.tools import require

EXAMPLES = Path(__file__).parents[2] / "examples"
NEEDS = {
    "sensor": ["arm-none-eabi-gcc", "qemu-system-arm"],
    "bootloader": ["avr-gcc", "simavr"],
    "cryptopp": ["aarch64-linux-gnu-gcc", "qemu-aarch64", "g++", "cryptest"],
    "cortex-m0plus": ["arm-none-eabi-gcc", "qemu-system-arm"],
    "cortex-m4-cmake": ["cmake", "arm-none-eabi-gcc", "qemu-system-arm"],
    "atmega328p": ["avr-gcc", "simavr"],
    "arduino": ["arduino-builder", "simavr"],
    "riscv": ["riscv64-unknown-elf-gcc", "qemu-riscv32"],
    "aarch64": ["aarch64-linux-gnu-gcc", "qemu-aarch64"],
}


def test_every_example_is_tried():
    assert {path.parent.name for path in EXAMPLES.glob("*/Makefile")} == NEEDS.keys()


@pytest.mark.parametrize("name", NEEDS)
def test_example_runs(name, tmp_path, monkeypatch):
    require("make", *NEEDS[name])
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=":")
    copy = shutil.copytree(EXAMPLES, tmp_path / "examples", ignore=shutil.ignore_patterns("build"))
    status, said = attempt(copy / name, "make")
    warnings = [line for line in said.splitlines() if "warning" in line]
    assert (status, "round trip passed" in said) == (0, True), said
    assert [line for line in warnings if "the key is built into" not in line] == []
    assert bool(warnings) == ("--key" in (EXAMPLES / name / "Makefile").read_text())


PARALLEL = r"""
#include <omp.h>
#include <string.h>
#include "p.h"

int main(void)
{
    static uint8_t key[P_KEY_BYTES] = {9}, in[5000], one[5000], many[5000];
    p_key k;
    p_set_encrypt_key(&k, key);
    for (size_t at = 0; at < sizeof in; at++) in[at] = (uint8_t)(at * at >> 3);
    for (int threads = 1; threads <= 5; threads++)
        for (size_t length = 0; length <= sizeof in; length += 1 + length / 3) {
            uint8_t a[P_BLOCK_BYTES], b[P_BLOCK_BYTES];
            memset(a, 0xFF, sizeof a);
            a[sizeof a - 1] = (uint8_t)(200 + threads);
            memcpy(b, a, sizeof a);
            omp_set_num_threads(threads);
            p_ctr(&k, one, in, length, a);
            p_ctr_parallel(&k, many, in, length, b);
            if (memcmp(one, many, sizeof one) || memcmp(a, b, sizeof a)) return 1;
        }
    return 0;
}
"""


@pytest.mark.parametrize(("cipher", "target"), [("hight", "aarch64"), ("lea-128", "armv7-neon")])
def test_threads_give_the_same_bytes_and_counter(cipher, target, tmp_path):
    require(EMULATORS[target])
    how = {"prefix": "p", "options": roundsmith.Options(only=("ctr",)), "verify": False}
    roundsmith.emit(cipher, target=target, directory=tmp_path, openmp=True, **how)
    write(tmp_path, main_c=PARALLEL)
    flags = ["-O2", "-fopenmp", "-static", "-DP_BYTES_A_THREAD=16", "-o", "program"]
    assert attempt(tmp_path, *gcc(target), *flags, "main.c", "p.S", "p_parallel.c")[0] == 0
    quietly(tmp_path, EMULATORS[target], "./program")


@pytest.mark.parametrize(
    ("cipher", "device", "variant", "before"),
    [
        ("hight", "atmega128", "flash-tables", 65_000),
        ("simpira-128", "atmega2560", "flash-tables", 130_700),
        ("aes-128", "atmega2560", "small", 70_000),
        ("hight", "atmega328p", "ram-tables", 0),
    ],
)
def test_avr_tables_work_past_64_kb_and_with_no_other_data(
    cipher, device, variant, before, tmp_path
):
    filler = f'.section .progmem.data.a, "a"\n.fill {before}, 1, 0x55\n'
    write(tmp_path, module(cipher, device, variant), main_c=AVR_SELF_TEST, filler_S=filler)
    quietly(tmp_path, *gcc(device), "-Os", "filler.S", "main.c", "p.S", "-o", "program")
    assert passes_in_simavr(tmp_path, device)


@pytest.mark.parametrize("cipher", ["aes-128", "lea-128"])
def test_avr_tables_work_with_the_end_of_a_bank_in_any_of_them_or_between_two(cipher, tmp_path):
    write(tmp_path, module(cipher, "avr"), main_c=AVR_SELF_TEST)
    quietly(tmp_path, *gcc("avr"), "-Os", "-c", "main.c", "p.S")

    def link(before):
        write(tmp_path, filler_S=f'.section .progmem.data.a, "a"\n.fill {before}, 1, 0x55\n')
        quietly(tmp_path, *gcc("avr"), "filler.S", "main.o", "p.o", "-o", "program")
        found = symbols(tmp_path / "program")
        return [found[name] for name in found if name.startswith("p_table")]

    start = 60_000
    for table in link(start):
        link(start + 0x1_0000 - table["st_value"] - table["st_size"] // 2)
        assert passes_in_simavr(tmp_path, "atmega128"), table.name


CALLER = """
#include "p.h"
int caller(void) { return p_selftest() != P_OK; }
void _start(void) { caller(); __builtin_trap(); }
"""


@pytest.mark.parametrize("target", EMULATORS)
def test_a_debugger_sees_the_callers_at_every_step(target, tmp_path):
    require(EMULATORS[target], "gdb-multiarch")
    write(tmp_path, module("speck-64-128", target), main_c=CALLER)
    flags = ["-g", "-ffreestanding", "-nostdlib", "-static", "-Wl,--no-relax"]
    quietly(tmp_path, *gcc(target), *flags, "main.c", "p.S", "-o", "program")
    steps = 150
    script = "target remote socket\nbreak *p_ctr\ncontinue\n" + "stepi\nbt\n" * steps + "kill\n"
    write(tmp_path, script_gdb=script)
    with subprocess.Popen([EMULATORS[target], "-g", "socket", "./program"], cwd=tmp_path) as qemu:
        try:
            while not (tmp_path / "socket").exists() and qemu.poll() is None:
                time.sleep(0.05)
            said = attempt(
                tmp_path, "gdb-multiarch", "-batch", "-nx", "-x", "script.gdb", "program"
            )[1]
        finally:
            qemu.kill()
    assert said.count(" in caller ()") == steps, said


WITH_CRYPTOPP = r"""
#include <cryptopp/aes.h>
#include <cryptopp/hight.h>
#include <cryptopp/lea.h>
#include <cryptopp/modes.h>
#include <algorithm>
#include <vector>
#include "p.h"

int main(int count, char **pieces)
{
    uint8_t key[P_KEY_BYTES], counter[P_BLOCK_BYTES];
    std::vector<uint8_t> plain(4000), sent(4000), received(4000);
    for (size_t at = 0; at < sizeof key; at++) key[at] = (uint8_t)(31 * at);
    for (size_t at = 0; at < plain.size(); at++) plain[at] = (uint8_t)(at * at >> 2);
    std::fill(counter, counter + sizeof counter, 0xFF);
    counter[sizeof counter - 1] = 0xF0;

    /* Apart, since Crypto++ 8.7 is wrong in place. */
    CryptoPP::CTR_Mode<CryptoPP::THEIRS>::Encryption theirs(key, sizeof key, counter);
    p_key k;
    p_state ours;
    p_set_encrypt_key(&k, key);
    p_ctr_init(&ours, counter);
    size_t done = 0;
    for (int at = 1; at < count; at++) {
        size_t size = (size_t)atoi(pieces[at]);
        p_ctr_update(&k, &ours, &sent[done], &plain[done], size);
        done += size;
    }
    theirs.ProcessData(received.data(), sent.data(), done);
    return sent == plain || !std::equal(&plain[0], &plain[done], received.begin());
}
"""


@pytest.mark.parametrize(
    ("cipher", "theirs"), [("hight", "HIGHT"), ("lea-128", "LEA"), ("aes-128", "AES")]
)
def test_cryptopp_reads_our_counter_mode(cipher, theirs, tmp_path):
    require("g++")
    if not Path("/usr/include/cryptopp").exists():
        require("libcrypto++-dev")
    write(tmp_path, module(cipher, "c"), main_cpp=WITH_CRYPTOPP)
    quietly(tmp_path, *gcc("c"), "-O2", "-c", "p.c")
    quietly(tmp_path, "g++", f"-DTHEIRS={theirs}", "main.cpp", "p.o", "-lcryptopp", "-o", "program")
    quietly(tmp_path, "./program", *map(str, random.Random(0).choices(range(90), k=40)))
