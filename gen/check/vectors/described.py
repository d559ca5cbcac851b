"""Turns a record into a known answer for a described mode: an AEAD, a MAC or a hash."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from ...constructions.construction import Construction, ModeKind
from ...errors import InputError
from ..answers import KnownAnswer, parse_answer
from ..described.description import inputs_of
from ..described.oracle import ModeOracle
from ..driver import difference
from .algorithms import KINDS
from .lines import bare
from .meaning import Doubt, Reading, block_misfit, doubts_in
from .record import ANOTHER_CIPHER, ANOTHER_MODE, MEANT_TO_FAIL, UNANSWERED, Record

_FAILS = re.compile(
    r"(f|fail(ed|ure)?|invalid|false|0"
    # OpenSSL's errors that blame a tag or a length. Its others are about its own interface.
    r"|cipher(final|update)_error|(tag_)?value_mismatch|invalid_(iv|tag)_length|test_mac_err)\b"
)
_PASSES = re.compile(r"(p|pass(ed)?|valid|acceptable|ok|true|1)\b")
_LONGEST_STATED_TAG = 1024


@dataclass(frozen=True, eq=False)
class DescribedUse:
    """A described mode in which vectors may run. It is traced only if one does."""

    name: str  # the mode's, or the construction's
    home: str | None  # the --mode; None for a construction
    kind: ModeKind
    bind: Callable[[], Construction | None]
    is_asked_for: bool = True
    is_built_in: bool = True
    hint: str = ""  # why a whole file may disagree

    @cached_property
    def construction(self) -> Construction:
        construction = self.bind()
        assert construction
        return construction

    @cached_property
    def _oracle(self) -> ModeOracle:
        return ModeOracle(self.construction)

    def name_doubts(self, record: Record, is_only_name: bool) -> list[Doubt] | None:
        """How far the record's names and fields show it to be for this mode. None if they deny it.

        A description's name need not be its mode's, so a file's only name is taken as its own.
        """
        named = "" if record.mode in KINDS else record.mode
        stated = bare(named if self.home else record.algorithm + named)
        if stated == bare(self.name):
            return []
        if _kind_of(record) != self.kind:
            return None
        doubt = Doubt(ANOTHER_MODE if self.home else ANOTHER_CIPHER, stated)
        if not stated:
            signs = [bool(record.mode), self.is_asked_for]
            return [] if all(signs) else [doubt] if any(signs) else None
        if not self.is_built_in:
            return [] if is_only_name else [doubt]
        if self.home:
            return None
        return [] if bare(self.name).endswith(stated) else [doubt]

    def read(self, record: Record, where: str, doubts: Sequence[Doubt]) -> Reading | str:
        """Give the answer, not yet judged, with `doubts` and its own; or say why it is skipped."""
        cipher, others = self.construction.cipher, dict(record.others)
        if misfit := self.home and block_misfit(record, cipher):
            return misfit
        verdict = (others.pop("result", "") or others.pop("valid", "") or "valid").strip().lower()
        must_fail = bool(_FAILS.match(verdict))
        if must_fail and self.kind == "hash":
            return MEANT_TO_FAIL
        doubts = [*doubts, *doubts_in(others, cipher)]
        if not (must_fail or _PASSES.match(verdict)):
            doubts.append(Doubt(MEANT_TO_FAIL, verdict))
        try:
            answer = self._answer(record, where, must_fail)
        except InputError:
            if self.is_asked_for and not doubts:
                raise
            return f"with a malformed value ({record.label})"
        if isinstance(answer, str):
            return answer
        return answer.misfit_in(self.construction) or Reading(answer, tuple(doubts), home=self.home)

    def _answer(self, record: Record, where: str, must_fail: bool) -> KnownAnswer | str:
        fields = {name: text for name, text in record.fields.items() if name != "counter"}
        if self.kind == "mac" and "tag" not in fields and "output" in fields:
            fields["tag"] = fields.pop("output")
        # Read as one that must fail, its ciphertext may have any length, and so hold the tag.
        answer = parse_answer(where, record.label, self.kind, 0, must_fail=True, **fields)
        answer = replace(answer, must_fail=must_fail)
        if self.kind != "aead":
            if answer.iv or answer.ad:
                return ANOTHER_MODE
            is_whole = {"input", "tag" if self.kind == "mac" else "output"} <= fields.keys()
            return self._with_stated_tag(answer, record) if is_whole else UNANSWERED
        if "tag" not in fields:
            if "input" in fields:
                length = len(answer.input)
            elif must_fail:
                length = len(answer.output) - (record.tag_bytes or self.construction.tag_size)
            else:
                return UNANSWERED
            if not 0 <= length < len(answer.output):
                return UNANSWERED
            return replace(answer, output=answer.output[:length], tag=answer.output[length:])
        if not must_fail and len(answer.input) != len(answer.output):
            if not {"input", "output"} <= fields.keys():
                return UNANSWERED
            parse_answer(where, record.label, self.kind, 0, must_fail=False, **fields)  # raises
        return self._with_stated_tag(answer, record)

    def _with_stated_tag(self, answer: KnownAnswer, record: Record) -> KnownAnswer | str:
        """A key is bound to the stated length, even in a test of lengths that gives no tag."""
        stated = record.tag_bytes
        if not answer.must_fail or stated in (None, len(answer.tag)):
            return answer
        if stated is not None and stated <= _LONGEST_STATED_TAG:
            bound = replace(answer, tag=bytes(stated))
            if not self._takes_lengths(bound):
                return bound
        return "with a tag of another length than its key's, which no call can pass"

    def _takes_lengths(self, answer: KnownAnswer) -> bool:
        nonces, tags = self.construction.nonce_lengths, self.construction.tag_lengths
        return len(answer.iv) in nonces and len(answer.tag) in tags

    def objection(self, answer: KnownAnswer) -> str:
        """How the answer differs from the mode's; empty if it is right."""
        if answer.must_fail:
            return "it must fail, but its tag is right" if self._accepts(answer) else ""
        right = b"".join(self._oracle.answer(inputs_of(answer)))
        if right == answer.output + answer.tag:
            return ""
        if self.kind == "aead" and right.startswith(answer.output):
            return f"in the tag, {difference(right[len(answer.output) :], answer.tag)}"
        return difference(right, answer.output + answer.tag)

    def _accepts(self, answer: KnownAnswer) -> bool:
        if not self._takes_lengths(answer):
            return False
        if self.kind == "mac":
            return self._oracle.answer(inputs_of(answer)).tag == answer.tag
        given = answer.output, answer.key, answer.iv, answer.ad, answer.tag
        return self.construction.run("open", *given).tag == answer.tag


def _kind_of(record: Record) -> str:
    """The kind of mode that has such fields, if any does."""
    fields = record.fields
    if record.mode in KINDS:
        return record.mode
    if not fields.get("key"):
        return "hash"
    if not any(name in fields for name in ("iv", "nonce", "ad")):
        return "mac"
    given, made = (len(str(fields.get(name, ""))) for name in ("input", "output"))
    return "aead" if "tag" in fields or ("input" in fields and given < made) else ""
