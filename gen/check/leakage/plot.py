"""Draws t along the trace: a row for each model, and a column for each secret."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...emit.plots import save_plot
from ...names import with_mode
from .results import STATISTICS, Leakage, TTest

_COLUMNS = 1500
_COLOURS = ("tab:blue", "tab:orange", "tab:green")  # of the statistics


class Curve(NamedTuple):
    test: TTest
    instructions: NDArray[np.uint32]  # of each sample, ascending
    t: NDArray[np.float32]  # by statistic, fixed value and sample


def draw(path: Path, result: Leakage, curves: Sequence[Curve]) -> None:
    from matplotlib.figure import Figure

    columns = len({curve.test.secret for curve in curves})
    rows = len(curves) // columns
    figure = Figure(figsize=(3 + 5 * columns, 1 + 1.7 * rows), layout="constrained")
    grid = figure.subplots(rows, columns, sharex=True, squeeze=False)
    for axes, curve in zip(grid.T.flat, curves, strict=True):
        _draw_curve(axes, curve, result.instructions)
    figure.legend(*grid[0, 0].get_legend_handles_labels(), loc="outside right center")
    figure.supxlabel("instructions run", fontsize="medium")
    control = f", control {result.control}" if result.control else ""
    figure.suptitle(
        f"{with_mode(result.cipher, result.mode)} {result.target} {result.variant}: "
        f"{result.function}, "
        f"{result.traces:,} simulated traces{control}",
        parse_math=False,
    )
    save_plot(figure, path)


def _draw_curve(axes: Any, curve: Curve, instructions: int) -> None:
    """Draw each narrow stretch's extremes, so that no peak is lost and the file stays small."""
    test = curve.test
    stretches = curve.instructions.astype(np.int64) * _COLUMNS // instructions
    starts = np.unique(stretches, return_index=True)[1]
    for statistic, colour, t in zip(STATISTICS, _COLOURS, curve.t, strict=True):
        low = np.minimum.reduceat(t.min(axis=0, initial=0), starts)
        high = np.maximum.reduceat(t.max(axis=0, initial=0), starts)
        # The mean goes on top: the peaks of 32 bits would cover it.
        style = {"color": colour, "linewidth": 0.8, "zorder": -STATISTICS.index(statistic)}
        axes.vlines(curve.instructions[starts], low, high, label=statistic, **style)
        limit = next(score.threshold for score in test.scores if score.statistic == statistic)
        for sign in (-1, 1):
            axes.axhline(sign * limit, linestyle="--", **style)
    reach = 1.15 * max(max(score.peak, score.threshold) for score in test.scores)
    axes.set(xlim=(0, instructions + 1), ylim=(-reach, reach), ylabel="t")
    verdict = "leaks" if test.leaks else "no leak found"
    axes.set_title(
        f"{test.secret}, {test.model}: {verdict}",
        loc="left",
        fontsize="medium",
        color="tab:red" if test.leaks else "black",
    )
