"""The test data of Crypto++: each `Test:` line uses the fields last given in its section."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from ...errors import InputError
from .algorithms import KINDS
from .lines import Line, decoded, other_fields, whole_number
from .record import MID_STREAM, MONTE_CARLO, Record

_MODES = {"symmetriccipher": "", "authenticatedsymmetriccipher": "aead", "messagedigest": "hash"}
_MAC = re.compile(r"(\w+)\((.*)\)")
_TESTS = ("encrypt", "decrypt", "decryptmatch")
_TESTS_OF_TAGS = ("verify", "verifytruncated", "notverify")


def read_cryptopp(path: Path, lines: Iterable[Line]) -> Iterator[Record]:
    given: dict[str, str] = {}
    for line in lines:
        if line.name == "algorithmtype":
            given = {}
        given[line.name] = line.text.strip()
        if line.name == "test":
            yield _record(path, f"the test at line {line.number}", given)
            given.pop("counter", None)  # unlike the others, InitialBlock holds for one test


def _record(path: Path, label: str, given: dict[str, str]) -> Record:
    algorithm, _, mode = given.get("name", "").partition("/")
    kind, where = given.get("algorithmtype", "symmetriccipher").lower(), f"{path}: {label}"
    mode, other_kind = mode.strip().lower(), _MODES.get(kind, kind)
    if found := other_kind == "mac" and _MAC.fullmatch(algorithm.strip()):
        algorithm, mode = found[2], found[1].lower()
    test, is_described = given["test"].lower(), other_kind in KINDS
    unusable = _unusable(test, is_described) if is_described or not other_kind else ""
    if other_kind == "aead":
        given = {"input": ""} | given
    if test == "notverify":
        given = given | {"result": "invalid"}
    wanted = {name: text for name, text in given.items() if name != "iv" or mode != "ecb"}
    size = re.search(r"-(\d{1,5})$", algorithm.strip())
    try:
        fields = decoded(wanted, where, is_described)
    except InputError:
        if not (unusable or other_kind):
            raise
        fields, unusable = {}, unusable or "too long"  # some hashes are tested on a gigabyte
    try:
        seek = whole_number(given.get("seek") or "0")
    except ValueError:
        seek, unusable = 0, unusable or MID_STREAM
    return Record(
        label=label,
        fields=fields,
        others=other_fields(given, "seek"),
        mode=(mode or other_kind) if is_described else (other_kind or mode),
        algorithm=algorithm.strip(),
        block_bits=int(size[1]) if size else None,
        unusable=unusable,
        seek=seek,
    )


def _unusable(test: str, is_described: bool) -> str:
    if "mct" in test:
        return MONTE_CARLO
    known = _TESTS + _TESTS_OF_TAGS if is_described else _TESTS
    return "" if test in known else "for another kind of test"
