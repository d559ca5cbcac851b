"""Project Wycheproof's JSON: groups of tests, each with the result that it must have."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ...errors import InputError
from .algorithms import ModeNames
from .record import Record

_FIELDS = {"key": "key", "iv": "iv", "aad": "ad", "msg": "input", "ct": "output", "tag": "tag"}
_KINDS = {"aeadtest": "aead", "mactest": "mac"}


def read_wycheproof(path: Path, whole: dict[str, Any], names: ModeNames) -> Iterator[Record]:
    """Read the tests. The keys of `whole` are in lower case."""
    algorithm, mode = names.cipher_and_mode(str(whole.get("algorithm", "")))
    for group in _objects(path, whole, "testGroups"):
        kind = str(group.get("type", "unknown")).lower()
        tag_bits = re.fullmatch(r"(\d{1,9})(\.0)?", str(group.get("tagsize")))
        for number, test in enumerate(_objects(path, group, "tests"), 1):
            yield Record(
                label=f"test {test.get('tcid', number)}",
                fields={ours: test[theirs] for theirs, ours in _FIELDS.items() if theirs in test},
                others={"result": str(test.get("result") or "unknown")},
                mode=mode or _KINDS.get(kind, kind),
                algorithm=algorithm,
                tag_bytes=int(tag_bits[1]) // 8 if tag_bits else None,
            )


def _objects(path: Path, within: dict[str, Any], name: str) -> list[dict[str, Any]]:
    found = within.get(name.lower())
    if not isinstance(found, list) or not all(isinstance(each, dict) for each in found):
        raise InputError(f'{path}: "{name}" is not a list of objects, as in Wycheproof; mend it')
    return found
