"""Users build with GNU as, so it must make the very bytes that were verified."""

import re
import subprocess

import pytest

from roundsmith.gen.check.toolchain import workshop
from roundsmith.gen.simulation.elf import read_image
from support.matrix import Cell, cells, compiled, covering, each_variant, sampled
from support.platforms import PLATFORMS
from support.tools import require

THUMB = [cell for cell in cells() if cell.instruction_set in ("thumb", "thumb1")]


def duties(cell):
    if cell.instruction_set == "thumb1":
        return [(cell.target, cell.variant)] * (cell.variant in ("fast", "small", "fault-hardened"))
    return each_variant(cell) + ([] if cell.is_protected else [cell.target, cell.cipher[:4]])


def contents(image):
    """The assemblers pad the end of a section of code differently, so that is left out."""
    found = {
        name: image.sections[symbol.section].data[symbol.value & ~1 :][: symbol.size].hex(" ", -2)
        for name, symbol in image.symbols.items()
        if symbol.size and not re.search("_[0-9a-f]{8}$", name)  # a function's second name
    }
    # For ARMv6-M a NOP has two encodings, and each assembler uses both.
    return {name: code.replace("c046", "00bf") for name, code in found.items()}


def differences(cell, core):
    require("arm-none-eabi-gcc")
    module = compiled(cell)
    with workshop(PLATFORMS[cell.target], module.files) as shop:
        embedded = contents(shop.compile(module.source_name))
        command = ["arm-none-eabi-gcc", f"-mcpu={core}", "-mthumb", "-Wa,--fatal-warnings"]
        command += ["-c", module.source_name, "-o", "gnu.o"]
        subprocess.run(command, cwd=shop.folder, check=True)
        gnu = contents(read_image(shop.folder / "gnu.o"))
    assert {f"{module.prefix}_{function}" for function in module.functions} <= gnu.keys()
    return [name for name in gnu | embedded if gnu.get(name) != embedded.get(name)]


@pytest.mark.parametrize("cell", sampled(THUMB, covering(THUMB, duties)))
def test_both_assemblers_make_the_same_bytes(cell):
    assert differences(cell, cell.target) == []


@pytest.mark.parametrize("core", ["cortex-m0", "cortex-m23", "cortex-m4"])
def test_16_bit_thumb_is_the_same_on_every_core_that_takes_it(core):
    assert differences(Cell("chacha20", "cortex-m0plus", "fast"), core) == []
