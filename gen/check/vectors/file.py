"""Reads a file in any of the formats, and finds what it is for."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice, takewhile
from pathlib import Path

from ... import names
from ...describe.trace import Traced
from ...errors import InputError
from .algorithms import KINDS, ModeNames, family_of, is_related
from .botan_format import is_botan, read_botan
from .cryptopp_format import read_cryptopp
from .described import DescribedUse
from .json_format import read_json
from .lines import Line, read_lines, text_of
from .meaning import Reading
from .modes import BuiltIn, VectorModes
from .nist_format import read_nist
from .openssl_format import is_openssl, read_openssl
from .record import Record
from .selection import KNOWN_LAYOUTS, Picker, Selection

_COMMENT_LINE = re.compile(r"^[ \t]*(//|#).*", re.MULTILINE)
_JSON = re.compile(r'\s*(\{|\[\s*([][{"]|\d(?![\w-]*[A-Za-z])|$))')
_TITLE = re.compile(r"#\s*(\w+)\s\w+\stest\sdata\s")  # as NIST's files name a cipher
_WORD = re.compile(r"(?:[A-Z]+(?![a-z])|[A-Z]?[a-z]+)(?:[-_]?\d+)*")  # as in "ECBVarKeyNAME128"
_TRIED = 8  # vectors, to tell whether a file is for a mode


@dataclass(frozen=True)
class VectorFile:
    path: Path
    records: tuple[Record, ...]
    titles: tuple[str, ...]  # words in its comments that may name its cipher
    preamble: str  # the comments at its start
    built_in: BuiltIn
    modes: VectorModes  # those that no description gives, by the names that files give them
    mode_names: ModeNames

    @property
    def only_mode(self) -> str | None:
        """The mode of all its vectors, if they have one."""
        modes = {record.mode for record in self.records}
        return modes.pop() if len(modes) == 1 else None

    def construction_among(self, constructions: Collection[str]) -> str | None:
        """The construction that the file's first vector, or its path, says it is for."""
        for first in self.records[:1]:
            stated = [first.algorithm + first.mode * (first.mode not in KINDS)]
            if not first.algorithm:
                stated += [self.path.stem, self.path.resolve().parent.name]
            return next(filter(None, (names.find(each, constructions) for each in stated)), None)
        return None

    def cipher_among(self, ciphers: Collection[str]) -> str:
        """The cipher that the file, or its name, says it is for."""
        own_name = re.split(r"[(.]", self.path.name)[0]
        algorithms = dict.fromkeys(record.algorithm for record in self.records)
        families = {family_of(name) for name in ciphers}
        words = _WORD.findall(f"{own_name} {self.preamble}")
        mentioned = [word for word in words if family_of(word) in families]
        # A file that names an unknown cipher is not for one that its comments mention.
        for stated in (*algorithms, own_name, *self.titles, *mentioned * (not any(algorithms))):
            without_mode, _ = self.mode_names.cipher_and_mode(stated)
            found = names.find(stated, ciphers) or names.find(without_mode, ciphers)
            if found:
                return found
            related = [name for name in ciphers if is_related(stated, name)]
            if len(related) > 1:  # a family, whose members the key's length may tell apart
                related = self._with_first_key_length(related)
            if len(related) == 1:
                return related[0]
        if not self.records:
            raise InputError(f"{self.path} has no vector; {KNOWN_LAYOUTS}")
        raise InputError(f"{self.path} names no built-in cipher; name the cipher to verify")

    def _with_first_key_length(self, ciphers: Iterable[str]) -> list[str]:
        keys = (str(record.fields["key"]) for record in self.records if "key" in record.fields)
        digits = len(re.sub(r"0x|[\s,:]", "", next(keys, "")))
        return [name for name in ciphers if 2 * self.built_in[name]().key_bytes == digits]

    def agrees_with(self, use: DescribedUse) -> bool:
        """Whether one of the first vectors is right in that mode."""
        records = islice(self.records, _TRIED)
        readings = (use.read(record, str(self.path), ()) for record in records)
        answers = (each.answer for each in readings if isinstance(each, Reading))
        return any(not (each.must_fail or use.objection(each)) for each in answers)

    def select(
        self,
        cipher: Traced,
        home: str | None = None,
        described: Sequence[DescribedUse] = (),
        *,
        thorough: bool = False,
    ) -> Selection:
        """Pick the cipher's answers in its own modes and the `described`, or in the one asked for.

        Raises CheckError if an answer is not what the description gives. Of a described mode's many
        answers only the first are compared, unless `thorough` is set.
        """
        picker = Picker(self.path, self.built_in, self.modes, cipher, home, described)
        return picker.pick(self.records, thorough)


def read_vector_file(
    path: Path, built_in: BuiltIn, modes: VectorModes, mode_names: ModeNames
) -> VectorFile:
    try:
        content = path.read_bytes()
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}; check the path") from None
    text = text_of(content)  # only comments are not ASCII
    if _JSON.match(uncommented := _COMMENT_LINE.sub("", text)):
        records = tuple(read_json(path, uncommented, modes, mode_names))
    else:
        records = tuple(_read_text(path, list(read_lines(text)), mode_names))
    preamble = " ".join(takewhile(_COMMENT_LINE.match, filter(str.strip, text.splitlines())))
    titles = tuple(_TITLE.findall(text)[:1])
    return VectorFile(path, records, titles, preamble, built_in, modes, mode_names)


def _read_text(path: Path, lines: Sequence[Line], mode_names: ModeNames) -> Iterator[Record]:
    if any(line.name == "test" for line in lines):
        return read_cryptopp(path, lines)
    if is_openssl(lines):
        return read_openssl(path, lines, mode_names)
    read = read_botan if is_botan(lines, mode_names) else read_nist
    return read(path, lines, mode_names)
