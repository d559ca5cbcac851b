"""Draws the outcomes along each function, a bar for each line that runs."""

from itertools import accumulate
from pathlib import Path

from ...emit.plots import check_plot, save_plot
from ...names import with_mode
from .results import FaultCounts, FaultReport

_LAYERS = {  # from the bottom, in colours that colour-blind readers can tell apart
    "silently wrong": "#d55e00",
    "in the window": "#f0e442",
    "crashed": "#777777",
    "detected": "#0072b2",
    "correct": "#e8e8e8",
}
_TICKS = 8


def plot_faults(report: FaultReport, path: str | Path) -> None:
    """Write a PNG, SVG or PDF file of the outcomes at each line of assembly."""
    path = Path(path)
    check_plot(path)
    from matplotlib.figure import Figure

    figure = Figure(figsize=(10, 1.2 + 1.7 * len(report.lines)), layout="constrained")
    panels = figure.subplots(len(report.lines), squeeze=False)[:, 0]
    for axes, (function, by_line) in zip(panels, report.lines.items(), strict=True):
        lines, edges = list(by_line), [at - 0.5 for at in range(len(by_line) + 1)]
        tops = list(zip(*map(_tops, by_line.values()), strict=True))
        for (label, colour), top in reversed(list(zip(_LAYERS.items(), tops, strict=True))):
            axes.stairs(top, edges, fill=True, color=colour, label=label)
        # One escape among thousands of faults would be too thin a bar to see.
        escapes = [at for at, counts in enumerate(by_line.values()) if counts.escaped]
        axes.plot(escapes, [105] * len(escapes), "|", color=_LAYERS["silently wrong"], ms=5)
        ticks = range(0, len(lines), -(-len(lines) // _TICKS))
        axes.set_xticks(ticks, [str(lines[at]) for at in ticks])
        axes.set(xlim=(edges[0], edges[-1]), ylim=(0, 110), ylabel="% of faults")
        axes.set_title(function, loc="left", fontsize="medium")
    panels[-1].set_xlabel(f"line of {report.file}; a mark above a bar shows an escape")
    name = with_mode(report.cipher, report.mode)
    figure.suptitle(f"Simulated faults: {name}, {report.target}, {report.variant}")
    handles, labels = panels[0].get_legend_handles_labels()
    figure.legend(handles, labels, loc="outside lower center", ncols=len(labels), frameon=False)
    save_plot(figure, path)


def _tops(c: FaultCounts) -> list[float]:
    layers = (c.escaped, c.silent_in_window, c.crashed, c.detected, c.correct)
    return [100 * top / c.faults for top in accumulate(layers)]
