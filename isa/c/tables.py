"""Cuts a table of round keys into arrays of one type each, since C reads them as those types."""

import itertools

from ...gen.ir.nodes import Data, Node


def typed_runs(table: Data) -> list[Data]:
    """The table itself, unless it holds round keys of several sizes. Gaps count as bytes."""
    sizes = {offset: size for offset, size, source in table.keyed if isinstance(source, Node)}
    if len(set(sizes.values())) < 2:
        return [table]
    contents, entries, at = table.contents, [], 0
    while at < len(contents):
        size = sizes.get(at, 1)
        entries.append((size, int.from_bytes(contents[at : at + size], "little")))
        at += size
    runs = itertools.groupby(entries, lambda entry: entry[0])
    return [Data(8 * size, tuple(value for _, value in run)) for size, run in runs]
