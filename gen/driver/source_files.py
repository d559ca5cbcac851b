"""Reads the file that `--source` names, and the header beside it."""

import re
from pathlib import Path
from typing import NamedTuple

from ..check.vectors.lines import text_of
from ..errors import InputError

_MOST_BYTES = 1 << 26
_STRING_OR_COMMENT = re.compile(r'("(?:[^"\\\n]|\\.)*")|/\*.*?\*/|//[^\n]*', re.DOTALL)
_INCLUSION = re.compile(
    r"^[ \t]*(?:#|%:|\?\?=)[ \t]*(?:include|import|embed).*|\.(?:include|incbin)\b.*",
    re.MULTILINE | re.IGNORECASE,
)
_LIBRARY_HEADER = r"<\w+\.h>"


class NamedText(NamedTuple):
    name: str  # as messages should call it
    text: str

    @property
    def code(self) -> str:
        """The text as a preprocessor sees it: lines joined at backslashes, and no comments."""
        return _STRING_OR_COMMENT.sub(lambda found: found[1] or " ", self._joined)

    @property
    def comments(self) -> list[str]:
        """Each comment as one line."""
        found = (each[0] for each in _STRING_OR_COMMENT.finditer(self._joined) if not each[1])
        return [
            " ".join(re.sub(r"(?m)^\s*(/[*/]|\*(?!/))|\*/$", "", each).split()) for each in found
        ]

    @property
    def _joined(self) -> str:
        return re.sub(r"\\[ \t]*\n", "", self.text)


class SourceFiles(NamedTuple):
    source: NamedText
    header: NamedText

    def refuse_inclusions(self, prefix: str, is_c: bool) -> None:
        """A verdict must be about these two files, and about nothing else on the disk."""
        in_source = f'{_LIBRARY_HEADER}|"{re.escape(prefix)}\\.h"' if is_c else None
        for file, allowed in ((self.source, in_source), (self.header, _LIBRARY_HEADER)):
            for line in map(str.strip, _INCLUSION.findall(file.code)):
                if not (allowed and re.fullmatch(rf"#\s*include\s*(?:{allowed})", line)):
                    raise InputError(
                        f"{file.name} includes another file ({line[:60]}), which a check would not "
                        "cover; put that file's contents in its place"
                    )


def read_source_files(path: Path) -> SourceFiles:
    if path.suffix.lower() == ".h":
        raise InputError(f"{path} is a header; give --source the .S file that lies beside it")
    source = _read(path)
    return SourceFiles(source, _read(_header_of(path, source)))


def _header_of(path: Path, source: NamedText) -> Path:
    """The header of the same name; or, if only the source was renamed, that of its prefix."""
    if (same := path.with_suffix(".h")).exists():
        return same
    beside = sorted(path.parent.glob("*.[hH]"))
    exported = re.findall(r"\.type\s+(\w+)\s*,\s*.function", source.code)
    found = [each for each in beside if each.stem == path.stem] or [
        each for each in beside if exported and exported[0].startswith(f"{each.stem}_")
    ]
    if not found:
        raise InputError(f"{path} has no header beside it; put the one that came with it in {same}")
    return max(found, key=lambda each: len(each.stem))


def _read(path: Path) -> NamedText:
    try:
        with path.open("rb") as file:
            content = file.read(_MOST_BYTES + 1)
    except (OSError, ValueError) as error:
        cause = error.strerror if isinstance(error, OSError) else error
        raise InputError(
            f"cannot read {path}: {cause}; give --source a .S file, with its header beside it"
        ) from None
    if len(content) > _MOST_BYTES:
        raise InputError(f"{path} has over {_MOST_BYTES} bytes; give a file as `emit` writes it")
    return NamedText(str(path), re.sub(r"\r+\n?", "\n", text_of(content)).rstrip() + "\n")
