"""The test data of Crypto++: each `Test:` line uses the fields last given in its section."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from roundsmith.gen.check.vectors.lines import Line, decoded
from roundsmith.gen.check.vectors.record import ANOTHER_MODE, MONTE_CARLO, Record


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
    mode, unusable = mode.strip().lower(), _unusable(given)
    wanted = {name: text for name, text in given.items() if name != "iv" or mode != "ecb"}
    size = re.search(r"-(\d{1,5})$", algorithm.strip())
    return Record(
        label=label,
        fields={} if unusable else decoded(wanted, f"{path}: {label}"),
        mode=mode,
        algorithm=algorithm.strip(),
        block_bits=int(size[1]) if size else None,
        unusable=unusable,
    )


def _unusable(given: dict[str, str]) -> str:
    test = given["test"].lower()
    if "mct" in test:
        return MONTE_CARLO
    if given.get("algorithmtype", "symmetriccipher").lower() != "symmetriccipher":
        return ANOTHER_MODE
    if test not in ("encrypt", "decrypt", "decryptmatch"):
        return "for another kind of test"
    if "rounds" in given:
        return "for a stated number of rounds"
    if any(given.get(name, "").strip("0x") for name in ("seek", "seek64")):
        return "from the middle of a key stream"
    return ""
