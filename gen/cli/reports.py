"""What `list` and `verify` print."""

import json
from collections.abc import Sequence
from dataclasses import asdict

from roundsmith.gen.cli.columns import align
from roundsmith.gen.results import Catalog, Verified

LIST_VERSION = 1


def catalog_json(catalog: Catalog) -> str:
    return json.dumps({"version": LIST_VERSION, **asdict(catalog)}, indent=2)


def catalog_text(catalog: Catalog) -> str:
    parts = {
        "Ciphers": [(cipher.name, cipher.summary) for cipher in catalog.ciphers],
        "Targets": list(catalog.targets.items()),
        "Variants": [(v, summary + _homes(catalog, v)) for v, summary in catalog.variants.items()],
    }
    return "\n\n".join("\n  ".join([title, *align(rows)]) for title, rows in parts.items())


def _homes(catalog: Catalog, variant: str) -> str:
    homes = [
        f"{cipher.name} on {target}"
        for cipher in catalog.ciphers
        for target, variants in cipher.variants.items()
        if variant in variants
    ]
    everywhere = len(homes) == len(catalog.ciphers) * len(catalog.targets)
    return "" if everywhere else f" ({', '.join(homes)})"


def verified_text(passed: Sequence[Verified]) -> str:
    rows = [("ok", each.cipher, each.target, each.variant, _tally(each)) for each in passed]
    return "\n".join(align(rows))


def _tally(verified: Verified) -> str:
    text, skipped = f"{verified.calls} calls", verified.vectors_skipped
    if verified.vectors_run:
        text += f"; vectors: {verified.vectors_run} run, {sum(skipped.values())} skipped"
    if skipped:
        text += f" ({', '.join(f'{count} {reason}' for reason, count in skipped.items())})"
    return text
