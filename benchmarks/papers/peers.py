"""Ciphers as users write them, beside the best public code for each."""

import csv
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from benchmarks.papers.figures import Figures
from benchmarks.papers.page import bold_if
from benchmarks.papers.tables import Build

_ROOT = Path(__file__).parents[2]
OPENING = (
    "A peer is the best public assembly or compiled C that was found, among ascon-c, XKCP, FELICS, "
    "Adomnicai's fixsliced AES, jnk0le's AES, Weatherley's libraries, wolfSSL, Mbed TLS, BearSSL, "
    "Monocypher, OpenSSL, GCC and Clang. Each was measured by the same rules as ours, in a "
    "separate emulator; this page does not remeasure them. Ours come from plain descriptions: the "
    "built-in ones, and those in [tests/support/descriptions](../tests/support/descriptions)."
)
CLOSING = (
    "Keccak's peer on Cortex-M4 starts from an interleaved state, and ours converts it both ways. "
    "On AArch64 our counts include a landing pad for branch protection. No peer was measured on "
    "RV32E; [Every target](#every-target) sets it beside our own C. Packets have no associated "
    "data, and their key is already set. The peer for `aes-128-gcm` in `fast` indexes a table by "
    "secrets in GHASH too, and that for `chacha20-poly1305` on RV32I is not constant-time."
)


class Race(NamedTuple):
    name: str
    build: Build
    peer: float | None


def _race(row: dict[str, str]) -> Race:
    name, cipher, target, variant, function, length, peer = row.values()
    if cipher.endswith(".py"):
        cipher = str(_ROOT / "tests" / "support" / "descriptions" / cipher)
    build = Build(cipher, target, variant, function, length=None if length == "-" else int(length))
    return Race(name, build, None if peer == "-" else float(peer))


_LINES = (_ROOT / "benchmarks" / "peers.tsv").read_text().splitlines()
RACES = tuple(map(_race, csv.DictReader((x for x in _LINES if x[0] != "#"), delimiter="\t")))


def cells(figures: Figures, races: Iterable[Race]) -> list[list[str]]:
    lines = [["Cipher", "Build", "Function", "Basis", "Ours", "Peer", "Code", "Tables"]]
    for name, build, peer in races:
        if row := figures.functions(build).get(build.function):
            cost = f"{row.cycles_per_byte:.1f}" if build.length else str(row.cycles)
            per = f"a byte, of {build.length}" if build.length else "a call"
            lines.append(
                [
                    *(name, f"`{build.target} {build.variant}`", f"`{build.function}`"),
                    f"{row.basis} {row.unit} {per}",
                    bold_if(cost, peer is not None and float(cost) > peer),
                    f"{peer:g}" if peer else "",
                    *(str(row.code_bytes), str(row.table_bytes)),
                ]
            )
    return lines
