"""Measures each build once, and reads a column's figure from the results."""

from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import Any, NamedTuple

import roundsmith
from benchmarks.openmp import speed_ups
from benchmarks.papers.tables import Build, Column
from roundsmith import FaultCounts, FlashPoint, InputError, Measurement
from roundsmith.gen.cli.flags import cores
from roundsmith.gen.cli.progress import progress_bar
from roundsmith.gen.driver.jobs import plan
from roundsmith.gen.driver.tasks import BenchComparison, bench_job
from roundsmith.gen.parallel import spread

Functions = Mapping[str, Measurement]


class Figure(NamedTuple):
    value: float | str
    basis: str = ""  # for anything but a size or a count of lanes


def _module(build: Build) -> Build:
    """What to measure for a build. One with a length of its own needs just its function."""
    return build._replace(function=build.function if build.length else "", comparisons=())


def _bench(build: Build, comparisons: set[BenchComparison]) -> list[Measurement]:
    job = plan(build.cipher, build.target, build.variant, build.options)[0]
    return bench_job(job, build.length, comparisons=comparisons, just=build.function)


def _search(build: Build) -> list[FlashPoint]:
    return roundsmith.bench_flash(
        build.cipher,
        target=build.target,
        variant=build.variant,
        options=build.options,
        length=build.length,
    )


def _attempt(work: Callable[[], list[Any]]) -> list[Any] | InputError:
    try:
        return work()
    except InputError as refusal:
        return refusal


class Figures:
    def __init__(self, builds: Iterable[Build], searched: Iterable[Build]) -> None:
        """Measure `builds` as they are, and the `searched` ones under every budget of flash."""
        modules: dict[Build, set[BenchComparison]] = {}
        for build in builds:
            modules.setdefault(_module(build), set()).update(build.comparisons)
        # The searches take longest, so they go first, and no core idles at the end.
        work: dict[tuple[str, Build], Callable[[], list[Any]]] = {
            **{("search", build): partial(_search, build) for build in searched},
            **{("bench", build): partial(_bench, build, each) for build, each in modules.items()},
        }
        self.refusals: list[str] = []
        self._results: dict[tuple[str, Build], list[Any]] = {}
        with progress_bar("measuring") as progress:
            for key, result in zip(work, spread(_attempt, [*work.values()], cores()), strict=True):
                if isinstance(result, InputError):
                    self.refusals.append(str(result))
                self._results[key] = [] if isinstance(result, InputError) else result
                if progress:
                    progress(len(self._results), len(work))
        self._faults: dict[Build, Mapping[str, FaultCounts]] = {}
        self._speed_ups: dict[Build, dict[int, float]] = {}

    def functions(self, build: Build) -> Functions:
        return {row.function: row for row in self._results["bench", _module(build)]}

    def points(self, build: Build) -> list[FlashPoint]:
        return self._results["search", build]

    def figure(self, build: Build, column: Column) -> Figure | None:
        measured = self.functions(build)
        if not measured or column.quantity is None:
            return None
        if column.quantity == "escapes":
            return self._escapes(build, column)
        if column.quantity == "speed-up":
            return self._speed_up(build, int(column.detail))
        names = dict.fromkeys(map(build.function_for, column.functions.split()))
        figures = [_read(measured[name], column) for name in names]
        if len(figures) == 1:
            return figures[0]
        return Figure(sum(int(figure.value) for figure in figures if figure))

    def _escapes(self, build: Build, column: Column) -> Figure:
        if build not in self._faults:
            report = roundsmith.faults(
                build.cipher,
                target=build.target,
                variant=build.variant,
                functions=[column.functions],
                workers=cores(),
            )
            self._faults[build] = report.counts[column.functions]
        counts = self._faults[build][column.detail]
        return Figure(f"{counts.escaped:,} of {counts.faults:,}", "simulated")

    def _speed_up(self, build: Build, threads: int) -> Figure | None:
        if build not in self._speed_ups:
            self._speed_ups[build] = speed_ups(build.cipher, build.target, build.variant)
        found = self._speed_ups[build].get(threads)
        return None if found is None else Figure(f"{found:.2f}", "emulated")


def _read(row: Measurement, column: Column) -> Figure | None:
    basis = f"{row.basis} {row.unit}"
    estimate = row.estimated_cycles_per_byte.get(column.detail)
    figures = {
        "per byte": Figure(row.cycles_per_byte, basis),
        "per call": Figure(row.cycles, basis),
        "code": Figure(row.code_bytes),
        "flash": Figure(row.code_bytes + row.table_bytes),
        "ram": Figure(row.key_bytes + row.stack_bytes + row.ram_table_bytes),
        "lanes": Figure(str(row.lanes)),
        "estimate": None if estimate is None else Figure(estimate, "modelled cycles"),
        "gain": None if row.precompute_gain is None else Figure(row.precompute_gain, basis),
    }
    return figures[str(column.quantity)]
