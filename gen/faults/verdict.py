"""Judges what a faulted call left behind."""

from roundsmith.gen.faults.golden import Golden
from roundsmith.gen.faults.rig import Ending, Rig
from roundsmith.gen.module import STATUS_OK

Verdict = tuple[str, ...]  # the fields of FaultCounts that it adds to; the outcome is first
CORRECT: Verdict = ("correct",)
SILENT: Verdict = ("silent",)


def judge(rig: Rig, golden: Golden, ending: Ending) -> Verdict:
    scenario = golden.scenario
    output = rig.read(scenario.output)
    if ending.result is None:
        return ("crashed", "crashed_faulty") if _is_faulty(output, golden) else ("crashed",)
    is_right = output == golden.output or not _differs(output, golden.output, golden)
    counted = rig.read(scenario.counter) == scenario.expected_counter
    if ending.result == STATUS_OK or not golden.has_status:
        return CORRECT if is_right and counted and schedule_is_intact(rig, golden) else SILENT
    verdict: Verdict = ("detected",) if counted else ("detected", "detected_counter")
    if not is_right and _differs(output, b"", golden):
        verdict += ("detected_unwiped",)
        verdict += ("detected_faulty",) if _is_faulty(output, golden) else ()
    return verdict


def schedule_is_intact(rig: Rig, golden: Golden) -> bool:
    span = golden.scenario.schedule
    return rig.read(span) == golden.scenario.contents.get(span.start, b"")


def _differs(output: bytes, other: bytes, golden: Golden) -> bool:
    return bool((int.from_bytes(output) ^ int.from_bytes(other)) & int.from_bytes(golden.written))


def _is_faulty(output: bytes, golden: Golden) -> bool:
    """Whether some byte is neither what was there, nor right, nor wiped."""
    if output in (golden.before, golden.output):
        return False
    columns = zip(output, golden.before, golden.output, strict=True)
    return any(found and found != old and found != right for found, old, right in columns)
