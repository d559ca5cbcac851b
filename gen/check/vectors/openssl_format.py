"""The test data of OpenSSL: each vector opens with a line such as `Cipher = NAME`."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from .algorithms import KINDS, ModeNames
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


def read_openssl(path: Path, lines: Iterable[Line], names: ModeNames) -> Iterator[Record]:
    """Read the vectors. One with no opening line is for the algorithm of the one before."""
    opening, start = None, 0
    given: dict[str, str] = {}
    for line in (line for line in lines if line.name):
        is_opening = _opens_a_vector(line)
        repeated = line.name in given and line.name in VALUES and line.name != "ad"
        if opening and (is_opening or repeated):
            yield _record(path, start, opening, given, names)
            given, start = {}, line.number
        if is_opening:
            opening, start = line, line.number
        elif line.name == "ad":  # it may come in parts
            given["ad"] = f"{given.get('ad', '')} {line.text}"
        else:
            given[line.name] = "" if line.text == "NULL" else line.text
    if opening:
        yield _record(path, start, opening, given, names)


def _record(
    path: Path, start: int, opening: Line, given: dict[str, str], names: ModeNames
) -> Record:
    label, kind = f"the vector at line {start}", opening.spelling
    algorithm, mode = names.cipher_and_mode(opening.text)
    if kind == "mac":
        algorithm = names.cipher_and_mode(given.get("algorithm", opening.text))[0]
        mode = opening.text.split()[0].lower() if "algorithm" in given else "mac"
        given = {("tag" if name == "output" else name): text for name, text in given.items()}
    elif kind != "cipher":
        mode = "hash" if kind == "digest" else kind
    mode, others = mode or ("aead" if "tag" in given else ""), other_fields(given)
    is_described = mode in KINDS or "tag" in given or bool(names.with_tags(mode))
    if mode == "hash" and "count" in others:
        others["iterations"] = others.pop("count")
    wanted = {name: text for name, text in given.items() if name != "iv" or mode != "ecb"}
    return Record(
        label=label,
        fields=decoded(wanted, f"{path}: {label}", is_described),
        others=others,
        mode=mode,
        algorithm=algorithm,
        unusable=MEANT_TO_FAIL if given.get("result") and not is_described else "",
        counter_in_iv=True,
    )
