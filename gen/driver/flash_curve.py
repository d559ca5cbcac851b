"""Cost against flash: the code that each budget gives, and its plot."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from ..emit.plots import check_plot, save_plot
from ..errors import InputError
from ..names import with_mode
from ..options import Options
from .results import FlashPoint, Progress
from .subjects import CipherArgument

if TYPE_CHECKING:
    from .budget import Candidate
    from .jobs import Job

_MARKERS = "os^vDP"  # hollow, since functions often cost the same
_LAST_STEP = 1.25  # how far past the largest file its level is drawn


def bench_flash(
    cipher: CipherArgument,
    *,
    target: str,
    variant: str = "fast",
    options: Options | None = None,
    length: int | None = None,
    key_setup: bool = False,
    workers: int = 1,
    progress: Progress | None = None,
) -> list[FlashPoint]:
    """Measure each file that some budget of flash would give, the smallest first.

    Budgets in `options` leave out the files that exceed them. `length` and `key_setup` are as in
    `bench`: they change what is measured, and not what a budget chooses.
    """
    from ...isa import PORTABLE
    from .budget import search
    from .jobs import option_flags, plan
    from .tasks import check_briefly

    job = plan(cipher, target, variant, options)[0]
    if job.target == PORTABLE.name:
        raise InputError("the size of portable C is up to its compiler; choose another target")
    check_briefly(job)
    return [
        FlashPoint(
            cipher=job.subject.name,
            mode=job.options.mode_name,
            target=job.target,
            variant=job.variant.name,
            unit=job.platform.unit,
            basis=job.platform.cycle_basis,
            with_key_setup=key_setup,
            flash_bytes=step.flash,
            ram_bytes=step.ram,
            chosen=" ".join(option_flags(step.choices)),
            cycles_per_byte=_costs(job, step, length, key_setup),
        )
        for step in _steps(job, search(job, workers, progress))
    ]


def _steps(job: "Job", candidates: Sequence["Candidate"]) -> list["Candidate"]:
    """What each budget of flash up to the job's own would choose, the smallest first."""
    from .budget import quickest_within

    steps = [quickest_within(job, candidates)]
    for each in candidates:  # each is slower than the last, so it serves only a smaller budget
        if each.fits(None, job.options.ram) and each.flash < steps[-1].flash:
            steps.append(each)
    return steps[::-1]


def _costs(job: "Job", step: "Candidate", length: int | None, key_setup: bool) -> dict[str, float]:
    from ..check.measure import measure_module
    from .tasks import with_key_setup

    if length is None and not key_setup:  # as the search measured it
        return dict(step.costs)
    module = replace(job, chosen=step.choices).compile()
    costs = measure_module(module, length=length)
    if key_setup:
        costs = with_key_setup(module, costs)
    return {function: costs[function].cycles_per_byte for function in step.costs}


def plot_flash(points: Sequence[FlashPoint], path: str | os.PathLike[str]) -> None:
    """Draw the points of one `bench_flash`, with a staircase for each function: PNG, SVG or PDF."""
    check_plot(Path(path))
    if not points:
        raise InputError("there is nothing to draw; pass the points from bench_flash")
    from matplotlib.figure import Figure
    from matplotlib.ticker import LogLocator, NullFormatter, StrMethodFormatter

    figure = Figure(figsize=(8, 4.5), layout="constrained")
    axes, first = figure.subplots(), points[0]
    sizes = [point.flash_bytes for point in points]
    for at, function in enumerate(first.cycles_per_byte):
        costs = [point.cycles_per_byte[function] for point in points]
        axes.step(
            [*sizes, sizes[-1] * _LAST_STEP],
            [*costs, costs[-1]],
            where="post",
            label=function,
            marker=_MARKERS[at % len(_MARKERS)],
            markevery=list(range(len(points))),
            fillstyle="none",
            lw=1,
        )
    setup = ", with key set-up" if first.with_key_setup else ""
    axes.set(
        title=f"{with_mode(first.cipher, first.mode)} {first.target} {first.variant}",
        xlabel="flash of the whole file, bytes",
        ylabel=f"{first.unit} a byte ({first.basis}){setup}",
        xscale="log",
    )
    axes.set_ylim(0, 1.1 * max(max(point.cycles_per_byte.values()) for point in points))
    axes.xaxis.set_major_locator(LogLocator(subs=(1, 1.5, 2, 3, 5, 7)))
    axes.xaxis.set_major_formatter(StrMethodFormatter("{x:g}"))
    axes.xaxis.set_minor_formatter(NullFormatter())
    axes.grid(alpha=0.3)
    axes.legend(frameon=False)
    save_plot(figure, Path(path))
