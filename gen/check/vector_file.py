"""Reads the file that `verify --vectors` names."""

import json
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from roundsmith.gen import names
from roundsmith.gen.check.answers import MODES, KnownAnswer, parse_answer
from roundsmith.gen.describe.trace import Traced
from roundsmith.gen.errors import InputError

_SHAPE = 'write {"vectors": [{"mode": "ecb", "key": HEX, "input": HEX, "output": HEX}, ...]}'


@dataclass(frozen=True)
class Selection:
    """A file's answers for one cipher, and how many were skipped for each reason."""

    answers: tuple[KnownAnswer, ...]
    skipped: dict[str, int]


@dataclass(frozen=True)
class VectorFile:
    path: Path
    algorithm: str
    entries: tuple[KnownAnswer | str, ...]  # or why an entry serves no cipher

    def cipher_among(self, ciphers: Collection[str]) -> str:
        """The cipher that the file says it is for."""
        if found := names.find(self.algorithm, ciphers):
            return found
        raise InputError(
            f'{self.path} has no "algorithm" that is a built-in cipher; name the cipher to verify'
        )

    def select(self, cipher: Traced) -> Selection:
        judged = [e if isinstance(e, str) else e.misfit(cipher) or e for e in self.entries]
        answers = tuple(each for each in judged if isinstance(each, KnownAnswer))
        skipped = Counter(each for each in judged if isinstance(each, str))
        if not answers:
            reasons = "; ".join(f"{count} {reason}" for reason, count in skipped.items())
            raise InputError(
                f"{self.path} has no usable vector for {cipher.name} ({reasons or 'it is empty'}); "
                "check the file and the cipher's name"
            )
        return Selection(answers, dict(skipped))


def read_vector_file(path: Path) -> VectorFile:
    try:
        whole = json.loads(path.read_bytes(), object_pairs_hook=_fields)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}; check the path") from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not valid JSON ({error}); {_SHAPE}") from None
    if isinstance(whole, list):
        whole = {"vectors": whole}
    if not isinstance(whole, dict) or not isinstance(whole.get("vectors"), list):
        raise InputError(f"{path} has no list of vectors; {_SHAPE}")
    entries = (_entry(path, number, each) for number, each in enumerate(whole["vectors"], 1))
    return VectorFile(path, str(whole.get("algorithm", "")), tuple(entries))


def _fields(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """A repeated name would hide a vector or a field."""
    fields: dict[str, Any] = {}
    for name, value in pairs:
        if value is not None and fields.setdefault(name.strip().lower(), value) != value:
            raise ValueError(f"{name!r} appears twice in one object")
    return fields


def _entry(path: Path, number: int, entry: object) -> KnownAnswer | str:
    if not isinstance(entry, dict) or not isinstance(entry.get("mode"), str):
        raise InputError(f'{path}: vector {number} has no "mode"; use one of {", ".join(MODES)}')
    mode = entry["mode"].strip().lower()
    if mode not in MODES:
        return "for another mode"
    if "input" not in entry or "output" not in entry:
        return "without an input or an output"
    counter = entry.get("counter", 0)
    if isinstance(counter, str) and counter.strip().isdecimal():
        counter = int(counter)
    fields = {name: entry.get(name, "") for name in ("key", "iv", "nonce", "input", "output")}
    answer = parse_answer(str(path), f"vector {number}", mode, counter, **fields)
    return replace(answer, label=f"{answer.label} of {path}")
