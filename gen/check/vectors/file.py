"""Reads a file in any of the formats, and picks the answers that are for one cipher."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from ... import names
from ...abi.signatures import Role
from ...describe.trace import Traced
from ...errors import CheckError, InputError
from ..answers import KnownAnswer
from ..driver import difference
from . import mismatch
from .algorithms import cipher_and_mode, is_related, numbers_in
from .botan_format import is_botan, read_botan
from .cryptopp_format import read_cryptopp
from .json_format import read_json
from .lines import Line, read_lines, text_of
from .meaning import Doubt, Reading, read_as
from .modes import CipherInMode, VectorMode
from .nist_format import read_nist
from .openssl_format import is_openssl, read_openssl
from .record import ANOTHER_CIPHER, ANOTHER_MODE, Record

_COMMENT_LINE = re.compile(r"^[ \t]*(//|#).*", re.MULTILINE)
_JSON = re.compile(r'\s*(\{|\[\s*([][{"]|\d(?![\w-]*[A-Za-z])|$))')
_TITLE = re.compile(r"#\s*(\w+)\s\w+\stest\sdata\s")  # as NIST's files name a cipher

BuiltIn = Mapping[str, Callable[[], Traced]]  # by name, what traces each built-in cipher
_Uses = Mapping[str, CipherInMode]  # one cipher in each mode, by the mode's name


@dataclass(frozen=True)
class Selection:
    """A file's answers for one cipher, and how many were skipped for each reason."""

    answers: tuple[KnownAnswer, ...]
    skipped: dict[str, int]


@dataclass(frozen=True)
class VectorFile:
    path: Path
    records: tuple[Record, ...]
    titles: tuple[str, ...]  # words in its comments that may name its cipher
    built_in: BuiltIn
    modes: Mapping[str, VectorMode]  # those that can be run, by the names that files give them

    def cipher_among(self, ciphers: Collection[str]) -> str:
        """The cipher that the file, or its name, says it is for."""
        own_name = re.split(r"[(.]", self.path.name)[0]
        algorithms = dict.fromkeys(record.algorithm for record in self.records)
        for stated in (*algorithms, own_name, *self.titles):
            found = names.find(stated, ciphers) or names.find(cipher_and_mode(stated)[0], ciphers)
            if found:
                return found
            related = [name for name in ciphers if is_related(stated, name)]
            if len(related) > 1:  # a family, whose members the key's length may tell apart
                related = self._with_first_key_length(related)
            if len(related) == 1:
                return related[0]
        raise InputError(f"{self.path} names no built-in cipher; name the cipher to verify")

    def _with_first_key_length(self, ciphers: Iterable[str]) -> list[str]:
        keys = (str(record.fields["key"]) for record in self.records if "key" in record.fields)
        digits = len(re.sub(r"0x|[\s,:]", "", next(keys, "")))
        return [name for name in ciphers if 2 * self.built_in[name]().key_bytes == digits]

    def select(self, cipher: Traced, home: str | None = None) -> Selection:
        """Pick the cipher's answers in every mode, or only those of the --mode `home`.

        Raises CheckError if an answer is not what the cipher gives. A doubt excuses a wrong answer,
        unless a right one for the same module shows that same doubt to be idle.
        """
        uses = {n: CipherInMode(cipher, m) for n, m in self.modes.items() if m.kind == cipher.kind}
        wanted = {name: use for name, use in uses.items() if home in (None, use.mode.home)}
        readings = list(self._readings(cipher, uses, wanted))
        usable = [each for each in readings if isinstance(each, Reading)]
        idle = {
            (doubt, self.modes[answer.mode].home)
            for answer, doubts, is_right in usable
            if is_right and answer.input  # an empty one is right for any cipher
            for doubt in doubts
        }
        skipped = Counter(each for each in readings if isinstance(each, str))
        answers, wrong = [], []
        for answer, doubts, is_right in usable:
            if excuses := [d for d in doubts if (d, self.modes[answer.mode].home) not in idle]:
                skipped[excuses[0].reason] += 1
                continue
            answers.append(replace(answer, label=f"{answer.label} of {self.path}"))
            if not is_right:
                wrong.append(answers[-1])
        if not answers:
            raise _nothing_usable(self.path, skipped, names.with_mode(cipher.name, home), wanted)
        if wrong:
            raise _disagreement(wrong, len(answers), uses, self.built_in)
        return Selection(tuple(answers), dict(skipped))

    def _readings(self, cipher: Traced, uses: _Uses, wanted: _Uses) -> Iterator[Reading | str]:
        """Yield each record's answer, or why it is skipped."""
        stated = {record.algorithm for record in self.records}
        foreign = _foreign_algorithms(stated, cipher, self.built_in)
        is_built_in = cipher.name in self.built_in
        # A description's name need not be its cipher's, so a file's only name is taken as its own.
        names_count = is_built_in or len(stated) > 1
        for record in self.records:
            likely = _likely_modes(record, uses, wanted)
            if record.algorithm in foreign:
                yield ANOTHER_CIPHER
            elif record.unusable or not likely:
                yield record.unusable or ANOTHER_MODE
            else:
                doubtful = names_count and not _may_name(record, cipher)
                doubts = [Doubt(ANOTHER_CIPHER, record.algorithm)] if doubtful else []
                where = str(self.path)
                readings = (read_as(record, use, where, doubts, is_built_in) for use in likely)
                yield _best(readings, uses, is_stated=bool(record.mode))


