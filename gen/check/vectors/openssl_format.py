"""The test data of OpenSSL: each vector opens with a line such as `Cipher = NAME`."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from .algorithms import cipher_and_mode
from .lines import VALUES, Line, decoded, is_a_name, other_fields
from .record import MEANT_TO_FAIL, Record

_KINDS = (
    *("cipher", "digest", "mac", "kdf", "pbe", "rand", "encoding"),
    *("sign", "verify", "verifyrecover", "decrypt", "derive", "digestsign", "digestverify"),
)


def _opens_a_vector(line: Line) -> bool:
    return line.spelling in _KINDS and is_a_name(line.text)


def is_openssl(lines: Sequence[Line]) -> bool:
    """Whether it is OpenSSL's layout. Beside a ciphertext, `Encoding = hex` is only a remark."""
    has_ciphertext = any(line.name == "output" and line.spelling != "output" for line in lines)
    kinds = [line.spelling for line in lines if _opens_a_vector(line)]
    openings = kinds.count("cipher") if has_ciphertext else len(kinds)
    return openings > sum(line.spelling == "count" for line in lines)


def read_openssl(path: Path, lines: Iterable[Line]) -> Iterator[Record]:
    """Read the vectors. One with no opening line is for the algorithm of the one before."""
    opening, start = None, 0
    given: dict[str, str] = {}
    for line in (line for line in lines if line.name):
        is_opening = _opens_a_vector(line)
        repeated = line.name in given and line.name in VALUES and line.name != "ad"
        if opening and (is_opening or repeated):
            yield _record(path, start, opening, given)
            given, start = {}, line.number
        if is_opening:
            opening, start = line, line.number
        elif line.name == "ad":  # it may come in parts
            given["ad"] = f"{given.get('ad', '')} {line.text}"
        else:
            given[line.name] = "" if line.text == "NULL" else line.text
    if opening:
        yield _record(path, start, opening, given)


def _record(path: Path, start: int, opening: Line, given: dict[str, str]) -> Record:
    label, kind = f"the vector at line {start}", opening.spelling
    algorithm, mode = cipher_and_mode(opening.text)
    if kind == "mac":
        algorithm, mode = cipher_and_mode(given.get("algorithm", opening.text))[0], "mac"
        given = {("tag" if name == "output" else name): text for name, text in given.items()}
    elif kind != "cipher":
        mode = "hash" if kind == "digest" else kind
    wanted = {name: text for name, text in given.items() if name != "iv" or mode != "ecb"}
    return Record(
        label=label,
        fields=decoded(wanted, f"{path}: {label}"),
        others=other_fields(given),
        mode=mode or ("aead" if "tag" in given else ""),
        algorithm=algorithm,
        unusable=MEANT_TO_FAIL if given.get("result") else "",
        counter_in_iv=True,
    )
