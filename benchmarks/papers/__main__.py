"""Remakes docs/benchmarks.md and its plots.

Run: python -m benchmarks.papers [-o FOLDER] [--only WORD ...]
"""

import argparse
import sys
from dataclasses import replace
from pathlib import Path

import roundsmith
from benchmarks.papers import overview, page, peers, same_size
from benchmarks.papers.figures import Figures
from benchmarks.papers.published import PAPERS
from benchmarks.papers.tables import Build, Paper
from roundsmith.gen.emit.output import write_files
from roundsmith.gen.emit.plots import check_plot

_SPEED_AND_SIZE, _LENGTHS = "benchmarks-size.svg", "benchmarks-length.svg"
_BY_LENGTH = Build("hight", "aarch64", "tables")


def _chosen(build: Build, words: list[str]) -> bool:
    return set(words) <= {build.cipher, build.target, build.variant}


def _narrowed(paper: Paper, words: list[str]) -> Paper:
    tables = []
    for table in paper.tables:
        rows = [
            row._replace(
                ours=tuple(build for build in row.ours if _chosen(build, words)),
                rival=row.rival if row.rival and _chosen(row.rival.build, words) else None,
            )
            for row in table.rows
        ]
        tables.append(replace(table, rows=tuple(rows)))
    return replace(paper, tables=tuple(tables))


def remake(folder: Path, words: list[str]) -> list[str]:
    """Returns the reason for each row that could not be measured."""
    folder.mkdir(parents=True, exist_ok=True)
    check_plot(folder / _SPEED_AND_SIZE)
    papers = [_narrowed(paper, words) for paper in PAPERS]
    builds = [build for build in overview.BUILDS if _chosen(build, words)]
    tables = [table for paper in papers for table in paper.tables]
    ours = [build for table in tables for row in table.rows for build in row.ours]
    races = [race for race in peers.RACES if _chosen(race.build, words)]
    figures = Figures(
        [*ours, *builds, *(race.build for race in races)],
        searched=[match.build for table in tables for match in same_size.matches(table)],
    )
    parts = [page.OPENING.rstrip()]
    if fast := [build for build in builds if build.variant == "fast"]:
        overview.draw(figures, builds, folder / _SPEED_AND_SIZE)
        parts += [
            "## Every target",
            page.paragraph(
                "The cost a byte of `fast`: counter mode or ChaCha20 on 1024 bytes, or one "
                "permutation. In brackets is our `c` target on the same core, by Clang at `-O2`."
            ),
            page.markdown(overview.cells(figures, fast), 1),
            f"![Cost a byte against size, for fast and small]({_SPEED_AND_SIZE})",
        ]
    if races:
        parts += [
            "## Beside hand-written code",
            page.paragraph(peers.OPENING),
            page.markdown(peers.cells(figures, races), 4),
            page.paragraph(peers.CLOSING),
        ]
    if _chosen(_BY_LENGTH, words):
        cipher, target, variant = _BY_LENGTH[:3]
        curves = roundsmith.bench_lengths(cipher, target=target, variant=variant)
        roundsmith.plot_lengths(curves, folder / _LENGTHS)
        parts += ["## Short messages", f"![Cost a byte against length]({_LENGTHS})"]
    parts += same_size.parts(tables, figures)
    parts += [part for paper in papers for part in page.paper_parts(paper, figures)]
    parts += ["## Tools", page.tools()]
    write_files(folder, {"benchmarks.md": "\n\n".join(filter(None, parts)) + "\n"}, force=False)
    return figures.refusals


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.papers", description=__doc__)
    parser.add_argument("-o", "--output", type=Path, default=Path(__file__).parents[2] / "docs")
    parser.add_argument(
        "--only", nargs="+", default=[], metavar="WORD", help="a cipher, a target or a variant"
    )
    arguments = parser.parse_args()
    try:
        failures = remake(arguments.output, arguments.only)
    except roundsmith.RoundsmithError as error:
        failures = [str(error)]
    for failure in failures:
        print(f"not measured: {failure}", file=sys.stderr)
    return int(bool(failures))


if __name__ == "__main__":
    sys.exit(main())
