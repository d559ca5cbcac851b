"""What a file says that it takes of an AVR's memories, beside what GNU ld gives it."""

import re

import pytest

import roundsmith
from roundsmith import InputError
from roundsmith.gen.ir.nodes import Data
from roundsmith.isa.avr.devices import DEVICES
from roundsmith.isa.avr.footprint import footprint
from support.building import gcc, module, passes_in_simavr, quietly, symbols, write

# Start-up code is asked for outright, so that a program has it with or without our file.
OWN_DATA = """
    .global main, __do_copy_data, p_selftest
    .weak p_selftest
    .text
main:
    lds r0, in_ram
    ldi r30, lo8(in_flash)
    call p_selftest
    .data
in_ram: .fill {ram}, 1, 1
    .section .progmem.data, "a"
in_flash: .fill {flash}, 1, 1
"""

FULL_STACK = r"""
#include <avr/interrupt.h>
#include <avr/sleep.h>
#include "hight.h"

volatile uint8_t verdict = '-';

int main(void)
{
    UCSRB = 1 << TXEN;
    if (hight_selftest() == HIGHT_OK) verdict = '+';
    UDR = verdict;
    loop_until_bit_is_set(UCSRA, UDRE);
    UDR = '\n';
    cli();
    sleep_mode();
}
"""


def stated(header, memory):
    return int(re.search(rf"#define P_{memory}_BYTES (\d+)", header)[1])


def growth(folder, device, flags, **own_data):
    """The flash and the RAM that p.o adds to a program."""
    write(folder, main_S=OWN_DATA.format(**own_data))
    ends = []
    for files in (["main.S"], ["main.S", "p.o"]):
        quietly(folder, *gcc(device), *flags, *files, "-o", "program")
        found = symbols(folder / "program")
        ends.append([found[name]["st_value"] for name in ("__data_load_end", "_end")])
    return [after - before for before, after in zip(*ends, strict=True)]


@pytest.mark.parametrize(
    ("cipher", "device", "variant", "vector_bytes"),
    [
        ("hight", "atmega32", "ram-tables", 84),
        ("hight", "atmega328p", "flash-tables", 104),
        ("simpira-128", "atmega2560", "ram-tables", 228),
    ],
)
def test_the_header_states_the_worst_case(cipher, device, variant, vector_bytes, tmp_path):
    made = module(cipher, device, variant)
    write(tmp_path, made)
    quietly(tmp_path, *gcc(device), "-c", "p.S")
    worst_flash = 4097 - vector_bytes  # ends one byte past a boundary
    taken = [
        growth(tmp_path, device, flags, ram=ram, flash=flash)
        for flags in ([], ["-Wl,--gc-sections"])
        for ram, flash in ((0, 0), (1, worst_flash), (255, 7), (258, worst_flash + 1))
    ]
    for memory, sizes in zip(("FLASH", "RAM"), zip(*taken, strict=True), strict=True):
        assert 0 <= stated(made.header, memory) - max(sizes) <= 4


def test_only_the_first_table_needs_padding():
    tables = [Data(8, (size,) * size, size) for size in (16, 128, 32, 64)]
    assert footprint([], tables, DEVICES["atmega328p"]).ram == 128 + 240


def test_tables_that_the_stack_could_reach_are_refused_with_advice_that_works(tmp_path):
    def emit(variant):
        roundsmith.emit("hight", target="atmega8", variant=variant, directory=tmp_path)

    with pytest.raises(InputError, match="bytes of RAM, and the atmega8 has 1024") as refusal:
        emit("ram-tables")
    emit(re.search(r"--variant ([\w-]+)", str(refusal.value))[1])
    write(tmp_path, main_c=FULL_STACK)
    quietly(tmp_path, *gcc("atmega8"), "-Os", "main.c", "hight.S", "-o", "program")
    assert passes_in_simavr(tmp_path, "atmega8")
