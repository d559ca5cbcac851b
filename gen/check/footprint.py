"""The flash and RAM that a whole file takes, with all its functions linked in."""

from collections.abc import Sequence
from typing import NamedTuple

from elftools.elf.constants import SH_FLAGS
from elftools.elf.elffile import ELFFile

from ..abi.module import Footprint, Module
from .program import naming
from .toolchain import workshop

_USUAL_ALIGNMENT = 16  # the gap before a section that asks no more is not ours to count


class _FlashSection(NamedTuple):
    size: int
    alignment: int
    is_code: bool


def whole_footprint(module: Module) -> Footprint | None:
    """Flash is code, tables and padding. RAM is tables, key structures and `P_STACK_BYTES`.

    There is none for portable C, where the user's compiler decides.
    """
    if module.stack_bytes is None:
        return None
    flash, table_ram = module.static_footprint or (_assembled_bytes(module), 0)
    return Footprint(flash, table_ram + sum(module.key_sizes.values()) + module.stack_bytes)


def _assembled_bytes(module: Module) -> int:
    with naming(module), workshop(module.platform(), module.files) as shop:
        shop.compile(module.source_name)
        with (shop.folder / f"{module.source_name}.o").open("rb") as file:
            stored = [
                _FlashSection(s["sh_size"], s["sh_addralign"] or 1, s.name.startswith(".text"))
                for s in ELFFile(file).iter_sections()
                if s["sh_flags"] & SH_FLAGS.SHF_ALLOC and s["sh_size"]
            ]
    return sum(_laid_out([s for s in stored if s.is_code == kind]) for kind in (True, False))


def _laid_out(sections: Sequence[_FlashSection]) -> int:
    """The bytes of these sections in a row, with the most padding that the row can need."""
    end = 0
    for size, alignment, is_code in sections:
        end += -end % alignment + size
        end += -end % alignment if is_code else 0  # as GNU as pads it
    widest = max((section.alignment for section in sections), default=1)
    return end + (widest - 1 if widest > _USUAL_ALIGNMENT else 0)
