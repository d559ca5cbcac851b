import re

import pytest

import roundsmith
from roundsmith import InputError
from roundsmith.gen.check.program import build_program
from roundsmith.gen.check.verify import verify_module
from roundsmith.gen.ir.semantics import ror
from roundsmith.isa.avr.devices import DEVICES
from roundsmith.isa.avr.mixes import Move, plan_mix
from roundsmith.isa.avr.simulator.core import AvrCore
from roundsmith.isa.avr.simulator.machine import flash_of
from support.building import module
from support.platforms import PLATFORMS
from support.simavr import Simavr, data_space


@pytest.mark.parametrize("multiplies", [True, False])
def test_every_plan_gives_its_xor_of_rotations(multiplies):
    for terms in range(1, 256):
        amounts = tuple(n for n in range(8) if terms >> n & 1)
        byte = 1
        for move, amount in plan_mix(amounts, multiplies):
            assert multiplies or move is not Move.MULTIPLY
            byte = byte ^ 1 if move is Move.ADD_SOURCE else ror(byte, -amount, 8)
        assert byte == sum(ror(1, n, 8) for n in amounts)


@pytest.mark.parametrize(
    ("device", "variant", "present", "absent"),
    [
        ("attiny85", "no-tables", "rcall swap", "mul call jmp elpm"),
        ("atmega328p", "no-tables", "mul call movw", "elpm"),
        ("atmega328p", "flash-tables", "lpm", "elpm __do_copy_data"),
        ("atmega2560", "flash-tables", "elpm", "lpm"),
        ("atmega128", "ram-tables", "__do_copy_data", "lpm"),
    ],
)
def test_the_device_decides_the_code(device, variant, present, absent):
    made = module("hight", device, variant)
    used = set(re.findall(r"^ +(?:\.global )?(\w+)", made.source, re.MULTILINE))
    assert (set(present.split()) - used, set(absent.split()) & used) == (set(), set())
    assert verify_module(made, quick=True) > 0


@pytest.mark.parametrize(("device", "has_rampz"), [("atmega2560", True), ("atmega328p", False)])
def test_the_header_speaks_of_rampz_where_the_code_uses_it(device, has_rampz):
    made = module("hight", device, "flash-tables")
    assert ("out 0x3b" in made.source, "RAMPZ" in made.header) == (has_rampz, has_rampz)


@pytest.mark.parametrize(("cipher", "memory"), [("hight", "RAM"), ("crax-s-10", "flash")])
def test_what_is_too_big_is_refused_with_a_variant_that_fits(cipher, memory, tmp_path):
    with pytest.raises(InputError, match=r"the attiny85 has \d+; this fits: ") as refusal:
        roundsmith.emit(
            cipher,
            target="ATtiny85",
            variant="ram-tables" if memory == "RAM" else "fast",
            directory=tmp_path,
        )
    assert memory in str(refusal.value)
    assert not list(tmp_path.iterdir())
    variant = re.search(r"--variant ([\w-]+)", str(refusal.value))[1]
    assert roundsmith.emit(cipher, target="ATtiny85", variant=variant, directory=tmp_path)


@pytest.mark.parametrize(
    ("cipher", "variant"),
    [
        ("hight", "flash-tables"),
        ("hight", "no-tables-otf"),
        ("aes-128", "small"),
        ("chacha20", "small"),
    ],
)
def test_simavr_agrees_on_whole_kernels_and_their_cycles(cipher, variant):
    """The self-test calls the setters and the kernels, on its own stack."""
    device, made = DEVICES["atmega128"], module(cipher, "avr", variant)
    image = build_program(made, PLATFORMS["avr"]).image
    theirs, flash = Simavr(device), flash_of(image)
    theirs.burn(0, flash)
    ours, size, back = AvrCore(device, flash, {}), 0x1100, 0x40
    ours.memory.rights[:] = b"\xff" * len(ours.memory.rights)
    ours.memory.flash_rights[:] = b"\xff" * len(ours.memory.flash_rights)
    ours.memory.ram[size - 2 : size] = (back // 2).to_bytes(2)
    ours.memory.place_stack(size - 3)
    ours.memory.flash_page = 1
    data, start = data_space(ours, size), image.symbols["p_selftest"].value
    cycles = ours.run(start, back, 10**7)
    assert theirs.advance(data, start, stop=back) == (cycles, back)
    assert data == data_space(ours, size)
    assert data[22:26].hex() == "3cc3a55a"
    assert ours.memory.flash_page == 1
