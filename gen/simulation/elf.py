"""Reads a program from its ELF file."""

from collections import defaultdict
from itertools import pairwise
from pathlib import Path

from elftools.elf.constants import SH_FLAGS
from elftools.elf.elffile import ELFFile
from elftools.elf.relocation import RelocationSection
from elftools.elf.sections import SymbolTableSection

from .image import Image, Section, Span, Symbol


def read_image(path: Path) -> Image:
    with path.open("rb") as file:
        elf = ELFFile(file)
        parts = list(elf.iter_sections())
        lines = _lines(elf) if elf["e_type"] == "ET_EXEC" else {}
        loaded = {
            index: part
            for index, part in enumerate(parts)
            if part["sh_flags"] & SH_FLAGS.SHF_ALLOC
            and part["sh_type"] in ("SHT_PROGBITS", "SHT_NOBITS")
        }
        table = next(part for part in parts if isinstance(part, SymbolTableSection))
        entries = list(table.iter_symbols())
        homes = [loaded[e["st_shndx"]].name if e["st_shndx"] in loaded else None for e in entries]
        relocations = {
            part["sh_info"]: [each.entry for each in part.iter_relocations()]
            for part in parts
            if isinstance(part, RelocationSection) and part["sh_info"] in loaded
        }
        marks: dict[str | None, dict[int, bool]] = defaultdict(dict)
        for entry, home in zip(entries, homes, strict=True):
            if entry.name.startswith("$"):
                marks[home][entry["st_value"]] = entry.name.startswith("$d")
        sections = {
            part.name: Section(
                part.name,
                part["sh_addr"],
                part.data(),
                part["sh_addralign"] or 1,
                bool(part["sh_flags"] & SH_FLAGS.SHF_EXECINSTR),
                frozenset(filter(None, (homes[e.r_info_sym] for e in relocations.get(index, ())))),
                {
                    each.r_offset: entries[each.r_info_sym]["st_value"] + each.r_addend
                    for each in relocations.get(index, ())
                    if "r_addend" in each
                },
                _pools(Span(part["sh_addr"], part["sh_size"]), marks[part.name]),
            )
            for index, part in loaded.items()
        }
    symbols = {
        entry.name: Symbol(
            entry["st_value"],
            entry["st_size"],
            home,
            (entry["st_info"]["type"], entry["st_info"]["bind"]) == ("STT_FUNC", "STB_GLOBAL"),
        )
        for entry, home in zip(entries, homes, strict=True)
        if entry.name and (home or entry["st_shndx"] == "SHN_UNDEF")
    }
    return Image(sections, symbols, lines)


def _pools(section: Span, marks: dict[int, bool]) -> tuple[Span, ...]:
    """The data in a section. Each mapping symbol marks whether what follows it is data."""
    edges = pairwise([*sorted(marks), section.end])
    return tuple(Span(start, end - start) for start, end in edges if marks[start])


def _lines(elf: ELFFile) -> dict[int, int]:
    """The source line of each address. An assembler's table has a row for every instruction."""
    if not elf.has_section(".debug_line"):
        return {}
    dwarf = elf.get_dwarf_info(relocate_dwarf_sections=False)
    tables = (dwarf.line_program_for_CU(unit) for unit in dwarf.iter_CUs())
    rows = (entry.state for table in tables if table for entry in table.get_entries())
    return {row.address: row.line for row in rows if row and not row.end_sequence}
