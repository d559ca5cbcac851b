"""Lays out a key's words, a few of them twice, so that each trip finds its own in a row."""

import itertools
from collections.abc import Sequence

WordNumbers = tuple[int, ...]
"""For each trip, the number of a word in the key."""

_MOST_GROWTH = 1.5  # of the words, by those that are repeated
_MOST_ROWS = 64  # that differ; more would not overlap enough, and joining them takes cubic time


def in_rows(
    columns: Sequence[WordNumbers],
) -> tuple[WordNumbers, dict[WordNumbers, WordNumbers]] | None:
    """A sequence of words, and each column's positions in it. None if it would be too long.

    It depends on the order of neither the columns nor the trips, so both directions get the same.
    """
    order = _in_key_order(sorted(set(columns), key=lambda column: min(column, column[::-1])))
    rows = list(zip(*order, strict=True))
    if len(set(rows)) > _MOST_ROWS:
        return None
    sequence = _joined(sorted(set(rows)))
    if len(sequence) > _MOST_GROWTH * len(set(sequence)):
        return None
    starts = {sequence[at : at + len(order)]: at for at in range(len(sequence))}
    return sequence, {
        column: tuple(starts[row] + at for row in rows) for at, column in enumerate(order)
    }


def _in_key_order(columns: Sequence[WordNumbers]) -> list[WordNumbers]:
    """Order the columns so that a word is most often followed by the next in the key."""
    follows = {
        (a, b): sum(x + 1 == y for x, y in zip(a, b, strict=True))
        for a, b in itertools.permutations(columns, 2)
    }

    def chain(first: WordNumbers) -> list[WordNumbers]:
        order = [first]
        while rest := [column for column in columns if column not in order]:
            order.append(max(rest, key=lambda column: follows[order[-1], column]))
        return order

    chains = map(chain, columns)
    return max(chains, key=lambda order: sum(follows[pair] for pair in itertools.pairwise(order)))


def _joined(rows: list[WordNumbers]) -> WordNumbers:
    """A short sequence that holds every row. The two that overlap most are joined first."""
    for overlap in reversed(range(len(rows[0]))):
        while pair := next(
            (p for p in itertools.permutations(rows, 2) if _meet(*p, overlap)), None
        ):
            first, second = pair
            rows = [
                first + second[overlap:] if row == first else row for row in rows if row != second
            ]
    return rows[0]


def _meet(first: WordNumbers, second: WordNumbers, overlap: int) -> bool:
    return first[len(first) - overlap :] == second[:overlap]
