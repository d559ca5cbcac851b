"""The repository's folders show its design, and any system can check it out."""

import re
import subprocess
from pathlib import Path, PurePosixPath

import pytest

from support.tools import require

ROOT = Path(__file__).parents[1]
MOST_LOOSE_FILES = 5
REFUSED_BY_WINDOWS = r'(?i)[<>:"\\|?*\x00-\x1f]|[. ]$|^(con|prn|aux|nul|com\d|lpt\d) *(\.|$)'


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    """All that git would keep. An empty repository asks, so an unpacked archive does too."""
    require("git")
    git = ("git", "-C", ROOT, "--git-dir", tmp_path_factory.mktemp("git"), "--work-tree", ROOT)
    subprocess.run([*git, "init", "--quiet"], check=True)
    listed = subprocess.check_output([*git, "ls-files", "-z", "--others", "--exclude-standard"])
    return [PurePosixPath(name.decode()) for name in listed.split(b"\0") if name]


def with_folders(files):
    return {path for file in files for path in (file, *file.parents)}


def too_many_loose_files(files):
    loose = [path for path in files if path.parts[:-1] == ("gen",) and path.suffix == ".py"]
    return loose if len(loose) > MOST_LOOSE_FILES else []


def names_that_windows_refuses(files):
    return [path for path in with_folders(files) if re.search(REFUSED_BY_WINDOWS, path.name)]


def names_that_differ_only_in_case(files):
    first = {}
    return [
        path for path in with_folders(files) if first.setdefault(str(path).lower(), path) != path
    ]


def folders_of_tests_with_no_source(files):
    sources = {path.parent for path in files if path.name == "__init__.py"}
    tests = [
        path.parent for path in files if path.parts[:2] in {("tests", "gen"), ("tests", "isa")}
    ]
    return [folder for folder in tests if folder.relative_to("tests") not in sources]


BREACHES = [
    (too_many_loose_files, "gen/a.py gen/b.py gen/c.py gen/d.py gen/e.py gen/f.py"),
    (names_that_windows_refuses, "gen/aux.py"),
    (names_that_windows_refuses, "out/a:b/c.S"),
    (names_that_windows_refuses, "docs./a.md"),
    (names_that_differ_only_in_case, "out/a.S out/a.s"),
    (names_that_differ_only_in_case, "Docs/a.md docs/b.md"),
    (folders_of_tests_with_no_source, "tests/gen/ir/old/test_a.py gen/ir/__init__.py"),
]


@pytest.mark.parametrize("breaches", dict.fromkeys(rule for rule, _ in BREACHES))
def test_the_repository_has_no_case_of(breaches, files):
    assert PurePosixPath("gen/__init__.py") in files
    assert breaches(files) == []


@pytest.mark.parametrize(("breaches", "names"), BREACHES)
def test_a_planted_case_is_noticed(breaches, names):
    paths = [PurePosixPath(name) for name in names.split()]
    assert breaches(paths)
    assert breaches(paths[1:]) == []


def links(root, files):
    return [path for path in files if (root / path).is_symlink()]


def test_the_repository_has_no_symbolic_link(files):
    assert links(ROOT, files) == []


def test_a_planted_link_is_noticed(tmp_path):
    (tmp_path / "gen").mkdir()
    (tmp_path / "link").symlink_to("gen")
    assert links(tmp_path, ["gen", "link"]) == ["link"]
