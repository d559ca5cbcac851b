"""Each published row that gives speed and size, beside our quickest code that is no larger."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from enum import StrEnum
from typing import NamedTuple

from benchmarks.papers.figures import Figures
from benchmarks.papers.page import bold_if, build_name, markdown, paragraph
from benchmarks.papers.tables import Build, Row, Table
from roundsmith import FlashPoint

_METHOD = (
    "A row's bytes are those that the paper prints for the functions, plus the tables and "
    "constants that it leaves out. Ours is what `--flash` gives for that many bytes: the whole "
    "file, with its key set-up, tables and padding. Where nothing fits, we show our smallest file. "
    "We win both if ours fits and is no slower. RAM is not held equal. On Cortex-M our cycles are "
    "modelled, with no wait states."
)


class Standing(StrEnum):
    BOTH = "we win both"
    UNLIKE = "ours fits, but the speeds do not compare"
    SLOWER = "ours fits, but is slower"
    TOO_BIG = "nothing fits"


class Pairing(NamedTuple):
    """A published row, and the search that answers it."""

    label: str
    build: Build
    sizes: tuple[int, ...]  # their sum is the budget
    costs: dict[str, float]  # the paper's, by our function
    per_cost: int  # the bytes that one of those costs covers
    speeds_compare: bool

    def our_point(self, points: Sequence[FlashPoint]) -> FlashPoint:
        fitting = [point for point in points if point.flash_bytes <= sum(self.sizes)]
        return fitting[-1] if fitting else points[0]

    def our_costs(self, point: FlashPoint) -> dict[str, float]:
        return {name: round(point.cycles_per_byte[name] * self.per_cost, 1) for name in self.costs}

    def outcome(self, point: FlashPoint) -> Standing:
        if point.flash_bytes > sum(self.sizes):
            return Standing.TOO_BIG
        if not self.speeds_compare:
            return Standing.UNLIKE
        is_slower = any(cost > self.costs[name] for name, cost in self.our_costs(point).items())
        return Standing.SLOWER if is_slower else Standing.BOTH


def matches(table: Table) -> list[Pairing]:
    return [_match(table, row) for row in table.rows if row.rival]


def _match(table: Table, row: Row) -> Pairing:
    assert row.rival
    assert table.same_size
    build, printed = row.rival.build, dict(zip(table.columns, row.published, strict=True))
    sizes = [int(printed[c] or 0) for c in table.columns if c.title in table.same_size.sizes]
    costs = {
        build.function_for(column.functions): float(printed[column] or 0)
        for column in table.columns
        if column.title in table.same_size.costs
    }
    return Pairing(
        row.label,
        build._replace(function="", options=replace(build.options, only=tuple(costs))),
        (*sizes, *row.rival.left_out),
        costs,
        table.same_size.per_cost,
        row.rival.speeds_compare,
    )


def parts(tables: Iterable[Table], figures: Figures) -> list[str]:
    """The page's section, or nothing if no row was measured."""
    tally, sections = Counter[Standing](), []
    for table in tables:
        measured = [
            (match, match.our_point(points))
            for match in matches(table)
            if (points := figures.points(match.build))
        ]
        tally.update(match.outcome(point) for match, point in measured)
        sections += _section(table, measured) if measured else []
    if not tally:
        return []
    counts = " ".join(f"In {tally[outcome]}, {outcome}." for outcome in Standing if tally[outcome])
    summary = f"In all, {tally.total()} published rows give both speed and size. {counts}"
    return ["## At the papers' own size", paragraph(summary), paragraph(_METHOD), *sections]


def _section(table: Table, measured: list[tuple[Pairing, FlashPoint]]) -> Iterator[str]:
    assert table.same_size
    cost = table.same_size.cost_title
    heading = ["Published row", "Our build", "Basis", "Outcome"]
    heading += ["Bytes: paper", "Bytes: ours", f"{cost}: paper", f"{cost}: ours"]
    yield f"### {table.same_size.caption}"
    yield markdown([heading, *(_line(match, point) for match, point in measured)], 4)
    yield paragraph(table.same_size.note)


def _line(match: Pairing, point: FlashPoint) -> list[str]:
    budget, outcome = sum(match.sizes), match.outcome(point)
    sizes = " + ".join(map(str, match.sizes)) + (f" = {budget}" if match.sizes[1:] else "")
    digits = 1 if match.per_cost == 1 else 0
    ours = [
        bold_if(f"{cost:.{digits}f}", cost > match.costs[name])
        for name, cost in match.our_costs(point).items()
    ]
    return [
        match.label,
        f"`{build_name(match.build)}`",
        f"{point.basis} {point.unit}",
        bold_if(outcome, outcome in (Standing.SLOWER, Standing.TOO_BIG)),
        sizes,
        bold_if(str(point.flash_bytes), point.flash_bytes > budget),
        ", ".join(f"{cost:g}" for cost in match.costs.values()),
        ", ".join(ours),
    ]
