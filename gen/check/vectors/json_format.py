"""Roundsmith's own format, and how it is told from Wycheproof's."""

import json
from collections.abc import Collection
from pathlib import Path
from typing import Any

from ...errors import InputError
from .algorithms import KINDS, ModeNames
from .lines import bare
from .record import Record
from .wycheproof_format import read_wycheproof

_SHAPE = 'write {"vectors": [{"mode": "ecb", "key": HEX, "input": HEX, "output": HEX}, ...]}'
_FIELDS = ("key", "iv", "nonce", "counter", "ad", "input", "output", "tag")
_FOR_ALL = ("rounds", "tweak", "iterations")  # may stand once, beside the list of vectors


def read_json(path: Path, text: str, modes: Collection[str], names: ModeNames) -> list[Record]:
    try:
        whole = json.loads(text, object_pairs_hook=_fields)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not valid JSON ({error}); {_SHAPE}") from None
    if isinstance(whole, list):
        whole = {"vectors": whole}
    if "testgroups" in whole and "vectors" not in whole:
        return list(read_wycheproof(path, whole, names))
    if not isinstance(whole.get("vectors"), list):
        raise InputError(f"{path} has no list of vectors; {_SHAPE}")
    for number, entry in enumerate(whole["vectors"], 1):
        mode = entry.get("mode") if isinstance(entry, dict) else None
        if not isinstance(mode, str) or not mode.strip():
            known = ", ".join([*modes, *KINDS])
            raise InputError(f'{path}: vector {number} has no "mode"; use one of {known}')
    return [_record(n, entry, whole, modes, names) for n, entry in enumerate(whole["vectors"], 1)]


def _fields(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Read an object. A repeated name is refused, since it would hide a vector or a field."""
    fields: dict[str, Any] = {}
    for name, value in pairs:
        if value is not None and fields.setdefault(name.strip().lower(), value) != value:
            raise ValueError(f"{name!r} appears twice in one object")
    return fields


def _record(
    number: int,
    entry: dict[str, Any],
    whole: dict[str, Any],
    plain: Collection[str],
    names: ModeNames,
) -> Record:
    algorithm, mode = str(whole.get("algorithm", "")), entry["mode"].strip().lower()
    cipher, named = names.cipher_and_mode(algorithm)
    if mode in KINDS and named and named not in plain:
        algorithm, mode = cipher, named
    given = {name: whole[name] for name in _FOR_ALL if name in whole} | entry
    return Record(
        label=f"vector {number}",
        fields={name: entry[name] for name in _FIELDS if name in entry},
        others={bare(name): str(value) for name, value in given.items() if name not in _FIELDS},
        mode=mode,
        algorithm=algorithm,
    )
