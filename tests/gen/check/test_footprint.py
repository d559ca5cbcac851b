"""The whole file's size is what GNU's linker counts."""

import pytest
from elftools.elf.constants import SH_FLAGS

from roundsmith import Options
from roundsmith.gen.check.footprint import whole_footprint
from roundsmith.isa import TARGETS
from support.building import elf, gcc, module, quietly, write

ASSEMBLED = [name for name in TARGETS if name not in ("avr", "c")]  # AVR's header has its own test
LAYOUT = """SECTIONS {
    .text : { *(.text.*) }
    .rodata : { *(.rodata.*) }
    /DISCARD/ : { *(.ARM.ex*) }
}"""


@pytest.mark.parametrize("target", ASSEMBLED)
def test_flash_is_what_the_linker_keeps(target, tmp_path):
    compiled = module("hight", target, options=Options(only=("ctr",)))
    write(tmp_path, compiled, layout_ld=LAYOUT)
    flags = "-nostdlib", "-static", "-Tlayout.ld", "-Wl,-e0,--no-relax,--build-id=none"
    quietly(tmp_path, *gcc(target), *flags, "p.S", "-o", "program")
    sections = elf(tmp_path / "program").iter_sections()
    linked = sum(each["sh_size"] for each in sections if each["sh_flags"] & SH_FLAGS.SHF_ALLOC)
    assert 0 <= whole_footprint(compiled).flash - linked <= 16  # a linker may merge unwinding data


def test_ram_is_keys_stack_and_tables():
    compiled = module("hight", "avr", "ram-tables", options=Options(only=("encrypt", "decrypt")))
    tables = int(compiled.header.partition("P_RAM_BYTES ")[2].split()[0])
    assert tables >= 512
    assert whole_footprint(compiled).ram == tables + 2 * 136 + compiled.stack_bytes


def test_portable_c_has_none():
    assert whole_footprint(module("hight", "c")) is None
