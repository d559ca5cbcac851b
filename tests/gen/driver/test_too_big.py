"""The advice for a chip that is too small is followed here, and must work."""

import re
import shlex
from pathlib import Path

import pytest

from roundsmith import Options
from roundsmith.gen.check.footprint import whole_footprint
from roundsmith.gen.cli.main import main
from roundsmith.gen.driver import jobs, too_big
from roundsmith.isa import part_numbers
from support.building import module

# An ATtiny45 has 4096 bytes of flash and 256 of RAM. These ciphers exceed that by their round keys
# or their random tables, which no better compiler can shrink.
CHAINED = """
from roundsmith import BlockCipher, rounds

def encrypt(block, key):
    (x, y), (k, l) = block, key
    for _ in rounds({rounds}):
        k, l = l, k.rol(3) + l
        x, y = y, (x.ror(3) + y) ^ k
    return [x, y]

cipher = BlockCipher(encrypt, word_bits=32, block_words=2, key_words=2)
"""
BOXED = """
from random import Random
from roundsmith import BlockCipher, Table

BOXES = [Table(Random(seed).sample(range(256), 256)) for seed in range({boxes})]

def encrypt(block, key):
    x, y = block
    for at, box in enumerate(BOXES):
        x, y = y, box[x + y ^ key[at % 2]]
    return [x, y]

cipher = BlockCipher(encrypt, word_bits=8, block_words=2, key_words=2)
"""
ON_A_PART = ["emit", "speck-64-128", "--target", "LPC810", "--only", "encrypt", "--no-verify"]


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def advised(capsys):
    """The words of the command that ends the latest message."""
    return shlex.split(re.search(r": roundsmith (emit .*)", capsys.readouterr().err)[1])


def printed_flash(capsys):
    return int(re.search(r"(\d+) bytes of flash", capsys.readouterr().out)[1])


@pytest.mark.parametrize(
    ("description", "flags", "added"),
    [
        (CHAINED.format(rounds=60), "--prefix p --only encrypt,decrypt", "small --prefix p"),
        (CHAINED.format(rounds=40), "--unroll 0 --only encrypt,decrypt", "--unroll 1"),
        (CHAINED.format(rounds=70), "--variant small --only encrypt", "--keys on-the-fly"),
        (BOXED.format(boxes=9), "--variant small", "--only encrypt"),
        (BOXED.format(boxes=17), "--only decrypt", "--target atmega328p --variant small"),
    ],
    ids=["default", "unrolled", "round keys", "inverse tables", "tables"],
)
def test_the_command_for_a_small_avr_works(description, flags, added, capsys):
    Path("toy.py").write_text(description)
    assert main(["emit", "toy.py", "--target", "attiny45", *flags.split()]) == 2
    command = advised(capsys)
    assert added in " ".join(command)
    assert main(command) == 0


@pytest.fixture
def part_one_byte_short(monkeypatch):
    """Gives a function that makes every named part just too small for a variant of SPECK."""

    def shrink(variant):
        made = module("speck-64-128", "cortex-m0plus", variant, options=Options(only=("encrypt",)))
        room = whole_footprint(made).flash - 1
        for user in (part_numbers, jobs):
            monkeypatch.setattr(user, "flash_bytes", lambda chip: room)
        return room

    return shrink


@pytest.mark.parametrize(
    ("variant", "added"), [("fast", "--variant small"), ("fault-hardened", "--prefer size")]
)
def test_a_small_part_gets_a_warning_and_keeps_its_protection(
    variant, added, part_one_byte_short, capsys
):
    room = part_one_byte_short(variant)
    assert main([*ON_A_PART, "--variant", variant]) == 0
    command = advised(capsys)
    assert added in " ".join(command)
    assert variant == "fast" or variant in command
    assert main([*command, "--no-verify"]) == 0
    assert printed_flash(capsys) < room


def test_a_budget_of_ram_keeps_within_the_flash_of_the_part(part_one_byte_short, capsys):
    room = part_one_byte_short("fast")
    assert main([*ON_A_PART, "--ram", "1K", "--keys", "stored", "--lanes", "1"]) == 0
    assert printed_flash(capsys) < room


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
    assert part_numbers.flash_bytes(chip) == (kilobytes and kilobytes * 1024)


def test_a_mode_gets_short_products_before_a_larger_chip(monkeypatch):
    def fits(job, flash):
        return job.options.short_products or job.target != "attiny45"

    monkeypatch.setattr(too_big, "_fits", fits)
    (job,) = jobs.plan("lea-128-gcm", "attiny45", "small", None)
    way = too_big.way_to_fit(job, lambda fit: " ".join(jobs.option_flags(fit.options)))
    assert way == "this fits: --mode gcm --short-products"
