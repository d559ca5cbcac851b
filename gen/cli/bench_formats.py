"""The benchmark's results, for programs and for readers."""

import csv
import io
import itertools
import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from enum import StrEnum

from ..driver.results import FlashPoint, Measurement
from ..names import with_mode
from ..options import Options
from .columns import WIDTH, pad, panels, wrap

BENCH_VERSION = 1

_MODULE = ("cipher", "target", "variant")
_FIGURES = {
    "bytes": "input_bytes",
    "cycles": "cycles",
    "c/B": "cycles_per_byte",
    "code": "code_bytes",
    "table": "table_bytes",
    "key": "key_bytes",
    "stack": "stack_bytes",
    "lanes": "lanes",
    "random": "random_bytes",
    "precomputed %": "precompute_gain",
    "C cycles": "c_cycles",
    "C code": "c_code_bytes",
    "published c/B": "published_cycles_per_byte",
    "published code": "published_code_bytes",
}
_AS_INSTRUCTIONS = {"cycles": "instructions", "c/B": "i/B", "C cycles": "C instructions"}
_USUAL = {"lanes": 1, "random_bytes": 0}  # a column with nothing else is left out
_NO_FIGURE, _INDENT = "-", "  "
_WITH_KEY_SETUP = "Costs include the key set-up."
_TEXT_COLUMNS = len(_MODULE) + 1
_LATEX = str.maketrans(
    {special: f"\\{special}" for special in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
)


class Format(StrEnum):
    TABLE = "table"
    JSON = "json"
    CSV = "csv"
    MARKDOWN = "markdown"
    LATEX = "latex"


def render(rows: Sequence[Measurement], options: Options, form: Format) -> str:
    if form is Format.JSON:
        return _json("measurements", rows, options)
    if form is Format.CSV:
        return _csv([_with_estimates_as_text(row) for row in rows])
    sources = list(dict.fromkeys(row.published_source for row in rows if row.published_source))
    cells, notes = _cells(rows, sources), _notes(rows, options, sources)
    if form is Format.TABLE:
        return "\n".join(_table(cells, notes))
    return _for_a_document(form, cells, notes, _TEXT_COLUMNS)


def render_points(points: Sequence[FlashPoint], options: Options, form: Format) -> str:
    if form is Format.JSON:
        return _json("points", points, options)
    if form is Format.CSV:
        return _csv([_with_a_column_each(point) for point in points])
    cells = [["flash", "RAM", *points[0].cycles_per_byte]]
    for point in points:
        figures = (point.flash_bytes, point.ram_bytes, *point.cycles_per_byte.values())
        cells.append([*map(_figure, figures)])
    notes = _point_notes(points, options)
    if form is not Format.TABLE:
        return _for_a_document(form, cells, notes, text_columns=0)
    lines = [line for part in panels(pad(cells, 0)) for line in (*part, "")]
    return "\n".join(lines + [line for note in notes for line in wrap(note)])


def _point_notes(points: Sequence[FlashPoint], options: Options) -> list[str]:
    first = points[0]
    return [
        f"Costs are {first.basis} {first.unit} a byte, of {_module_name(first)}. "
        "Sizes are the whole file's, in bytes.",
        *([_WITH_KEY_SETUP] if first.with_key_setup else []),
        *_option_notes(options),
        *(f"--flash {each.flash_bytes} chooses {each.chosen or 'the default'}." for each in points),
    ]


def _json(name: str, records: Sequence[Measurement | FlashPoint], options: Options) -> str:
    listed = [asdict(record) for record in records]
    whole = {"version": BENCH_VERSION, "options": _shown(options), name: listed}
    return json.dumps(whole, indent=2)


def _csv(records: Sequence[Mapping[str, object]]) -> str:
    text = io.StringIO()
    writer = csv.DictWriter(text, records[0], lineterminator="\n")
    writer.writeheader()
    writer.writerows(records)
    return text.getvalue().rstrip("\n")


def _with_estimates_as_text(row: Measurement) -> dict[str, object]:
    estimates = (f"{core}={cost:.2f}" for core, cost in row.estimated_cycles_per_byte.items())
    return asdict(row) | {"estimated_cycles_per_byte": " ".join(estimates)}


def _with_a_column_each(point: FlashPoint) -> dict[str, object]:
    record = asdict(point)
    del record["cycles_per_byte"]
    return record | dict(point.cycles_per_byte)


def _cells(rows: Sequence[Measurement], sources: list[str]) -> list[list[str]]:
    """A heading and a line for each row, without the columns that no row fills."""
    shown = {
        title: name
        for title, name in _FIGURES.items()
        if any(getattr(row, name) != _USUAL.get(name) for row in rows)
    }
    cores = _cores(rows)
    counts_instructions = all(row.unit == "instructions" for row in rows)
    titles = [
        _AS_INSTRUCTIONS.get(title, title) if counts_instructions else title for title in shown
    ]
    lines = [[*_MODULE, "function", *titles, *(f"{core} c/B" for core in cores)]]
    for row in rows:
        figures = {name: _figure(getattr(row, name)) for name in shown.values()}
        if row.published_source:
            mark = sources.index(row.published_source) + 1
            figures["published_cycles_per_byte"] = f"{row.published_cycles_per_byte:g} [{mark}]"
        estimates = [_figure(row.estimated_cycles_per_byte.get(core)) for core in cores]
        cipher = with_mode(row.cipher, row.mode)
        lines.append([cipher, row.target, row.variant, row.function, *figures.values(), *estimates])
    return lines


def _cores(rows: Sequence[Measurement]) -> list[str]:
    return list(dict.fromkeys(core for row in rows for core in row.estimated_cycles_per_byte))


def _figure(value: float | None) -> str:
    if value is None:
        return _NO_FIGURE
    return f"{value:.1f}" if isinstance(value, float) else str(value)


def _notes(rows: Sequence[Measurement], options: Options, sources: list[str]) -> list[str]:
    kinds: dict[str, dict[str, None]] = {}
    for row in rows:
        kinds.setdefault(f"{row.basis} {row.unit}", {})[row.target] = None
    counted = "; ".join(f"{kind} on {', '.join(targets)}" for kind, targets in kinds.items())
    notes = [f"Costs are for one call, and for a byte: {counted}. Sizes are in bytes."]
    if any(row.with_key_setup for row in rows):
        notes.append(_WITH_KEY_SETUP)
    if _cores(rows):
        notes.append(f"Cycles of {', '.join(_cores(rows))} are modelled by llvm-mca.")
    if any(row.c_cycles is not None for row in rows):
        notes.append("The C columns are the c target on the same core.")
    for flag in dict.fromkeys(row.c_optimization for row in rows):
        variants = dict.fromkeys(row.variant for row in rows if row.c_optimization == flag)
        notes.append(f"Clang compiled C with {flag} for {', '.join(variants)}.")
    if cores := dict.fromkeys(row.core for row in rows if row.core != row.target):
        notes.append(f"Rows of the c target ran on {', '.join(cores)}.")
    notes += dict.fromkeys(_whole_file(row) for row in rows if row.file_flash_bytes)
    notes += _option_notes(options)
    return notes + [f"[{at}] Published in: {title}" for at, title in enumerate(sources, 1)]


def _option_notes(options: Options) -> list[str]:
    values = _shown(options) | {"only": options.only and ",".join(options.only)}
    given = [f"{name}={value}" for name, value in values.items() if value is not None]
    return [f"Options: {', '.join(given)}."] if given else []


def _module_name(record: Measurement | FlashPoint) -> str:
    return f"{with_mode(record.cipher, record.mode)} {record.target} {record.variant}"


def _shown(options: Options) -> dict[str, object]:
    return asdict(options) | {"key": options.key and "built in"}


def _whole_file(row: Measurement) -> str:
    module = _module_name(row)
    sizes = f"{row.file_flash_bytes} of flash, {row.file_ram_bytes} of RAM"
    return f"Whole file of {module}: {sizes}{f', with {row.chosen}' if row.chosen else ''}."


def _table(cells: list[list[str]], notes: list[str]) -> list[str]:
    """Lay out a table for each module. Comparisons go below its figures, if not beside them."""
    heading, *body = cells
    start, width = len(_MODULE), WIDTH - len(_INDENT)
    own = next((at for at, title in enumerate(heading) if _is_comparison(title)), len(heading))
    lines = []
    for module, group in itertools.groupby(body, lambda line: line[:start]):
        rows = [heading, *group]
        parts = panels(_filled([row[start:] for row in rows]), width)
        if len(parts) > 1:
            parts = panels(_filled([row[start:own] for row in rows]), width)
            if len(compared := _filled([[row[start], *row[own:]] for row in rows])) > 1:
                parts += panels(compared, width)
        lines += wrap(" ".join(module))
        for part in parts:
            lines += [*(_INDENT + line for line in part), ""]
    return lines + [line for note in notes for line in wrap(note)]


def _is_comparison(title: str) -> bool:
    return title.startswith(("precomputed", "C ", "published")) or title.endswith(" c/B")


def _filled(rows: list[list[str]]) -> list[list[str]]:
    """Drop the columns and rows that hold no figure."""
    columns = [column for column in zip(*rows, strict=True) if set(column[1:]) != {_NO_FIGURE}]
    return [list(row) for row in zip(*columns, strict=True) if set(row[1:]) - {_NO_FIGURE}]


def _for_a_document(
    form: Format, cells: list[list[str]], notes: list[str], text_columns: int
) -> str:
    layout = _markdown if form is Format.MARKDOWN else _latex
    return "\n".join(layout(cells, notes, text_columns))


def _markdown(cells: list[list[str]], notes: list[str], text_columns: int) -> list[str]:
    escaped = [[cell.replace("|", r"\|") for cell in line] for line in cells]
    heading, *body = pad(escaped, text_columns)
    rule = [
        "-" * (len(title) - 1) + ("-" if at < text_columns else ":")
        for at, title in enumerate(heading)
    ]
    lines = [f"| {' | '.join(line)} |" for line in (heading, rule, *body)]
    return [*lines, "", *(f"- {note}" for note in notes)]


def _latex(cells: list[list[str]], notes: list[str], text_columns: int) -> list[str]:
    escaped = [[cell.translate(_LATEX) for cell in line] for line in cells]
    heading, *body = (" & ".join(line) + r" \\" for line in pad(escaped, text_columns))
    columns = "l" * text_columns + "r" * (len(cells[0]) - text_columns)
    table = [rf"\begin{{tabular}}{{{columns}}}", r"\hline", heading, r"\hline", *body, r"\hline"]
    return [*table, r"\end{tabular}", *(rf"\par {note.translate(_LATEX)}" for note in notes)]
