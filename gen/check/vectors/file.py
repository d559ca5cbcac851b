"""Reads a file in any of the formats, and picks the answers that are for one cipher."""

import json
import re
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, replace
from pathlib import Path

from roundsmith.gen import names
from roundsmith.gen.check.answers import MODES, KnownAnswer, parse_answer
from roundsmith.gen.check.driver import difference
from roundsmith.gen.check.vectors import mismatch
from roundsmith.gen.check.vectors.cryptopp_format import read_cryptopp
from roundsmith.gen.check.vectors.json_format import read_json
from roundsmith.gen.check.vectors.lines import read_lines
from roundsmith.gen.check.vectors.nist_format import read_nist
from roundsmith.gen.check.vectors.record import ANOTHER_MODE, Record
from roundsmith.gen.describe.trace import Traced
from roundsmith.gen.errors import CheckError, InputError
from roundsmith.gen.subjects import built_in, find_subject

_COMMENT_LINE = re.compile(r"^[ \t]*(//|#).*", re.MULTILINE)
_JSON = re.compile(r'\s*(\{|\[\s*([][{"\d]|$))')


@dataclass(frozen=True)
class Selection:
    """A file's answers for one cipher, and how many were skipped for each reason."""

    answers: tuple[KnownAnswer, ...]
    skipped: dict[str, int]


@dataclass(frozen=True)
class VectorFile:
    path: Path
    records: tuple[Record, ...]

    def cipher_among(self, ciphers: Collection[str]) -> str:
        """The cipher that the file, or its name, says it is for."""
        own_name = re.split(r"[(.]", self.path.name)[0]
        for stated in [*dict.fromkeys(record.algorithm for record in self.records), own_name]:
            related = [name for name in ciphers if _related(stated, name)]
            if found := names.find(stated, ciphers) or (len(related) == 1 and related[0]):
                return found
        raise InputError(f"{self.path} names no built-in cipher; name the cipher to verify")

    def select(self, cipher: Traced) -> Selection:
        """Raises CheckError if an answer is not what the cipher gives."""
        foreign = self._foreign_algorithms(cipher)
        judged = [
            "for another cipher" if r.algorithm in foreign else self._judge(r, cipher)
            for r in self.records
        ]
        answers = tuple(each for each in judged if isinstance(each, KnownAnswer))
        skipped = Counter(each for each in judged if isinstance(each, str))
        if not answers:
            reasons = "; ".join(f"{count} {reason}" for reason, count in skipped.items())
            raise InputError(
                f"{self.path} has no usable vector for {cipher.name} ({reasons or 'it has none'}); "
                "check the cipher's name, and that the file is JSON or NIST's, KISA's or Crypto++'s"
            )
        _compare(answers, cipher)
        return Selection(answers, dict(skipped))

    def _foreign_algorithms(self, cipher: Traced) -> set[str]:
        """A description's name need not be its cipher's, so an unknown name may well be its own."""
        stated = {record.algorithm for record in self.records}
        if own := {name for name in stated if _related(name, cipher.name)}:
            return stated - own
        known = built_in() if cipher.name in built_in() else {}
        return {name for name in stated if any(_related(name, other) for other in known)}

    def _judge(self, record: Record, cipher: Traced) -> KnownAnswer | str:
        """The answer, or why it is skipped."""
        fields = {"key": "", "iv": "", **record.fields}
        usual = {"block": "ctr" if fields["iv"] else "ecb", "permutation": "permute"}
        mode = record.mode or usual.get(cipher.kind, "stream")
        if record.unusable or mode not in MODES:
            return record.unusable or ANOTHER_MODE
        if "input" not in fields or "output" not in fields:
            return "without an input or an answer"
        # Past 128, a number in a name is a key's size more often than a block's.
        if record.block_bits not in (None, 8 * cipher.block_bytes, max(8 * cipher.key_bytes, 129)):
            return f"for a block of {record.block_bits} bits, not {8 * cipher.block_bytes}"
        counter = fields.pop("counter", 0)
        if isinstance(counter, str) and re.fullmatch(r"\d{1,20}|0x[\da-f]+", counter.strip(), re.I):
            counter = int(counter, 16 if "x" in counter.lower() else 10)
        answer = parse_answer(str(self.path), record.label, mode, counter, **fields)
        if misfit := answer.misfit(cipher):
            return misfit
        guessed_ctr = mode == "ctr" and not record.mode
        if guessed_ctr and not _holds(answer, cipher) and mismatch.is_chained(answer, cipher):
            return ANOTHER_MODE
        return replace(answer, label=f"{answer.label} of {self.path}")


def read_vector_file(path: Path) -> VectorFile:
    try:
        content = path.read_bytes()
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}; check the path") from None
    text = content.decode(json.detect_encoding(content), "replace")  # only comments are not ASCII
    if _JSON.match(uncommented := _COMMENT_LINE.sub("", text)):
        return VectorFile(path, tuple(read_json(path, uncommented)))
    lines = list(read_lines(text))
    read = read_cryptopp if any(line.name == "test" for line in lines) else read_nist
    return VectorFile(path, tuple(read(path, lines)))


def _related(stated: str, cipher: str) -> bool:
    """Whether the names begin with the same word, give or take an ending of `stated`."""
    one, other = (re.split("[^a-z]", name.lower())[0] for name in (stated, cipher))
    return bool(other) and one.startswith(other)


def _holds(answer: KnownAnswer, cipher: Traced) -> bool:
    return mismatch.output_for(answer, cipher, mismatch.block_function(cipher)) == answer.output


def _compare(answers: tuple[KnownAnswer, ...], cipher: Traced) -> None:
    wrong = [answer for answer in answers if not _holds(answer, cipher)]
    if not wrong:
        return
    found = mismatch.output_for(wrong[0], cipher, mismatch.block_function(cipher))
    longest = max(wrong, key=lambda answer: min(len(answer.input), cipher.block_bytes))
    raise CheckError(
        f"{cipher.name} disagrees with {len(wrong)} of {len(answers)} vectors, first with "
        f"{wrong[0].label} ({difference(found, wrong[0].output)}); {_advice(longest, cipher)}"
    )


def _advice(answer: KnownAnswer, cipher: Traced) -> str:
    others = (find_subject(name).traced for name in built_in() if _related(cipher.name, name))
    for candidate in (cipher, *(other for other in others if not answer.misfit(other))):
        order = mismatch.matching_order(answer, candidate)
        if order is not None:
            whose = "" if candidate is cipher else f" {candidate.name}"
            return f"it would match{whose}" + (f" with {order}" if order else "")
    return "check the cipher, the mode and the file"
