"""Frames functions and tables as a source file and its header."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import replace

from ..abi.key_layout import KeyLayout
from ..abi.module import STATUSES, Module
from ..target.target import Listing, Symbols, Target
from .key_values import KeyValues
from .templating import fill


def render(
    module: Module,
    target: Target,
    listings: Sequence[Listing],
    symbols: Symbols,
    layouts: Mapping[str, KeyLayout],
    command: str,
    targets: Sequence[Target],
    key: KeyValues | None = None,
) -> Module:
    """Fills in the texts of `module`. Built for another core, it advises one of `targets`.

    The fingerprint is taken before a built-in `key` gives any value, so it can confirm no guess.
    """
    contents = [list(each.lines) for each in listings], [data.values for data in symbols.tables]
    digest = hashlib.sha256(repr((module.target, contents)).encode())
    alignments = {name: layout.alignment for name, layout in layouts.items()}
    module = replace(module, fingerprint=digest.hexdigest()[:8], key_alignments=alignments)
    values = {
        "module": module,
        "cipher": module.cipher,
        "target": target,
        "guarded": [each for each in targets if each.guard],
        "prefix": module.prefix,
        "macro": module.prefix.upper(),
        "listings": listings,
        "tables": key.tables(symbols.tables) if key else symbols.tables,
        "immediates": key.immediates(symbols.immediates) if key else {},
        "layouts": layouts,
        "command": command,
        "sizes": quoted_sizes(module),
        "statuses": STATUSES,
        **target.template_values(listings),
    }
    source, header = fill(target.template, values), fill(target.header_template, values)
    return replace(module, source=source, header=header)


def quoted_sizes(module: Module) -> dict[str, int | str]:
    """What the functions' contracts quote."""
    sizes: dict[str, int | str] = {"key": module.key_length, "block": module.cipher.block_bytes}
    if construction := module.construction:
        sizes |= {f"{name}s": construction.allowed(name) for name in ("nonce", "tag")}
        sizes["digest"] = construction.tag_size
    return sizes
