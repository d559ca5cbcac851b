"""Lines text up in columns. No line is ever wrapped or cut, so that grep and awk can read it."""

from collections.abc import Sequence


def pad(rows: Sequence[Sequence[str]], text_columns: int | None = None) -> list[list[str]]:
    """Cells of equal width. Those after the first `text_columns` are numbers, set to the right."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    left = len(widths) if text_columns is None else text_columns
    return [
        [(cell.ljust if at < left else cell.rjust)(widths[at]) for at, cell in enumerate(row)]
        for row in rows
    ]


def align(rows: Sequence[Sequence[str]], text_columns: int | None = None) -> list[str]:
    return ["  ".join(row).rstrip() for row in pad(rows, text_columns)]