def _likely_modes(record: Record, uses: _Uses, wanted: _Uses) -> list[CipherInMode]:
    """The wanted modes that the record may be for. If it names none, an IV or its lack tells."""
    if record.mode:
        return [wanted[record.mode]] if record.mode in wanted else []
    has_iv = bool(record.fields.get("iv"))
    alike = [name for name, use in uses.items() if use.takes_iv == has_iv] or list(uses)
    return [wanted[name] for name in alike if name in wanted]


def _best(readings: Iterator[Reading | str], uses: _Uses, is_stated: bool) -> Reading | str:
    """The first reading, unless it is wrong and the vector proves to be right in another mode."""
    first = next(readings)
    if isinstance(first, str) or first.is_right:
        return first
    answer, use = first.answer, uses[first.answer.mode]
    if right := next((r for r in readings if isinstance(r, Reading) and r.is_right), None):
        return right
    is_chained = Role.IV in use.mode.signature.roles
    if is_chained and mismatch.steals_ciphertext(answer, use):
        return "with ciphertext stealing"
    # One heading often stands over the vectors of several chained modes.
    if is_chained or (Role.COUNTER_BLOCK in use.mode.signature.roles and not is_stated):
        is_other = any(each.gives(answer) for each in uses.values())
        return ANOTHER_MODE if is_other or mismatch.is_fed_back(answer, use.cipher) else first
    return first


def read_vector_file(path: Path, built_in: BuiltIn, modes: Mapping[str, VectorMode]) -> VectorFile:
    try:
        content = path.read_bytes()
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}; check the path") from None
    text = text_of(content)  # only comments are not ASCII
    if _JSON.match(uncommented := _COMMENT_LINE.sub("", text)):
        records = tuple(read_json(path, uncommented, modes))
    else:
        lines = list(read_lines(text))
        records = tuple(_reader(lines)(path, lines))
    return VectorFile(path, records, tuple(_TITLE.findall(text)[:1]), built_in, modes)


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


def _nothing_usable(path: Path, skipped: Counter[str], name: str, wanted: _Uses) -> InputError:
    if skipped:
        reasons = "; ".join(f"{count} {reason}" for reason, count in skipped.items())
        mend = f"check the cipher's name, or give vectors for it in the mode {' or '.join(wanted)}"
    else:
        reasons = "it has none"
        mend = "give JSON, or the layout of NIST, KISA, Crypto++, OpenSSL or Botan"
    return InputError(f"{path} has no usable vector for {name} ({reasons}); {mend}")


def _disagreement(
    wrong: Sequence[KnownAnswer], total: int, uses: _Uses, built_in: BuiltIn
) -> CheckError:
    use = uses[wrong[0].mode]
    longest = max(wrong, key=lambda answer: min(len(answer.input), use.cipher.block_bytes))
    return CheckError(
        f"{use.cipher.name} disagrees with {len(wrong)} of {total} vectors, first with "
        f"{wrong[0].label} ({difference(use.output(wrong[0]), wrong[0].output)}); "
        f"{_advice(longest, uses[longest.mode], built_in)}"
    )


def _advice(answer: KnownAnswer, use: CipherInMode, built_in: BuiltIn) -> str:
    related = (built_in[name]() for name in built_in if is_related(use.cipher.name, name))
    others = (use._replace(cipher=each) for each in related if each.kind == use.mode.kind)
    for candidate in (use, *(other for other in others if not other.misfit(answer))):
        order = mismatch.matching_order(answer, candidate)
        if order is not None:
            whose = "" if candidate is use else f" {candidate.cipher.name}"
            return f"it would match{whose}" + (f" with {order}" if order else "")
    return "check the cipher, the mode and the file"
