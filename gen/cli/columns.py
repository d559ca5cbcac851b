"""Lines text up in columns, within a terminal's usual width. Nothing is ever cut."""

import textwrap
from collections.abc import Sequence

WIDTH = 80
_DEEPEST_INDENT, _SHALLOW_INDENT = 24, " " * 4


def pad(rows: Sequence[Sequence[str]], text_columns: int | None = None) -> list[list[str]]:
    """Pad each column to one width. Those after the first `text_columns` are set to the right."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    left = len(widths) if text_columns is None else text_columns
    return [
        [(cell.ljust if at < left else cell.rjust)(widths[at]) for at, cell in enumerate(row)]
        for row in rows
    ]


def align(rows: Sequence[Sequence[str]], text_columns: int | None = None) -> list[str]:
    return ["  ".join(row).rstrip() for row in pad(rows, text_columns)]


def wrap(text: str, indent: str = "  ", width: int = WIDTH) -> list[str]:
    """Break text into lines, but never within a name. Lines after the first are indented."""
    return textwrap.wrap(
        text, width, subsequent_indent=indent, break_on_hyphens=False, break_long_words=False
    )


def align_prose(rows: Sequence[Sequence[str]], width: int = WIDTH) -> list[str]:
    """Align rows whose last column runs on to indented lines. It breaks first at a tab."""
    lines = []
    for *cells, prose in pad(rows):
        start = "  ".join([*cells, ""])
        indent = " " * len(start) if len(start) <= _DEEPEST_INDENT else _SHALLOW_INDENT
        first, *others = prose.rstrip().split("\t")
        whole = " ".join([start + first, *others])
        parts = [start + first, *(indent + other for other in others)]
        for part in [whole] if len(whole) <= width else parts:
            lines += wrap(part, indent, width)
    return lines


def panels(rows: Sequence[Sequence[str]], width: int = WIDTH) -> list[list[str]]:
    """Split a table of numbers into several if it is too wide. Each has the first column."""
    count = len(rows[0])
    while count > 2 and max(map(len, align([row[:count] for row in rows], 1))) > width:
        count -= 1
    first = align([row[:count] for row in rows], 1)
    rest = [[row[0], *row[count:]] for row in rows]
    return [first, *(panels(rest, width) if count < len(rows[0]) else [])]
