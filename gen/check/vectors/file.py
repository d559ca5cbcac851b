"""Reads a file in any of the formats, and picks the answers that are for one cipher."""

import json
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from ... import names
from ...describe.trace import Traced
from ...errors import CheckError, InputError
from ..answers import KnownAnswer
from ..driver import difference
from . import mismatch
from .algorithms import is_related, numbers_in
from .botan_format import is_botan, read_botan
from .cryptopp_format import read_cryptopp
from .json_format import read_json
from .lines import Line, read_lines
from .meaning import Doubt, Reading, read_as
from .nist_format import read_nist
from .openssl_format import is_openssl, read_openssl
from .record import ANOTHER_CIPHER, ANOTHER_MODE, Record

_COMMENT_LINE = re.compile(r"^[ \t]*(//|#).*", re.MULTILINE)
_JSON = re.compile(r'\s*(\{|\[\s*([][{"]|\d(?![\w-]*[A-Za-z])|$))')

BuiltIn = Mapping[str, Callable[[], Traced]]  # by name, what traces each built-in cipher


@dataclass(frozen=True)
class Selection:
    """A file's answers for one cipher, and how many were skipped for each reason."""

    answers: tuple[KnownAnswer, ...]
    skipped: dict[str, int]


@dataclass(frozen=True)
class VectorFile:
    path: Path
    records: tuple[Record, ...]
    built_in: BuiltIn

    def cipher_among(self, ciphers: Collection[str]) -> str:
        """The cipher that the file, or its name, says it is for."""
        own_name = re.split(r"[(.]", self.path.name)[0]
        for stated in [*dict.fromkeys(record.algorithm for record in self.records), own_name]:
            related = [name for name in ciphers if is_related(stated, name)]
            if found := names.find(stated, ciphers) or (len(related) == 1 and related[0]):
                return found
        raise InputError(f"{self.path} names no built-in cipher; name the cipher to verify")

    def select(self, cipher: Traced) -> Selection:
        """Raises CheckError if an answer is not what the cipher gives.

        A doubt excuses a wrong answer, unless a right one shows that same doubt to be idle.
        """
        readings = list(self._readings(cipher))
        usable = [each for each in readings if isinstance(each, Reading)]
        right = {each for each in usable if _holds(each.answer, cipher)}
        idle = {doubt for each in right for doubt in each.doubts}
        skipped = Counter(each for each in readings if isinstance(each, str))
        answers, wrong = [], []
        for reading in usable:
            if excuses := [doubt for doubt in reading.doubts if doubt not in idle]:
                skipped[excuses[0].reason] += 1
                continue
            answers.append(replace(reading.answer, label=f"{reading.answer.label} of {self.path}"))
            if reading not in right:
                wrong.append(answers[-1])
        if not answers:
            raise _nothing_usable(self.path, skipped, cipher)
        if wrong:
            raise _disagreement(wrong, len(answers), cipher, self.built_in)
        return Selection(tuple(answers), dict(skipped))

    def _readings(self, cipher: Traced) -> Iterator[Reading | str]:
        """For each record, its answer or why it is skipped."""
        stated = {record.algorithm for record in self.records}
        foreign = _foreign_algorithms(stated, cipher, self.built_in)
        is_built_in = cipher.name in self.built_in
        # A description's name need not be its cipher's, so a file's only name is taken as its own.
        names_count = is_built_in or len(stated) > 1
        for record in self.records:
            if record.algorithm in foreign:
                yield ANOTHER_CIPHER
                continue
            doubtful = names_count and not _may_name(record, cipher)
            doubts = [Doubt(ANOTHER_CIPHER, record.algorithm)] if doubtful else []
            reading = read_as(record, cipher, str(self.path), doubts, is_built_in)
            if isinstance(reading, Reading) and not record.mode:
                yield ANOTHER_MODE if _is_chained(reading.answer, cipher) else reading
            else:
                yield reading


def read_vector_file(path: Path, built_in: BuiltIn) -> VectorFile:
    try:
        content = path.read_bytes()
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}; check the path") from None
    text = content.decode(json.detect_encoding(content), "replace")  # only comments are not ASCII
    if _JSON.match(uncommented := _COMMENT_LINE.sub("", text)):
        return VectorFile(path, tuple(read_json(path, uncommented)), built_in)
    lines = list(read_lines(text))
    return VectorFile(path, tuple(_reader(lines)(path, lines)), built_in)


def _reader(lines: Sequence[Line]) -> Callable[[Path, Iterable[Line]], Iterator[Record]]:
    if any(line.name == "test" for line in lines):
        return read_cryptopp
    if is_openssl(lines):
        return read_openssl
    return read_botan if is_botan(lines) else read_nist


def _foreign_algorithms(stated: set[str], cipher: Traced, built_in: BuiltIn) -> set[str]:
    """The names that are surely those of other ciphers."""
    if own := {name for name in stated if is_related(name, cipher.name)}:
        return stated - own
    known = built_in if cipher.name in built_in else {}
    return {name for name in stated if any(is_related(name, other) for other in known)}


def _may_name(record: Record, cipher: Traced) -> bool:
    """Whether the record's algorithm, if it has one, has the cipher's name and numbers."""
    pairs = zip(numbers_in(record.algorithm), numbers_in(cipher.name), strict=False)
    same_sizes = record.block_bits is not None or all(one == other for one, other in pairs)
    return not record.algorithm or (is_related(record.algorithm, cipher.name) and same_sizes)


def _is_chained(answer: KnownAnswer, cipher: Traced) -> bool:
    return (
        answer.mode == "ctr" and not _holds(answer, cipher) and mismatch.is_chained(answer, cipher)
    )


def _holds(answer: KnownAnswer, cipher: Traced) -> bool:
    return mismatch.output_for(answer, cipher, mismatch.block_function(cipher)) == answer.output


def _nothing_usable(path: Path, skipped: Counter[str], cipher: Traced) -> InputError:
    if skipped:
        reasons = "; ".join(f"{count} {reason}" for reason, count in skipped.items())
        modes = {"block": "in ECB or counter mode", "permutation": "as a bare permutation"}
        use = modes.get(cipher.kind, "as a bare stream cipher")
        mend = f"check the cipher's name, or give vectors for it {use}"
    else:
        reasons = "it has none"
        mend = "give JSON, or the layout of NIST, KISA, Crypto++, OpenSSL or Botan"
    return InputError(f"{path} has no usable vector for {cipher.name} ({reasons}); {mend}")


def _disagreement(
    wrong: Sequence[KnownAnswer], total: int, cipher: Traced, built_in: BuiltIn
) -> CheckError:
    found = mismatch.output_for(wrong[0], cipher, mismatch.block_function(cipher))
    longest = max(wrong, key=lambda answer: min(len(answer.input), cipher.block_bytes))
    return CheckError(
        f"{cipher.name} disagrees with {len(wrong)} of {total} vectors, first with "
        f"{wrong[0].label} ({difference(found, wrong[0].output)}); "
        f"{_advice(longest, cipher, built_in)}"
    )


def _advice(answer: KnownAnswer, cipher: Traced, built_in: BuiltIn) -> str:
    others = (built_in[name]() for name in built_in if is_related(cipher.name, name))
    for candidate in (cipher, *(other for other in others if not answer.misfit(other))):
        order = mismatch.matching_order(answer, candidate)
        if order is not None:
            whose = "" if candidate is cipher else f" {candidate.name}"
            return f"it would match{whose}" + (f" with {order}" if order else "")
    return "check the cipher, the mode and the file"
