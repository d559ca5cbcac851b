"""What a header declares. Names and promises come from its text, and numbers from a C compiler."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

from ..check.program import empty_generator
from ..check.toolchain import workshop
from ..errors import InputError
from ..simulation.image import Image
from ..simulation.machine import Platform
from .source_files import NamedText

_MACROS = ("KEY", "BLOCK", "NONCE", "TAG", "DIGEST", "STACK")
_STRUCTURES = ("key", "decrypt_key", "state")
_PROBE = "header-facts.c"


class Declarations(NamedTuple):
    """The functions of a header, and the promises in its comments."""

    prefix: str
    results: Mapping[str, str]  # the type that each function returns, by name without the prefix
    structures: tuple[str, ...]
    uses_random: bool
    fingerprint: str
    prose: str

    @property
    def secret_tables(self) -> tuple[str, ...]:
        found = re.search(r"(?i)secrets index these tables[^:]*: ([\w, ]+)", self.prose)
        return tuple(found[1].replace(",", " ").split()) if found else ()

    @property
    def strict_alignment(self) -> bool:
        return "Alignment: strict." in self.prose

    @property
    def is_bitsliced(self) -> bool:
        return "Bitsliced: a call" in self.prose

    @property
    def clears_stack(self) -> bool:
        return "Clearing: before it returns" in self.prose


@dataclass(frozen=True)
class HeaderNumbers:
    macros: Mapping[str, int]  # those that are defined, by name without the prefix
    sizes: Mapping[str, int]  # of each structure
    alignments: Mapping[str, int]
    misdirected: tuple[str, ...]  # functions for which a C program would call other code


def read_declarations(header: NamedText) -> Declarations:
    code = header.code
    declared = re.findall(r"\b(\w+)\s+(\w+)\s*\(", re.sub(r"(?m)^[ \t]*#.*", "", code))
    marks = re.findall(r"#\s*define\s+(\w+)_FINGERPRINT\s+0[xX](\w+)", code)
    macro, fingerprint = marks[0] if marks else ("", "")
    own = [(type, name) for type, name in declared if name.upper().startswith(f"{macro}_")]
    own = [(type, name) for type, name in own if name != f"{macro}_SYMBOL"]
    if not (macro.isascii() and macro and own):
        raise InputError(
            f"{header.name} is not a header as Roundsmith writes it, with functions and a "
            "fingerprint; put the one that came with the source in its place"
        )
    prefix = own[0][1][: len(macro)]
    results = {name[len(prefix) + 1 :]: type for type, name in own}
    uses_random = results.pop("random", None) is not None
    structures = tuple(each for each in _STRUCTURES if re.search(rf"\b{prefix}_{each}\s*;", code))
    prose = " ".join(header.comments)
    return Declarations(prefix, results, structures, uses_random, fingerprint, prose)


def read_numbers(
    declared: Declarations, files: Mapping[str, str], platform: Platform
) -> HeaderNumbers:
    """Link the source, which is the first of `files`, with C that tabulates the header."""
    prefix, macros = declared.prefix, [*(f"{each}_BYTES" for each in _MACROS), "BATCH_BLOCKS"]
    lines = [empty_generator(prefix) if declared.uses_random else f'#include "{prefix}.h"']
    for name in macros:
        macro = f"{prefix.upper()}_{name}"
        lines += [f"#ifdef {macro}", f"const uint32_t fact_{name} = {macro};", "#endif"]
    for name in declared.structures:
        lines.append(f"const uint32_t fact_size_{name} = sizeof({prefix}_{name});")
        lines.append(f"const uint32_t fact_alignment_{name} = __alignof__({prefix}_{name});")
    for name in declared.results:
        symbol, pointer = f"{prefix}_{name}", f"__typeof__({prefix}_{name}) *const"
        lines += [
            f'extern __typeof__({symbol}) plain_{name} __asm__("{symbol}");',
            f"{pointer} fact_checked_{name} = plain_{name};",
            *(f"#ifndef {symbol}", f"{pointer} fact_called_{name} = {symbol};", "#endif"),
        ]
    with workshop(platform, {**files, _PROBE: "\n".join(lines) + "\n"}) as shop:
        facts = _facts_in(shop.build(next(iter(files)), "-O2", _PROBE))
    return HeaderNumbers(
        macros={name: facts[name] for name in macros if name in facts},
        sizes={name: facts[f"size_{name}"] for name in declared.structures},
        alignments={name: facts[f"alignment_{name}"] for name in declared.structures},
        misdirected=tuple(
            name
            for name in declared.results
            if facts.get(f"called_{name}") != facts[f"checked_{name}"]
        ),
    )


def _facts_in(image: Image) -> dict[str, int]:
    facts = {}
    for name, symbol in image.symbols.items():
        if name.startswith("fact_") and symbol.section:
            section = image.sections[symbol.section]
            data = section.data[symbol.value - section.start :][: symbol.size]
            facts[name.removeprefix("fact_")] = int.from_bytes(data, "little")
    return facts
