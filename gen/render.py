"""Frames functions and tables as a source file and its header."""

import re
import textwrap
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache

import jinja2

from roundsmith.gen.module import STATUS_OK, STATUS_TOO_LONG, Module
from roundsmith.gen.passes.key_layout import KeyLayout
from roundsmith.gen.target import Listing, Symbols, Target


def _commented(text: str) -> str:
    """`text`, wrapped to continue a block comment that it cannot end."""
    harmless = re.sub(r"(?<=\*)(?=/)|(?<=/)(?=\*)|(?<=\?)(?=\?)", " ", text)
    printable = harmless.encode("ascii", "backslashreplace").decode()
    lines = textwrap.wrap(printable, 94, break_long_words=False, break_on_hyphens=False)
    return "\n * ".join(lines)


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("roundsmith.templates", ""),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters["commented"] = _commented
    return environment


def render(
    module: Module,
    target: Target,
    listings: Sequence[Listing],
    symbols: Symbols,
    layouts: Mapping[str, KeyLayout],
    command: str,
) -> Module:
    """`module`, with its texts filled in."""
    values = {
        "module": module,
        "cipher": module.cipher,
        "target": target,
        "prefix": module.prefix,
        "macro": module.prefix.upper(),
        "listings": listings,
        "tables": symbols.tables,
        "layouts": layouts,
        "command": command,
        "sizes": {"key": module.cipher.key_bytes, "block": module.cipher.block_bytes},
        "statuses": {"OK": STATUS_OK, "TOO_LONG": STATUS_TOO_LONG},
        **target.template_values(listings),
    }
    source, header = (
        _environment().get_template(name).render(values)
        for name in (target.template, "header.h.j2")
    )
    return replace(module, source=source, header=header)
