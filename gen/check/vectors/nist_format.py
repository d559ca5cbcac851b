"""The response files of NIST and KISA: groups of `KEY = `, `PT = ` and `CT = ` lines.

NIST's lightweight-cryptography files are of this kind too, with `AD = `, or `Msg = ` and `MD = `.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from .algorithms import cipher_and_mode, is_mode
from .lines import VALUES, Line, decoded, other_fields
from .record import MONTE_CARLO, Record

_MODE = "ecb|ctr|p?cbc|cfb|ofb|gcm|ccm|xts|cmac"
_STATED = re.compile(rf"(?:(?:data|test|kat) for |^\[[^]]*?\b)({_MODE})", re.IGNORECASE)
_MONTE_CARLO = re.compile(r"mct test|monte.?carlo.*test|^\[.*(mct|monte.?carlo)", re.IGNORECASE)
_MODE_BY_FIELD = {"msg": "mac", "message": "mac", "md": "hash", "digest": "hash"}
_DIRECTIONS = ("encrypt", "decrypt")
_SETTING = re.compile(r"\[\s*(\w+)\s*=\s*(\w+)\s*\]")


@dataclass
class _Group:
    line: int = 0
    given: dict[str, str] = field(default_factory=dict)
    mode: str = ""  # if the names of its fields tell

    def has(self, *names: str) -> bool:
        return self.given.keys() >= set(names)


def is_heading(text: str) -> bool:
    """Whether it is a mode, a direction or a Monte Carlo test, in brackets."""
    if not text.startswith("["):
        return False
    inside = text[1:].partition("]")[0].strip().lower()
    return is_mode(inside) or inside in _DIRECTIONS or bool(_MONTE_CARLO.search(f"[{inside}"))


def read_nist(path: Path, lines: Iterable[Line]) -> Iterator[Record]:
    """Read the vectors. A heading or the file's name gives their mode, if anything does."""
    named = set(re.findall(_MODE, path.name.lower()))
    mode = named.pop() if len(named) == 1 else ""
    monte_carlo = bool(re.search("mct|monte", path.name.lower()))
    shared: dict[str, str] = {}
    for item in _groups(lines):
        if isinstance(item, str):
            if stated := _STATED.search(item):
                mode, monte_carlo = stated[1].lower(), monte_carlo and "mct" in path.name.lower()
            setting = _SETTING.match(item)
            if (
                setting
                and setting[1].lower() not in VALUES
                and setting[2].lower() not in _DIRECTIONS
            ):
                shared[setting[1].lower()] = setting[2]
            monte_carlo = monte_carlo or bool(_MONTE_CARLO.search(item))
        elif item.line == 0:
            shared |= item.given
        else:
            given = shared | item.given
            yield _record(path, item.line, given, item.mode or mode, monte_carlo)
            shared |= {name: given[name] for name in ("key", "mode", "cipher") if name in given}


def _groups(lines: Iterable[Line]) -> Iterator[_Group | str]:
    """Headings, vectors, and (with line 0) the values that stand once before numbered vectors."""
    group = _Group()
    for line in lines:
        counted = line.name == "count" and not (group.has("mode") and len(group.given) == 1)
        repeated = line.name in (*VALUES, "mode") and group.has(line.name)
        heading = not line.name and bool(_STATED.search(line.text) or line.text.startswith("["))
        finished = not line.name and group.has("key", "input", "output")
        if counted or repeated or heading or finished:
            if group.has("count") or group.has("input", "output") or (repeated and _asks(group)):
                yield group
            elif group.given:
                yield _Group(
                    0 if counted or not _asks(group) else group.line, group.given, group.mode
                )
            group = _Group()
        if line.name:
            group.line = group.line or line.number
            group.given[line.name] = line.text
            if line.name in VALUES:
                group.mode = _MODE_BY_FIELD.get(line.spelling, group.mode)
        else:
            yield line.text
    if _asks(group):
        yield group


def _asks(group: _Group) -> bool:
    return group.has("input") or group.has("output")


def _record(path: Path, line: int, given: dict[str, str], mode: str, monte_carlo: bool) -> Record:
    label = f"the vector at line {line}"
    algorithm, named_mode = cipher_and_mode(given.get("cipher", ""))
    mode = "ctr" if "ctr" in given else given.get("mode", named_mode or mode).strip().lower()
    fields = decoded(given, f"{path}: {label}")
    if mode == ("ecb" if "iv" in fields else "ctr"):  # the heading is not about this vector
        mode = ""
    if "ad" in given or "tag" in given:
        mode = "aead" if "ad" in given or "output" in given else "mac"
    return Record(
        label=label,
        fields=fields,
        others=other_fields(given),
        mode=mode,
        algorithm=algorithm,
        unusable=MONTE_CARLO if monte_carlo else "",
    )
