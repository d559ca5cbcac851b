"""The command `list`, which shows what is built in."""

import json
from dataclasses import asdict

import typer

from ..driver import api
from ..driver.results import Catalog
from . import flags
from .columns import WIDTH, align_prose

LIST_VERSION = 1
_FEW_CIPHERS = 3
_GLUE = "\N{NO-BREAK SPACE}"  # keeps the words of one name on one line


def catalog(as_json: flags.Json = False) -> None:
    """Show the ciphers, modes, targets, chips and variants."""
    listed = api.catalog()
    whole = {"version": LIST_VERSION, **asdict(listed)}
    typer.echo(json.dumps(whole, indent=2) if as_json else _text(listed))


def _text(listed: Catalog) -> str:
    chips: dict[str | None, list[str]] = {}
    for chip, target in listed.chips.items():
        chips.setdefault(target, []).append(chip)
    rows = [
        (target or "none: use c", ", ".join(chip.replace(" ", _GLUE) for chip in chips[target]))
        for target in [*listed.targets, None]
        if target in chips
    ]
    parts = {
        "Ciphers": [(cipher.name, cipher.summary) for cipher in listed.ciphers],
        "Modes (give --mode NAME, or add -NAME to a cipher's name)": list(listed.modes.items()),
        "Constructions (give one in place of a cipher)": list(listed.constructions.items()),
        "Targets": list(listed.targets.items()),
        "Chips, by back end (the target may be a full part number: STM32F407VGT6)": rows,
        "Variants": [(v, summary + _homes(listed, v)) for v, summary in listed.variants.items()],
    }
    tables = ("\n  ".join([title, *align_prose(rows, WIDTH - 2)]) for title, rows in parts.items())
    return "\n\n".join(tables).replace(_GLUE, " ")


def _homes(listed: Catalog, variant: str) -> str:
    homes = [
        (cipher.name, target)
        for cipher in listed.ciphers
        for target, variants in cipher.variants.items()
        if variant in variants
    ]
    ciphers = dict.fromkeys(cipher for cipher, _ in homes)
    targets = [target for target in listed.targets if any(target == t for _, t in homes)]
    limits = []
    if len(ciphers) < len(listed.ciphers):
        few = len(ciphers) <= _FEW_CIPHERS
        limits.append(", ".join(ciphers) if few else f"{len(ciphers)} ciphers")
    if len(targets) < len(listed.targets):
        limits.append(f"on {', '.join(targets)}")
    return f"\t({' '.join(limits)})" if limits else ""
