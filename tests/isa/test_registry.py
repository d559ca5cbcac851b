"""A target is one record, and the compiler and the checks learn of it from that record alone."""

import re
import subprocess
import sys
from dataclasses import fields
from pathlib import Path

import pytest

import roundsmith
from roundsmith import InputError, Options
from roundsmith.gen.target.build import Guard
from roundsmith.isa import ALL_TARGETS, TARGETS
from roundsmith.isa.riscv import RV32I
from roundsmith.isa.riscv.processor import Riscv

GEN = Path(roundsmith.__file__).parent / "gen"
_NAMES = "|".join(name for name in ALL_TARGETS if name != "c")
TARGET = rf"(?i)(?<![a-z])({_NAMES}|cortex|thumb|neon|risc-?v|arm(v?\d+)?|atmega|attiny)(?![a-z])"
# Comments on how a constant was tuned, examples in help texts, and the title of a paper.
PROSE = r'^# |help=|_choice\(|"An optimized Bitsliced'


class Narrow(Riscv):
    def register_sets(self, compact):
        return [each.without(range(18, 28)) for each in super().register_sets(compact)]


@pytest.fixture
def narrow(monkeypatch):
    """RV32I without s2 to s11, for a core that no table knows."""
    record = {field.name: getattr(RV32I, field.name) for field in fields(RV32I)} | {
        "name": "narrow",
        "summary": "few registers",
        "cores": ("Wren-1",),
        "guard": Guard("defined(__riscv)"),
        "protections": frozenset({"none", "fault-hardened"}),
    }
    monkeypatch.setitem(TARGETS, "narrow", Narrow(**record))


def test_a_new_target_is_listed_with_its_core_and_variants(narrow):
    listed = roundsmith.catalog()
    assert listed.targets["narrow"] == "few registers"
    assert listed.chips["Wren-1"] == "narrow"
    lea = next(cipher for cipher in listed.ciphers if cipher.name == "lea-128")
    assert lea.variants["narrow"] == ("fast", "small", "constant-time", "fault-hardened")


def test_a_new_target_is_emitted_packaged_and_verified(narrow, tmp_path):
    how = {"target": "wren 1", "variant": "small"}
    emitted = roundsmith.emit("chacha20", **how, package="make", directory=tmp_path)
    source = emitted.source.read_text()
    assert "chacha20 for narrow" in source
    assert re.search(r"\bs1\b", source) and not re.search(r"\bs([2-9]|1[01])\b", source)
    assert RV32I.toolchain.flags in (tmp_path / "Makefile").read_text()
    assert [each.target for each in roundsmith.verify("crax-s-10", **how)] == ["narrow"]


def test_other_targets_point_to_a_new_one(narrow, tmp_path):
    emitted = roundsmith.emit("crax-s-10", target="cortex-m3", directory=tmp_path, verify=False)
    assert "emit it again with --target narrow" in emitted.source.read_text()
    hardened = Options(protection="fault-hardened")
    homes = "cortex-m0plus, cortex-m3, cortex-m4, rv32i, rv32e, narrow"
    with pytest.raises(InputError, match=f"only for {homes};"):
        roundsmith.emit("crax-s-10", target="avr", options=hardened, directory=tmp_path)


def mentions(folder):
    return [
        f"{path.relative_to(folder)}:{number}: {found[0]}"
        for path in sorted(folder.rglob("*.py"))
        for number, line in enumerate(path.read_text().splitlines(), 1)
        if (found := re.search(TARGET, line)) and not re.search(PROSE, line)
    ]


def test_the_compiler_and_the_checks_name_no_target():
    assert mentions(GEN) == []


def test_a_target_that_is_named_is_noticed(tmp_path):
    (tmp_path / "planted.py").write_text('harm = 0\nif family == "thumb": ...\nIS_AVR = 1\n')
    assert mentions(tmp_path) == ["planted.py:2: thumb", "planted.py:3: AVR"]


def test_listing_and_compiling_load_no_emulator(tmp_path):
    program = (
        "import sys, roundsmith; roundsmith.catalog()\n"
        "from roundsmith.gen.driver.jobs import plan\n"
        "plan('crax-s-10', 'STM32F407', 'small', None)[0].compile()\n"
        "print(sorted({'unicorn', 'capstone', 'elftools', 'numpy'} & set(sys.modules)))"
    )
    done = subprocess.run([sys.executable, "-c", program], cwd=tmp_path, capture_output=True)
    assert done.stdout.strip() == b"[]", done.stderr
