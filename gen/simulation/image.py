"""A linked program: its sections and symbols."""

from dataclasses import dataclass, field
from typing import NamedTuple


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
    references: dict[int, int]  # from the address of each relocation to its target's
    pools: tuple[Span, ...] = ()  # what the assembler marks as data among the code

    @property
    def span(self) -> Span:
        return Span(self.start, len(self.data))

    def between_pools(self) -> list[Span]:
        starts = (self.start, *(pool.end for pool in self.pools))
        ends = (*(pool.start for pool in self.pools), self.span.end)
        return [Span(start, end - start) for start, end in zip(starts, ends, strict=True)]

    @property
    def flash_bytes(self) -> int:
        """The size with the padding that GNU as adds to code and that LLD leaves after it."""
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
    lines: dict[int, int] = field(default_factory=dict)  # address to source line, from 1

    def kept_for(self, symbol: str) -> list[Section]:
        """The sections that survive `--gc-sections` in a program that uses only `symbol`."""
        kept = [self.symbols[symbol].section or ""]
        for name in kept:
            kept += sorted(self.sections[name].uses.difference(kept))
        return [self.sections[name] for name in kept]

    def describe(self, address: int) -> str:
        for section in self.sections.values():
            if section.span.holds(address):
                return f"{section.name.rpartition('.')[2]}+{address - section.start:#x}"
        return f"{address:#x}"
