"""Picks a file's answers for one cipher or construction, and holds them to its description."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from ... import names
from ...abi.signatures import Role
from ...describe.trace import Traced
from ...errors import CheckError, InputError
from ..answers import KnownAnswer
from ..driver import difference
from . import mismatch
from .algorithms import is_related, numbers_in
from .described import DescribedUse
from .meaning import Doubt, Reading, read_as
from .modes import BuiltIn, CipherInMode, VectorModes
from .record import ANOTHER_CIPHER, ANOTHER_MODE, Record

KNOWN_LAYOUTS = "give JSON, or the layout of NIST, KISA, Crypto++, OpenSSL, Botan or Wycheproof"

# A description is slow. Once this many answers agree, only generated code runs the sure ones.
_JUDGED = 64

_Uses = dict[str, CipherInMode]  # one cipher in each mode, by the mode's name


@dataclass(frozen=True)
class Selection:
    """A file's answers for one cipher, and how many were skipped for each reason."""

    by_home: dict[str | None, list[KnownAnswer]]  # by the --mode whose module runs them
    skipped: dict[str, int]

    @property
    def answers(self) -> list[KnownAnswer]:
        return [answer for answers in self.by_home.values() for answer in answers]


class Picker:
    """See `VectorFile.select`."""

    def __init__(
        self,
        path: Path,
        built_in: BuiltIn,
        modes: VectorModes,
        cipher: Traced,
        home: str | None,
        described: Sequence[DescribedUse],
    ) -> None:
        self._path, self._built_in, self._modes = path, built_in, modes
        self._cipher, self._home = cipher, home
        self._described = {use.home: use for use in described}
        self._uses = {n: CipherInMode(cipher, m) for n, m in modes.items() if m.kind == cipher.kind}
        is_plain = not any(use.is_asked_for for use in described)
        self._wanted = {
            name: use
            for name, use in self._uses.items()
            if is_plain and home in (None, use.mode.home)
        }
        self._agreed = Counter[str | None]()  # right answers, for each described mode

    def pick(self, records: Sequence[Record], thorough: bool) -> Selection:
        """A doubt excuses a wrong answer, unless a right one for its module shows it idle."""
        choices = list(self._readings(records, thorough))
        idle = {
            (doubt, reading.home)
            for readings in choices
            for reading in readings
            if isinstance(reading, Reading) and _is_telling(reading)
            for doubt in reading.doubts
        }

        def excuse(reading: Reading | str) -> str:
            if isinstance(reading, str):
                return reading
            return next((d.reason for d in reading.doubts if (d, reading.home) not in idle), "")

        skipped, wrong = Counter[str](), []
        by_home: dict[str | None, list[KnownAnswer]] = {}
        for readings in choices:
            standing = [each for each in readings if isinstance(each, Reading) and not excuse(each)]
            if not standing:
                skipped[excuse(readings[0])] += 1
                continue
            chosen = next(filter(_is_telling, standing), standing[0])
            answer = replace(chosen.answer, label=f"{chosen.answer.label} of {self._path}")
            by_home.setdefault(chosen.home, []).append(answer)
            if not chosen.is_right:
                wrong.append(chosen._replace(answer=answer))
        selection = Selection(by_home, dict(skipped))
        if not by_home:
            raise self._nothing_usable(skipped, records)
        if wrong and not thorough and max(self._agreed.values(), default=0) >= _JUDGED:
            return self.pick(records, thorough=True)  # to count them all
        if wrong:
            raise self._disagreement(wrong, len(selection.answers))
        return selection

    def _readings(self, records: Sequence[Record], thorough: bool) -> Iterator[list[Reading | str]]:
        """For each record, its answer in each mode that it may be for, or why it is skipped."""
        cipher, stated = self._cipher, {record.algorithm for record in records}
        foreign = _foreign_algorithms(stated, cipher, self._built_in)
        is_built_in = cipher.name in self._built_in
        # A description's name need not be its cipher's, so a file's only name is taken as its own.
        names_count = is_built_in or len(stated) > 1
        is_only_name = len({(record.algorithm, record.mode) for record in records}) == 1
        for record in records:
            if record.algorithm in foreign or record.unusable:
                yield [ANOTHER_CIPHER if record.algorithm in foreign else record.unusable]
                continue
            doubtful = names_count and not _may_name(record, cipher)
            doubts = [Doubt(ANOTHER_CIPHER, record.algorithm)] if doubtful else []
            if likely := _likely_modes(record, self._uses, self._wanted):
                where = str(self._path)
                readings = (read_as(record, use, where, doubts, is_built_in) for use in likely)
                yield [_best(readings, self._uses, is_stated=bool(record.mode))]
            elif record.mode in self._modes:
                yield [ANOTHER_MODE]
            else:
                described = self._in_described_modes(record, doubts, is_only_name, thorough)
                yield list(described) or [ANOTHER_MODE]

    def _in_described_modes(
        self, record: Record, cipher_doubts: list[Doubt], is_only_name: bool, thorough: bool
    ) -> Iterator[Reading | str]:
        """The readings up to the first right one, starting with the mode that has agreed most."""
        for use in sorted(self._described.values(), key=lambda use: -self._agreed[use.home]):
            doubts = use.name_doubts(record, is_only_name)
            if doubts is None:
                continue
            reading = use.read(record, str(self._path), doubts + cipher_doubts * bool(use.home))
            if isinstance(reading, str):
                yield reading
                continue
            is_spared = not (thorough or reading.doubts) and self._agreed[use.home] >= _JUDGED
            reading = reading._replace(is_right=is_spared or not use.objection(reading.answer))
            yield reading
            if _is_telling(reading):
                self._agreed[use.home] += 1
                return

    def _nothing_usable(self, skipped: Counter[str], records: Sequence[Record]) -> InputError:
        if skipped:
            reasons = "; ".join(f"{count} {reason}" for reason, count in skipped.items())
            described = self._described.values()
            modes = " or ".join([*self._wanted, *(use.home or use.kind for use in described)])
            mend = f"check the cipher's name, or give vectors for it in the mode {modes}"
            for use in (use for use in described if use.hint):
                if any(is_related(record.algorithm, use.name) for record in records):
                    mend = use.hint
        else:
            reasons, mend = "it has none", KNOWN_LAYOUTS
        name = names.with_mode(self._cipher.name, self._home)
        return InputError(f"{self._path} has no usable vector for {name} ({reasons}); {mend}")

    def _disagreement(self, wrong: Sequence[Reading], total: int) -> CheckError:
        first, name = wrong[0].answer, self._cipher.name
        if described := self._described.get(wrong[0].home):
            name, how = described.construction.full_name, described.objection(first)
            advice = "" if self._agreed[described.home] else described.hint
        else:
            plain = (each.answer for each in wrong if each.home not in self._described)
            size = self._cipher.block_bytes
            longest = max(plain, key=lambda answer: min(len(answer.input), size))
            how = difference(self._uses[first.mode].output(first), first.output)
            advice = _advice(longest, self._uses[longest.mode], self._built_in)
        return CheckError(
            f"{name} disagrees with {len(wrong)} of {total} vectors, first with "
            f"{first.label} ({how}); {advice or 'check the cipher, the mode and the file'}"
        )


def _is_telling(reading: Reading) -> bool:
    """Whether it is right, and would not be for just any cipher as an empty one or a forgery is."""
    answer = reading.answer
    return reading.is_right and bool(answer.output or answer.tag) and not answer.must_fail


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


def _advice(answer: KnownAnswer, use: CipherInMode, built_in: BuiltIn) -> str:
    related = (built_in[name]() for name in built_in if is_related(use.cipher.name, name))
    others = (use._replace(cipher=each) for each in related if each.kind == use.mode.kind)
    for candidate in (use, *(other for other in others if not other.misfit(answer))):
        order = mismatch.matching_order(answer, candidate)
        if order is not None:
            whose = "" if candidate is use else f" {candidate.cipher.name}"
            return f"it would match{whose}" + (f" with {order}" if order else "")
    return ""
