"""The response files of NIST and KISA: groups of `KEY = `, `PT = ` and `CT = ` lines.

NIST's lightweight-cryptography files are of this kind too, with `AD = `, or `Msg = ` and `MD = `.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from .algorithms import KINDS, ModeNames
from .lines import VALUES, Line, decoded, other_fields, whole_number
from .record import MONTE_CARLO, Record

_MONTE_CARLO = re.compile(r"mct test|monte.?carlo.*test|^\[.*(mct|monte.?carlo)", re.IGNORECASE)
_MODE_BY_FIELD = {"msg": "mac", "message": "mac", "md": "hash", "digest": "hash"}
_DIRECTIONS = ("encrypt", "decrypt")
_SETTINGS = re.compile(r"\[(\s*\w+\s*=\s*\w+\s*[],])+")
_SETTING = re.compile(r"(\w+)\s*=\s*(\w+)")
_VERDICT = re.compile(r"(fail|invalid|pass|valid)\s*([#/;].*)?", re.IGNORECASE)  # alone on a line
# Where one of these lengths is 0, the values may be written as 00.
_MEASURED = {
    **dict.fromkeys(("alen", "aadlen"), ("ad",)),
    **dict.fromkeys(("plen", "mlen", "len"), ("input",)),
    "ptlen": ("input", "output"),
}
_LONGEST_TAG = 16  # a greater Tlen is in bits, as KISA gives it


@dataclass
class _Group:
    line: int = 0
    given: dict[str, str] = field(default_factory=dict)
    mode: str = ""  # if the names of its fields tell

    def has(self, *names: str) -> bool:
        return self.given.keys() >= set(names)


def is_heading(text: str, names: ModeNames) -> bool:
    """Whether it is a mode, a direction or a Monte Carlo test, in brackets."""
    if not text.startswith("["):
        return False
    inside = text[1:].partition("]")[0].strip().lower()
    return names.is_mode(inside) or inside in _DIRECTIONS or bool(_MONTE_CARLO.search(f"[{inside}"))


def read_nist(path: Path, lines: Iterable[Line], names: ModeNames) -> Iterator[Record]:
    """Read the vectors. A heading or the file's name gives their mode, if anything does."""
    named = names.in_file_name(path.name)
    mode = named.pop() if len(named) == 1 else ""
    monte_carlo = bool(re.search("mct|monte", path.name.lower()))
    shared: dict[str, str] = {}
    with_tags, has_begun = names.with_tags(path.name), False
    for item in _groups(lines, names):
        if isinstance(item, str):
            if stated := names.stated_by(item):
                mode, monte_carlo = stated, monte_carlo and "mct" in path.name.lower()
            if stated or item.startswith("["):
                with_tags = names.with_tags(item) or with_tags
            elif not has_begun:
                with_tags |= names.with_tags(item)
            shared |= _settings(item)
            monte_carlo = monte_carlo or bool(_MONTE_CARLO.search(item))
        elif item.line == 0:
            shared |= item.given
        else:
            given, has_begun = shared | item.given, True
            yield _record(path, item.line, given, item.mode or mode, with_tags, monte_carlo, names)
            shared |= {name: given[name] for name in ("key", "mode", "cipher") if name in given}


def _settings(heading: str) -> dict[str, str]:
    found = _SETTINGS.match(heading)
    pairs = ((name.lower(), text) for name, text in _SETTING.findall(found[0] if found else ""))
    return {
        name: text for name, text in pairs if name not in VALUES and text.lower() not in _DIRECTIONS
    }


def _groups(lines: Iterable[Line], names: ModeNames) -> Iterator[_Group | str]:
    """Headings, vectors, and (with line 0) the values that stand once before numbered vectors."""
    group = _Group()
    for line in lines:
        if verdict := not line.name and _asks(group) and _VERDICT.fullmatch(line.text):
            group.given["result"] = verdict[1]
            continue
        counted = line.name == "count" and not (group.has("mode") and len(group.given) == 1)
        repeated = line.name in (*VALUES, "mode", "len") and group.has(line.name)
        heading = not line.name and bool(names.stated_by(line.text) or line.text.startswith("["))
        finished = not line.name and group.has("key", "input", "output") and not group.has("ad")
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
    return group.has("input") or group.has("output") or group.has("tag")


def _record(
    path: Path,
    line: int,
    given: dict[str, str],
    mode: str,
    with_tags: set[str],
    monte_carlo: bool,
    names: ModeNames,
) -> Record:
    """`with_tags` are the authenticated modes that the file's name and headings mention."""
    label, unusable = f"the vector at line {line}", MONTE_CARLO if monte_carlo else ""
    algorithm, named_mode = names.cipher_and_mode(given.get("cipher", ""))
    mode = "ctr" if "ctr" in given else given.get("mode", named_mode or mode).strip().lower()
    is_named = (named_mode or "mode" in given) and names.with_tags(mode)
    if not is_named and ("ad" in given or "tag" in given):
        mode = "aead" if "ad" in given or "output" in given else "mac"
    is_described = mode in KINDS or bool(names.with_tags(mode))
    if mode in ("aead", "mac") and len(with_tags) == 1:
        (mode,) = with_tags
    if is_described:
        given = _without_placeholders(given)
        if (_number(given, "len") or 0) % 8 or (_number(given, "ptlen") or 0) % 8:
            unusable = unusable or "not whole bytes"
    fields = decoded(given, f"{path}: {label}", is_described)
    if mode == ("ecb" if "iv" in fields else "ctr"):  # the heading is not about this vector
        mode = ""
    return Record(
        label=label,
        fields=fields,
        others=other_fields(given),
        mode=mode,
        algorithm=algorithm,
        tag_bytes=None if "tag" in given else _tag_bytes(given),
        unusable=unusable,
    )


def _number(given: dict[str, str], name: str) -> int | None:
    try:
        return whole_number(given.get(name, ""))
    except ValueError:
        return None


def _without_placeholders(given: dict[str, str]) -> dict[str, str]:
    empty = (
        name for size, names in _MEASURED.items() if _number(given, size) == 0 for name in names
    )
    return given | {name: "" for name in empty if given.get(name, "").strip() in ("00", "0x00")}


def _tag_bytes(given: dict[str, str]) -> int | None:
    if length := _number(given, "tlen"):
        return length if length <= _LONGEST_TAG else length // 8
    return (_number(given, "taglen") or 0) // 8 or None
