"""The table of costs in docs/choosing.md.

Run: python -m benchmarks.choosing
"""

from itertools import product

import roundsmith
from benchmarks.papers.page import markdown

CHIPS = {"Cortex-M0+": "cortex-m0plus", "Cortex-M4": "cortex-m4", "ATmega328P": "atmega328p"}
CONSTRUCTIONS = ("ascon-aead128", "chacha20-poly1305", "aes-128-ccm", "aes-128-gcm")
VARIANTS = ("small", "fast")
MASKED = (
    ("Cortex-M4", "ascon-aead128", "masked-hardened"),
    ("Cortex-M4", "aes-128-ccm", "masked-hardened"),
)
SHORT, LONG = 16, 1024
BOTH_WAYS = roundsmith.Options(only=("seal", "open"))


def seal(construction: str, target: str, variant: str, length: int) -> roundsmith.Measurement:
    rows = roundsmith.bench(
        construction, target=target, variant=variant, options=BOTH_WAYS, length=length
    )
    return next(row for row in rows if row.function == "seal")


def costs(construction: str, target: str, variant: str) -> list[str]:
    short, long = (seal(construction, target, variant, length) for length in (SHORT, LONG))
    figures = short.cycles, long.cycles, long.file_flash_bytes, long.file_ram_bytes
    return [f"`{construction}`", f"`{variant}`", *(f"{figure:,}" for figure in figures)]


def main() -> None:
    lengths = (f"Cycles for {length} bytes" for length in (SHORT, LONG))
    rows = [
        [chip, *costs(construction, CHIPS[chip], variant)]
        for chip, construction, variant in (*product(CHIPS, CONSTRUCTIONS, VARIANTS), *MASKED)
    ]
    print(markdown([["Chip", "Construction", "Variant", *lengths, "Flash", "RAM"], *rows], 3))


if __name__ == "__main__":
    main()
