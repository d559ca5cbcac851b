"""Judges what a faulted call left behind."""

from enum import Enum
from functools import cached_property
from typing import NamedTuple

from ...abi.module import STATUS_BAD_TAG, STATUS_OK, STATUS_TOO_LONG
from .golden import Golden
from .rig import Ending, Rig, Snapshot

Verdict = tuple[str, ...]  # the fields of FaultCounts that it adds to; the outcome is first
CORRECT: Verdict = ("correct",)
SILENT: Verdict = ("silent",)


class Sequel(Enum):
    """How a message goes on, with no further fault, from the state that a call left."""

    RIGHT = "The message goes on as it should"
    WRONG = "A later update is wrong, and does not say so"
    FAILS = "A later update fails"
    RESUMES = "A later update fails, but the next is wrong and does not say so"
    CRASHES = "A later update crashes"


class Remains(NamedTuple):
    output: bytes
    counter: bytes
    state: bytes
    keys_are_intact: bool


class Judge:
    """Judges the faulted runs of one call. For a state it runs more code, in the same rig."""

    def __init__(self, rig: Rig, golden: Golden) -> None:
        self._rig, self._golden, self._scenario = rig, golden, golden.scenario
        self._keys = golden.scenario.contents.get(golden.scenario.keys.start, b"")
        self._written = int.from_bytes(golden.written)
        self._sequels = {golden.state: Sequel.RIGHT}

    def remains(self) -> Remains:
        read, scenario = self._rig.read, self._scenario
        is_intact = read(scenario.keys) == self._keys
        return Remains(
            read(scenario.output), read(scenario.counter), read(scenario.state), is_intact
        )

    def verdict(self, ending: Ending) -> Verdict:
        golden, scenario = self._golden, self._scenario
        output, counter, state, is_intact = self.remains()
        if ending.result is None:
            return ("crashed", "crashed_faulty") if self._is_faulty(output) else ("crashed",)
        status = ending.result if golden.has_status else STATUS_OK
        is_right = output == golden.output or not self._differs(output, golden.output)
        counted = counter == scenario.expected_counter
        if status == scenario.expected_status and is_right and counted and is_intact:
            return _VERDICTS[self.sequel(state)]
        if status == STATUS_OK:
            return SILENT
        if status == STATUS_BAD_TAG and self._differs(output, b""):  # it promises zeros
            return SILENT
        verdict: Verdict = ("detected",)
        if scenario.counts_on_failure and not counted:
            verdict += ("detected_counter",)
        # A refused piece is no part of the message, so its state should stay as it was.
        is_refusal = status == STATUS_TOO_LONG and state == golden.state_before
        if not is_refusal and self.sequel(state) in (Sequel.WRONG, Sequel.RESUMES):
            verdict += ("detected_state",)
        if not is_right and self._differs(output, b""):
            verdict += ("detected_unwiped",)
            verdict += ("detected_faulty",) if self._is_faulty(output) else ()
        return verdict

    def sequel(self, state: bytes) -> Sequel:
        if state not in self._sequels:
            self._sequels[state] = self._go_on(state)
        return self._sequels[state]

    @cached_property
    def _entries(self) -> list[Snapshot]:
        return [self._rig.enter(update.scenario) for update in self._golden.sequels]

    def _go_on(self, state: bytes) -> Sequel:
        rig, sequel = self._rig, Sequel.RIGHT
        for update, entry in zip(self._golden.sequels, self._entries, strict=True):
            scenario = update.scenario
            ending = rig.finish(entry.holding(scenario.state.start, state), None, update.limit)
            if ending.result is None:
                return Sequel.CRASHES if sequel is Sequel.RIGHT else sequel
            status = ending.result if update.has_status else STATUS_OK
            is_expected = status == scenario.expected_status
            if status in (STATUS_OK, STATUS_BAD_TAG):  # either is an answer, and no failure
                if not is_expected or rig.read(scenario.output) != update.output:
                    return Sequel.WRONG if sequel is Sequel.RIGHT else Sequel.RESUMES
            elif not is_expected:
                sequel = Sequel.FAILS
                if status == STATUS_TOO_LONG:
                    break  # the message has not moved on, so the next piece is not due
            state = rig.read(scenario.state)
        return sequel

    def _differs(self, output: bytes, other: bytes) -> bool:
        return bool((int.from_bytes(output) ^ int.from_bytes(other)) & self._written)

    def _is_faulty(self, output: bytes) -> bool:
        """Whether some byte is neither what was there, nor right, nor wiped."""
        golden = self._golden
        if output in (golden.before, golden.output):
            return False
        columns = zip(output, golden.before, golden.output, strict=True)
        return any(found and found != old and found != right for found, old, right in columns)


_VERDICTS: dict[Sequel, Verdict] = {  # of a call that was right in itself
    Sequel.RIGHT: CORRECT,
    Sequel.WRONG: SILENT,
    Sequel.FAILS: ("detected",),
    Sequel.RESUMES: ("detected", "detected_state"),
    Sequel.CRASHES: ("crashed",),
}
