"""The test data of Botan: `[NAME]` opens a section, and `Out = ` ends a vector."""

import itertools
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from .algorithms import ModeNames
from .lines import VALUES, Line, decoded, other_fields, seek_in
from .nist_format import is_heading
from .record import Record

_SECTION = re.compile(r"\[\s*((?:[\w/().+-]|, ?)+)\s*\]")
_COUNTER_MODE = re.compile(r"CTR(?:-BE)?\((.*?)(?:, ?(\d{1,3}))?\)", re.IGNORECASE)
_OTHER_COUNTER_MODE = re.compile(r"(.*)/CTR(?:-BE)?(?:\((\d{1,3})\))?", re.IGNORECASE)
_LENGTHS = re.compile(r"(?<=[A-Za-z])\([\d, ]+\)$")  # a mode's, which its vectors show anyway
_WITH_ARGUMENTS = re.compile(r"([^/(]+)\((.*)\)")


def _section_name(line: Line) -> str:
    """The name of the section that the line opens, or an empty string."""
    found = None if line.name else _SECTION.match(line.text)
    return found[1] if found else ""


def is_botan(lines: Sequence[Line], names: ModeNames) -> bool:
    """Whether it is Botan's layout. NIST's may have `Out = ` too, but has headings or modes."""
    first = next((line for line in lines if line.name in VALUES or _section_name(line)), None)
    return (
        first is not None
        and not first.name
        and any(line.spelling == "out" for line in lines)
        and not any(line.name == "mode" or is_heading(line.text, names) for line in lines)
    )


def read_botan(path: Path, lines: Iterable[Line], names: ModeNames) -> Iterator[Record]:
    """Read the vectors. One with no key takes the key and nonce, and no more, from the last."""
    section = ""
    carried: dict[str, str] = {}
    for vector in _vectors(lines):
        if name := _section_name(vector[0]):
            section, carried = name, {}
            continue
        given = {line.name: line.text for line in vector}
        if "key" not in given:
            given = carried | given
        carried = {name: given[name] for name in ("key", "iv") if name in given}
        yield _record(path, f"the vector at line {vector[0].number}", section, given, names)


def _vectors(lines: Iterable[Line]) -> Iterator[list[Line]]:
    """The lines of each vector; and each section's line, alone."""
    pending: list[Line] = []
    for are_fields, run in itertools.groupby(lines, key=lambda line: bool(line.name)):
        paragraph = list(run)
        # The only vector of a paragraph may have its fields in any order.
        alone = sum(line.name == "output" for line in paragraph) == 1
        for line in paragraph:
            if _section_name(line):
                yield from filter(None, (pending, [line]))
                pending = []
            elif are_fields:
                pending.append(line)
                if line is paragraph[-1] if alone else line.name == "output":
                    yield pending
                    pending = []
    if pending:
        yield pending


def _record(
    path: Path, label: str, section: str, given: dict[str, str], names: ModeNames
) -> Record:
    where, width = f"{path}: {label}", None
    if found := _COUNTER_MODE.fullmatch(section) or _OTHER_COUNTER_MODE.fullmatch(section):
        algorithm, mode, width = found[1], "ctr", int(found[2]) if found[2] else None
    elif found := _WITH_ARGUMENTS.fullmatch(section):
        algorithm, mode = found[2], found[1].lower()
        if found[2].isdigit():
            algorithm, mode, given = found[1], "", {"rounds": found[2], **given}
    else:
        algorithm, mode = names.cipher_and_mode(_LENGTHS.sub("", section))
        mode = mode.removesuffix("-nopadding")
    is_keyless = not mode and "key" not in given
    fields = decoded(given, where, is_keyless or "ad" in given or bool(names.with_tags(mode)))
    sizes = {len(str(fields.get(name, ""))) for name in ("input", "output")}
    if not mode and "ad" in given:
        mode = "aead"
    elif not mode and "key" not in fields and len(sizes) > 1:
        mode = "hash"
    return Record(
        label=label,
        fields=fields,
        others=other_fields(given, "seek"),
        mode=mode,
        algorithm=algorithm,
        seek=seek_in(given.get("seek", ""), where),
        counter_bytes=width,
        pads_with_zeros=True,
    )
