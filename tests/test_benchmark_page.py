"""The benchmark page claims a win only where ours is both no larger and no slower."""

from importlib import import_module
from pathlib import Path
from types import SimpleNamespace

import pytest

from roundsmith.gen.driver.jobs import plan


@pytest.fixture
def same_size(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[1])
    return import_module("benchmarks.papers.same_size")


@pytest.fixture
def tables(same_size):
    papers = import_module("benchmarks.papers.published").PAPERS
    return [table for paper in papers for table in paper.tables if table.same_size]


def test_each_row_with_speed_and_size_has_a_build_that_exists(same_size, tables):
    for table in tables:
        titles = {*table.same_size.sizes, *table.same_size.costs}
        at = [at for at, column in enumerate(table.columns) if column.title in titles]
        assert len(at) == len(titles)
        matches = same_size.matches(table)
        assert [match.label for match in matches] == [
            row.label for row in table.rows if all(row.published[each] for each in at)
        ]
        for build in (match.build for match in matches):
            assert plan(build.cipher, build.target, build.variant, build.options)


@pytest.mark.parametrize(
    ("files", "shown"),
    [
        ([(500, 90), (592, 76), (593, 60)], "win both | 116 + 348 + 128 = 592 | 592 | 76 | 76.0"),
        ([(500, 76.1), (593, 60)], "slower** | 116 + 348 + 128 = 592 | 500 | 76 | **76.1**"),
        ([(593, 70), (900, 60)], "**nothing fits** | 116 + 348 + 128 = 592 | **593** | 76 | 70.0"),
    ],
)
def test_the_outcome_follows_from_the_quickest_file_that_fits(files, shown, same_size, tables):
    points = [
        SimpleNamespace(flash_bytes=size, cycles_per_byte={"encrypt": cost}, basis="", unit="")
        for size, cost in files
    ]
    task_parallel = same_size.matches(tables[0])[2].build
    figures = SimpleNamespace(points=lambda build: points if build == task_parallel else [])
    assert f"{shown} |" in "\n".join(same_size.parts(tables, figures))
