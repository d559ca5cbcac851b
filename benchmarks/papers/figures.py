"""Measures each build once, and reads a column's figure from the results."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

import roundsmith
from benchmarks.openmp import speed_ups
from benchmarks.papers.tables import Build, Column
from roundsmith import FaultCounts, InputError, Measurement
from roundsmith.gen.cli.flags import cores
from roundsmith.gen.cli.progress import progress_bar
from roundsmith.gen.parallel import spread

Functions = Mapping[str, Measurement]


class Figure(NamedTuple):
    value: float | str
    basis: str = ""  # for anything but a size or a count of lanes


def _module(build: Build) -> Build:
    return build._replace(function="")


def _bench(build: Build) -> Functions | str:
    """By function; or why the module cannot be made."""
    try:
        rows = roundsmith.bench(
            build.cipher,
            target=build.target,
            variant=build.variant,
            options=build.options,
            length=build.length,
        )
    except InputError as refusal:
        return str(refusal)
    return {row.function: row for row in rows}


class Figures:
    def __init__(self, builds: Iterable[Build]) -> None:
        modules = list(dict.fromkeys(map(_module, builds)))
        self._measured: dict[Build, Functions | str] = {}
        with progress_bar("measuring") as progress:
            for module, result in zip(modules, spread(_bench, modules, cores()), strict=True):
                self._measured[module] = result
                if progress:
                    progress(len(self._measured), len(modules))
        self._faults: dict[Build, Mapping[str, FaultCounts]] = {}
        self._speed_ups: dict[Build, dict[int, float]] = {}

    @property
    def refusals(self) -> list[str]:
        return [result for result in self._measured.values() if isinstance(result, str)]

    def functions(self, build: Build) -> Functions:
        result = self._measured[_module(build)]
        return {} if isinstance(result, str) else result

    def figure(self, build: Build, column: Column) -> Figure | None:
        measured = self.functions(build)
        if not measured or column.quantity is None:
            return None
        if column.quantity == "escapes":
            return self._escapes(build, column)
        if column.quantity == "speed-up":
            return self._speed_up(build, int(column.detail))
        names = dict.fromkeys(
            build.function.format(name) if build.function and "key" not in name else name
            for name in column.functions.split()
        )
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
