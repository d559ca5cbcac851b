"""Proves the assembly in this folder, and keeps each verdict with a hash of what was proved."""

import hashlib
import json
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor, as_completed
from pathlib import Path
from typing import Any, Protocol

import roundsmith

HERE = Path(__file__).parent
RECORD = "verdicts.json"
_INTRODUCTION = """\
## Proofs

`python out/remake.py --prove` [proves](../docs/proofs.md) every assembly file here as it lies on
the disk. A verdict is for all of a file's functions, and goes when the file or its header changes.
"""

Verdicts = dict[str, dict[str, Any]]
"""By a source's path: its `sha256`, its `verdict`, and that of each function that is `unproved`."""


class Listed(Protocol):
    @property
    def cipher(self) -> str: ...
    @property
    def target(self) -> str: ...
    @property
    def variant(self) -> str: ...
    @property
    def files(self) -> tuple[str, str]: ...


def in_assembly(listed: Sequence[Listed]) -> list[Listed]:
    return [entry for entry in listed if entry.files[0].endswith(".S")]


def _digest(entry: Listed, wanted: Mapping[str, bytes]) -> str | None:
    """Of the source and the header as they are `wanted`, or else as they lie on the disk."""
    try:
        texts = [wanted.get(name) or (HERE / name).read_bytes() for name in entry.files]
    except FileNotFoundError:
        return None
    return hashlib.sha256(b"\0".join(texts)).hexdigest()


def current(listed: Sequence[Listed], wanted: Mapping[str, bytes]) -> Verdicts:
    """The recorded verdicts that still belong to their files."""
    path = HERE / RECORD
    recorded: Verdicts = json.loads(path.read_bytes()) if path.exists() else {}
    return {
        entry.files[0]: found
        for entry in listed
        if (found := recorded.get(entry.files[0])) and found["sha256"] == _digest(entry, wanted)
    }


def record(verdicts: Verdicts) -> bytes:
    lines = (f"\n{json.dumps(name)}: {json.dumps(verdicts[name])}" for name in sorted(verdicts))
    return f"{{{','.join(lines)}\n}}\n".encode()


def section(listed: Sequence[Listed], verdicts: Verdicts) -> bytes:
    """The part of the index that gives the verdicts."""
    listed = in_assembly(listed)
    targets = list(dict.fromkeys(entry.target for entry in listed))

    def cell(cipher: str, target: str) -> str:
        found = {
            entry.variant: verdicts.get(entry.files[0], {}).get("verdict", "not tried")
            for entry in listed
            if (entry.cipher, entry.target) == (cipher, target)
        }
        if len(alike := set(found.values())) == 1:
            return str(alike.pop())
        return ", ".join(f"{variant}: {verdict}" for variant, verdict in found.items())

    rows = [["Name", *(f"`{target}`" for target in targets)], ["---"] * (1 + len(targets))]
    for cipher in dict.fromkeys(entry.cipher for entry in listed):
        rows.append([f"`{cipher}`", *(cell(cipher, target) for target in targets)])
    lines = ["", _INTRODUCTION, *(f"| {' | '.join(row)} |" for row in rows), ""]
    for name in sorted(verdicts):
        if unproved := verdicts[name]["unproved"]:
            functions = ", ".join(f"`{each}` is {verdict}" for each, verdict in unproved.items())
            lines += [f"In `{name}`, {functions}.", ""]
    return "\n".join(lines).encode()


def prove_each(listed: Sequence[Listed]) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each file's path and verdict, as soon as it is known. Each core takes a file at a time."""
    pool = ProcessPoolExecutor()
    try:
        for done in as_completed([pool.submit(_prove, entry) for entry in listed]):
            yield done.result()
    finally:
        pool.shutdown(cancel_futures=True)


def _prove(entry: Listed) -> tuple[str, dict[str, Any]]:
    name, digest = entry.files[0], _digest(entry, {})
    [proof] = roundsmith.prove(
        entry.cipher, target=entry.target, variant=entry.variant, source=HERE / name
    )
    unproved = {each.name: each.verdict for each in proof.functions if each.verdict != "proved"}
    return name, {"sha256": digest, "verdict": proof.verdict, "unproved": unproved}
