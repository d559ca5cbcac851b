"""The package works outside the checkout."""

import os
import shutil
import subprocess
import sys
import sysconfig
import zipfile
from pathlib import Path

import pytest

from support.imports import PACKAGES
from support.matrix import Cell, compiled
from support.tools import require

ROOT = Path(__file__).parents[1]


def run(*command, **keywords):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, **keywords).stdout


def pip(command, *arguments):
    offline = ("--no-index", "--no-deps", "--no-build-isolation", "--disable-pip-version-check")
    run(sys.executable, "-m", "pip", command, *offline, *arguments)


@pytest.fixture
def source(tmp_path):
    """A copy, so that building leaves nothing in the checkout."""
    copy = tmp_path / "round-smith"
    for name in PACKAGES:
        shutil.copytree(ROOT / name, copy / name, True, shutil.ignore_patterns("__pycache__"))
    for name in ("__init__.py", "py.typed", "pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, copy)
    return copy


def assert_installs_and_works(requirement, source):
    site, work = source.with_name("site"), source.with_name("work")
    pip("install", "--no-compile", "--target", site, requirement)
    shutil.rmtree(source)
    work.mkdir()
    # Without `site`, Python finds the dependencies but not an editable install of the checkout.
    paths = [str(site), sysconfig.get_path("purelib"), sysconfig.get_path("platlib")]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(paths)}
    command = [sys.executable, "-S", site / "bin" / "roundsmith", "emit", "hight"]
    run(*command, "--target", "cortex-m4", "--variant", "small", cwd=work, env=environment)
    written = {path.name: path.read_text() for path in work.iterdir()}
    assert written == compiled(Cell("hight", "cortex-m4", "small")).files


def test_a_wheel_holds_every_file_in_one_namespace_and_works(source, tmp_path):
    pip("wheel", "--wheel-dir", tmp_path, source)
    (wheel,) = tmp_path.glob("*.whl")
    with zipfile.ZipFile(wheel) as archive:
        packed = {name for name in archive.namelist() if ".dist-info/" not in name}
    files = (path for name in PACKAGES for path in (source / name).rglob("*") if path.is_file())
    names = {"__init__.py", "py.typed", *(path.relative_to(source).as_posix() for path in files)}
    assert packed == {f"roundsmith/{name}" for name in names}
    assert_installs_and_works(wheel, source)


def test_pytest_runs_in_a_checkout_whose_name_is_no_identifier(source):
    (source / "tests").mkdir()
    shutil.copy(ROOT / "tests" / "conftest.py", source / "tests")
    (source / "tests" / "test_one.py").write_text("def test_one(): ...")
    assert "1 passed" in run(sys.executable, "-m", "pytest", cwd=source)


def test_an_install_from_a_git_url_works(source):
    require("git")
    git = ("git", "-C", source, "-c", "user.name=test", "-c", "user.email=test@example.invalid")
    for arguments in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "-m", "All"]):
        run(*git, *arguments)
    assert_installs_and_works(f"git+{source.as_uri()}", source)
