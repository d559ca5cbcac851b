"""Turns comparisons of samples into results that name lines of assembly."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from .compare import Comparison
from .recorder import Recorder, Samples
from .results import BIT, MODELS, STATISTICS, Exclusion, Leak, Score, TTest
from .statistics import Floats


def summary(
    recorder: Recorder,
    samples: Samples,
    limits: Floats,
    comparisons: Sequence[Comparison],
    model: int,
) -> TTest:
    """Sum up one model's test, from one secret's comparison for each fixed value."""
    own = samples["model"] == model
    scores = tuple(
        Score(
            statistic=statistic,
            fixed=each.population.fixed,
            threshold=round(float(limits[row, model]), 2),
            peak=round(float(np.abs(each.t[row, own]).max(initial=0)), 2),
            confirmed=int(np.count_nonzero(own & each.confirmed[row])),
            unconfirmed=int(np.count_nonzero(own & each.hits[row] & ~each.confirmed[row])),
        )
        for row, statistic in enumerate(STATISTICS)
        for each in comparisons
    )
    return TTest(
        secret=comparisons[0].population.secret,
        model=MODELS[model],
        samples=int(np.count_nonzero(own)),
        threshold=scores[0].threshold,
        peak=scores[0].peak,
        unconfirmed=scores[0].unconfirmed,
        leaks=_leaks(recorder, samples, own, comparisons),
        scores=scores,
    )


def _leaks(
    recorder: Recorder, samples: Samples, own: NDArray[np.bool_], comparisons: Sequence[Comparison]
) -> tuple[Leak, ...]:
    """List a leak for each line and place, from the first score that shows it."""
    places = list(recorder.places)
    sites = samples["line"].astype(np.int64) * len(places) + samples["place"]
    leaks: dict[int, Leak] = {}
    for row, statistic in enumerate(STATISTICS):
        for each in comparisons:
            found = np.flatnonzero(own & each.confirmed[row])
            found = found[np.argsort(-np.abs(each.t[row, found]), kind="stable")]
            _, firsts, counts = np.unique(sites[found], return_index=True, return_counts=True)
            for first, count in sorted(zip(firsts.tolist(), counts.tolist(), strict=True)):
                if (site := int(sites[worst := found[first]])) in leaks:
                    continue
                sample = samples[worst]
                leaks[site] = Leak(
                    line=int(sample["line"]),
                    text=recorder.lines[sample["line"] - 1].strip(),
                    place=places[sample["place"]],
                    t=round(float(each.t[row, worst]), 2),
                    previous_line=int(sample["since"]) or None,
                    samples=count,
                    statistic=statistic,
                    bit=int(each.bit[worst]) if statistic == BIT else None,
                    fixed=each.population.fixed,
                )
    return tuple(sorted(leaks.values(), key=lambda leak: -abs(leak.t)))


def exclusions(recorder: Recorder) -> tuple[Exclusion, ...]:
    """List the marked lines that ran. A range spans labels and comments, but no other code."""
    ranges: dict[str, list[tuple[int, int]]] = {}
    counts: dict[str, int] = {}
    previous = None
    for line in sorted(set(recorder.image.lines.values())):
        mark = recorder.mark(line) if line in recorder.excluded else None
        if mark:
            first = ranges[mark].pop()[0] if mark == previous else line
            ranges.setdefault(mark, []).append((first, line))
            counts[mark] = counts.get(mark, 0) + recorder.excluded[line]
        previous = mark
    return tuple(
        Exclusion(mark=mark, instructions=counts[mark], lines=tuple(ranges[mark]))
        for mark in sorted(ranges)
    )
