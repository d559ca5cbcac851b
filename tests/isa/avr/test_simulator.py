"""The simulator against simavr, one instruction at a time, and its decoder against Clang."""

import random

import pytest

from roundsmith.gen.check.toolchain import workshop
from roundsmith.isa.avr.devices import DEVICES
from roundsmith.isa.avr.platform import AvrPlatform
from roundsmith.isa.avr.simulator import arithmetic
from roundsmith.isa.avr.simulator.decode import SREG, decode, objection
from support.avr_trials import (
    DATA_BYTES,
    FLASH_BYTES,
    SKIPS,
    START,
    code_of,
    completed,
    instructions_by_form,
    prepared,
    words_by_form,
)
from support.simavr import Simavr, data_space

BRANCHES = ("jmp", "call", "ret", "brbs", "brbc", *SKIPS)


def disagreements(device, rounds):
    simavr, draw = Simavr(device), random.Random(device.name)
    flash = bytearray(draw.randbytes(FLASH_BYTES + 4))
    simavr.burn(0, flash[:FLASH_BYTES])
    for words in words_by_form(device) * rounds:
        word = draw.choice(words)
        instruction = decode(code_of(word, 0), 0)
        flash[START : START + 6] = completed(word, draw)
        simavr.burn(START, flash[START : START + 6])
        core = prepared(device, flash, instruction, draw)
        data = data_space(core, DATA_BYTES)
        steps = 1 if instruction.mnemonic.endswith(BRANCHES) else 2
        cycles, stop = simavr.advance(data, START, steps=steps)
        if core.run(START, stop, limit=9) != cycles or data_space(core, DATA_BYTES) != data:
            yield str(decode(flash, START)), f"SREG {data[0x20 + SREG]:08b}", cycles


@pytest.mark.parametrize("device", ["atmega128", "atmega2560", "attiny85"])
def test_registers_flags_memory_and_cycles_agree(device):
    assert not list(disagreements(DEVICES[device], rounds=100))


@pytest.mark.exhaustive
def test_they_agree_on_many_more():
    assert not list(disagreements(DEVICES["atmega328p"], rounds=5000))


def test_a_wrong_flag_would_show(monkeypatch):
    without_half_carry = [[flags & ~arithmetic.H for flags in row] for row in arithmetic._SUM]
    monkeypatch.setattr(arithmetic, "_SUM", without_half_carry)
    found = {text.split()[0] for text, *_ in disagreements(DEVICES["atmega128"], rounds=20)}
    assert found == {"add", "adc", "sub", "sbc", "subi", "sbci", "cp", "cpc", "cpi"}


def test_every_decoded_instruction_assembles_to_its_bits():
    device, draw = DEVICES["atmega2560"], random.Random(0)
    lines, codes = [], []
    for form in instructions_by_form().values():
        for word, blank in form:
            code = code_of(word, draw.getrandbits(16))[: blank.size]
            instruction = decode(code, 0)
            # Clang spells `lpm r0, Z` and `elpm r0, Z` only in their general form.
            if not objection(instruction, device) and word not in (0x95C8, 0x95D8):
                place = f".{instruction.k - 2:+}" if instruction.is_relative else None
                text = str(instruction)
                lines.append(f"{text.rpartition(' ')[0]} {place}" if place else text)
                codes.append(code)
    source = "\n".join([".text", ".space 0x1000", *lines, ".space 0x1000", ""])
    with workshop(AvrPlatform(device), {"all.S": source}) as shop:
        assembled = shop.build("all.S").sections[".text"].data[0x1000:-0x1000]
    assert len(codes) > 50_000
    assert assembled == b"".join(codes)
