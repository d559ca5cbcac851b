"""The advice for a chip that is too small is followed here, and must work."""

import re
import shlex

import pytest

from roundsmith.gen.cli.main import main
from roundsmith.isa.part_numbers import flash_bytes
from support.building import DESCRIPTIONS


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def advised(capsys):
    """The words of the command that ends the latest message."""
    return shlex.split(re.search(r": roundsmith (emit .*)", capsys.readouterr().err)[1])


@pytest.mark.parametrize(
    ("line", "added"),
    [
        ("speck-64-128 --target attiny85 --prefix p", "--variant small --prefix p"),
        ("lea-128 --target attiny85 --variant small", "--keys on-the-fly"),
        ("cham-64-128 --target attiny45 --variant small --unroll 0", "--unroll 1"),
        ("simon-64-128 --target attiny45 --variant small", "--only encrypt"),
        (f"{DESCRIPTIONS / 'sm4.py'} --target attiny45 --only ctr_update,decrypt", "atmega328p"),
    ],
)
def test_the_command_for_a_small_avr_works(line, added, capsys):
    assert main(["emit", *line.split()]) == 2
    command = advised(capsys)
    assert added in " ".join(command)
    assert main(command) == 0


@pytest.mark.parametrize(
    ("line", "added"),
    [
        ("speck-64-128 --target LPC810", "--variant small"),
        ("speck-64-128 --target STM32L011D3 --variant fault-hardened", "hardened --prefer size"),
    ],
)
def test_a_small_part_gets_a_warning_and_keeps_its_protection(line, added, capsys):
    assert main(["emit", *line.split(), "--no-verify"]) == 0
    command = advised(capsys)
    assert added in " ".join(command)
    assert main([*command, "--no-verify"]) == 0
    flash = int(re.search(r"(\d+) bytes of flash", capsys.readouterr().out)[1])
    assert flash < flash_bytes(line.split()[2])


@pytest.mark.parametrize(
    ("chip", "kilobytes"),
    [
        ("STM32G030F6P6", 32),
        ("stm32f103c8", 64),
        ("ATSAMD21E15A-AU", 32),
        ("CH32V003F4P6", 16),
        ("STM32F407VG", None),
        ("STM32G0", None),
    ],
)
def test_a_part_number_tells_its_flash(chip, kilobytes):
    assert flash_bytes(chip) == (kilobytes and kilobytes * 1024)
