"""Reports and replays, as text and as JSON."""

import json
from collections import Counter
from collections.abc import Iterator
from dataclasses import asdict

from ..check.faults.models import REGISTER_MODELS, SKIP_MODELS
from ..check.faults.results import FaultCounts, FaultFinding, FaultReplay, FaultReport
from ..names import with_mode
from .columns import WIDTH, align, wrap

JSON_VERSION = 1
_LISTED = 10
_HARMS = {
    "escaped": "Silently wrong, outside the window",
    "detected_unwiped": "Detected, but the output is left neither zero nor right",
    "detected_faulty": "Detected, but faulty bytes are left in the output",
    "detected_counter": "Detected, but the counter is left wrong",
    "detected_state": "Detected, but a later update is wrong and does not say so",
    "crashed_faulty": "Crashed, after faulty bytes reached the output",
}
_SHOWN_BYTES = 64
_ROW_BYTES = 32


def report_json(report: FaultReport) -> str:
    fields = asdict(report) | {"total": asdict(report.total), "escaped": report.total.escaped}
    return json.dumps({"version": JSON_VERSION, **fields}, indent=2)


def replay_json(replay: FaultReplay) -> str:
    return json.dumps({"version": JSON_VERSION, **asdict(replay)}, indent=2, default=bytes.hex)


def report_text(report: FaultReport) -> str:
    kinds = {"skips": report.skip_keys, "register faults": report.register_keys}
    tried = [f"{kind} under {_keys(count)}" for kind, count in kinds.items() if count]
    heading = [
        f"{with_mode(report.cipher, report.mode)} {report.target} {report.variant}: {report.file}",
        f"sha256 {report.sha256}",
        *wrap(f"seed {report.seed}; {'; '.join(tried)}; {report.runs:,} runs", indent=""),
    ]
    parts = [heading, _outcomes(report), *_escapes(report), *_harms(report)]
    if report.window:
        rows = [(f"  {report.file}:{line}", text) for line, text in report.window.items()]
        parts.append(["The window, where silent register faults are excepted", *align(rows)])
    return "\n\n".join("\n".join(part) for part in parts)


def replay_text(replay: FaultReplay) -> str:
    outcome, *remarks = (name for name, count in vars(replay.counts).items() if count)
    rows = [
        ("file", replay.file),
        ("sha256", replay.sha256),
        ("fault", replay.fault),
        ("at", f"{replay.file}:{replay.line}  {replay.text}"),
        ("outcome", "silently wrong" if outcome == "silent" else outcome),
        *(("", _HARMS.get(remark, "In the window")) for remark in remarks),
        ("ending", replay.ending),
        ("afterwards", replay.sequel),
        *_hex_rows("key", replay.key),
        *_hex_rows("input", replay.input),
        *_output_rows(replay.output, replay.expected),
        *_hex_rows("counter or IV", replay.counter),
        *_hex_rows("expected", replay.expected_counter),
        ("key structure", "" if replay.key_structure_intact else "overwritten"),
    ]
    return "\n".join(align([row for row in rows if row[1]]))


def _hex_rows(label: str, data: bytes) -> list[tuple[str, str]]:
    starts = range(0, len(data), _ROW_BYTES)
    return [("" if at else label, data[at : at + _ROW_BYTES].hex()) for at in starts]


def _output_rows(output: bytes, expected: bytes) -> list[tuple[str, str]]:
    """A long output is shown from its first wrong byte."""
    if len(output) <= _SHOWN_BYTES:
        return [*_hex_rows("output", output), *_hex_rows("expected", expected)]
    start = next((at for at in range(len(output)) if output[at] != expected[at]), 0)
    shown = slice(start, start + _ROW_BYTES)
    return [
        ("output", f"from byte {start}"),
        ("", output[shown].hex()),
        ("expected", expected[shown].hex()),
    ]


def _keys(count: int) -> str:
    return "1 key" if count == 1 else f"{count} keys"


def _models(report: FaultReport) -> list[str]:
    return list(next(iter(report.counts.values())))


def _outcomes(report: FaultReport) -> list[str]:
    totals = {
        model: sum((each[model] for each in report.counts.values()), FaultCounts())
        for model in _models(report)
    }
    rows = [["model", "faults", "correct", "detected", "crashed", "silently wrong", "in window"]]
    for name, c in (totals | {"all": report.total}).items():
        figures = (c.faults, c.correct, c.detected, c.crashed, c.silent, c.silent_in_window)
        rows.append([name, *(f"{figure:,}" for figure in figures)])
    return align(rows, 1)


def _escapes(report: FaultReport) -> list[list[str]]:
    """Lay out the counts as one table, or as one each for skips and register faults if too wide."""

    def table(models: list[str]) -> list[str]:
        rows = [["escapes", *models]]
        for function, each in report.counts.items():
            rows.append([function, *(f"{each[model].escaped:,}" for model in models)])
        return align(rows, 1)

    whole = table(_models(report))
    if max(map(len, whole)) <= WIDTH:
        return [whole]
    groups = ([m for m in _models(report) if m in kind] for kind in (SKIP_MODELS, REGISTER_MODELS))
    return [table(models) for models in groups if models]


def _harms(report: FaultReport) -> Iterator[list[str]]:
    """Escapes are listed by line; for the lesser harms, the worst line is enough."""
    for kind, title in _HARMS.items():
        by_line: Counter[tuple[str, int]] = Counter()
        first: dict[tuple[str, int], FaultFinding] = {}
        for finding in (each for each in report.findings if each.kind == kind):
            by_line[finding.function, finding.line] += finding.count
            first.setdefault((finding.function, finding.line), finding)
        if by_line:
            worst = by_line.most_common(_LISTED if kind == "escaped" else 1)
            lines = [f"{title}: {by_line.total():,}"]
            for at, count in worst:
                lines.append(f"  {report.file}:{at[1]} --replay {first[at].example}")
                lines.append(f"    {count:,} at {first[at].text}")
            if more := len(by_line) - len(worst):
                lines.append(f"  and at {more:,} more, which --json lists")
            yield lines
