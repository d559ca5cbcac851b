"""A linked program, read from its ELF file."""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from elftools.elf.constants import SH_FLAGS
from elftools.elf.elffile import ELFFile
from elftools.elf.relocation import RelocationSection
from elftools.elf.sections import SymbolTableSection


class Span(NamedTuple):
    start: int
    size: int

    @property
    def end(self) -> int:
        return self.start + self.size

    def holds(self, address: int) -> bool:
        return self.start <= address < self.start + self.size


@dataclass(frozen=True)
class Section:
    name: str
    start: int
    data: bytes
    alignment: int
    is_code: bool
    uses: frozenset[str]  # the sections that it refers to

    @property
    def span(self) -> Span:
        return Span(self.start, len(self.data))

    @property
    def flash_bytes(self) -> int:
        """GNU as pads code to its alignment, and LLD leaves the same gap after it."""
        return len(self.data) + (-len(self.data) % self.alignment if self.is_code else 0)


class Symbol(NamedTuple):
    value: int
    size: int
    section: str | None  # None: undefined
    is_public_function: bool


@dataclass(frozen=True)
class Image:
    sections: dict[str, Section]
    symbols: dict[str, Symbol]

    def kept_for(self, symbol: str) -> list[Section]:
        """The sections that survive `--gc-sections` in a program that uses only `symbol`."""
        kept = [self.symbols[symbol].section or ""]
        for name in kept:
            kept += sorted(self.sections[name].uses.difference(kept))
        return [self.sections[name] for name in kept]

    def describe(self, address: int) -> str:
        for section in self.sections.values():
            if section.span.holds(address):
                return f"{section.name.split('.', 2)[-1]}+{address - section.start:#x}"
        return f"{address:#x}"


def read_image(path: Path) -> Image:
    with path.open("rb") as file:
        parts = list(ELFFile(file).iter_sections())
        loaded = {
            index: part
            for index, part in enumerate(parts)
            if part["sh_flags"] & SH_FLAGS.SHF_ALLOC
            and part["sh_type"] in ("SHT_PROGBITS", "SHT_NOBITS")
        }
        table = next(part for part in parts if isinstance(part, SymbolTableSection))
        entries = list(table.iter_symbols())
        homes = [loaded[e["st_shndx"]].name if e["st_shndx"] in loaded else None for e in entries]
        uses = {
            part["sh_info"]: {homes[each["r_info_sym"]] for each in part.iter_relocations()}
            for part in parts
            if isinstance(part, RelocationSection) and part["sh_info"] in loaded
        }
        sections = {
            part.name: Section(
                part.name,
                part["sh_addr"],
                part.data(),
                part["sh_addralign"] or 1,
                bool(part["sh_flags"] & SH_FLAGS.SHF_EXECINSTR),
                frozenset(name for name in uses.get(index, ()) if name),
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
    return Image(sections, symbols)
