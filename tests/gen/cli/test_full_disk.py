"""A write that fails gives one line and exit status 2, and leaves nothing half written."""

import os
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest

from roundsmith import LengthCurve, plot_lengths
from roundsmith.gen.check.toolchain import workshop
from roundsmith.gen.cli.main import main
from roundsmith.gen.errors import InputError
from support.platforms import PLATFORMS

resource = pytest.importorskip("resource")
SPECK = "speck-64-128 --target cortex-m4 --variant small --only encrypt"
COMMAND = [sys.executable, "-m", "roundsmith.gen.cli.main"]


@contextmanager
def room_for(size):
    """No file may grow past `size`, in this process or in the tools that it starts."""
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


@pytest.mark.parametrize(
    ("line", "mend"),
    [
        (f"emit {SPECK} --no-verify -o new/folder", "on another disk with -o"),
        (f"emit {SPECK}", "set TMPDIR"),
        (f"verify {SPECK}", "set TMPDIR"),
        (f"bench {SPECK}", "set TMPDIR"),
        (f"faults {SPECK}", "set TMPDIR"),
        (f"leakage {SPECK} --export traces", "set TMPDIR"),
    ],
)
def test_a_command_names_the_full_place(tmp_path, monkeypatch, capsys, line, mend):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    with room_for(1000):
        status = main(line.split())
    out, err = capsys.readouterr()
    assert (status, out, len(err.splitlines()), list(tmp_path.iterdir())) == (2, "", 1, [])
    assert "File too large" in err
    assert mend in err


def test_unchecked_files_need_no_temporary_folder(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "missing"))
    assert main(f"emit {SPECK} --no-verify -o {tmp_path}".split()) == 0
    assert {path.suffix for path in tmp_path.iterdir()} == {".S", ".h"}
    assert "size is not known" in capsys.readouterr().err


def test_the_code_is_not_blamed_when_the_assembler_runs_out_of_room():
    with workshop(PLATFORMS["cortex-m4"], {"big.S": ".space 50000, 1\n"}) as shop:
        with room_for(10000), pytest.raises(InputError, match="set TMPDIR"):
            shop.build("big.S")
        assert shop.build("big.S")


def test_the_tools_write_only_where_python_found_room(tmp_path, monkeypatch):
    """Python passes over a TMPDIR that takes no file, and Clang would not."""
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    monkeypatch.setenv("TMPDIR", str(tmp_path / "missing"))
    with workshop(PLATFORMS["cortex-m4"], {"small.S": "nop\n"}) as shop:
        assert shop.build("small.S")


def test_no_temporary_folder_takes_a_file(monkeypatch, capsys):
    monkeypatch.setattr(tempfile, "tempdir", None)
    with room_for(0):
        status = main(f"verify {SPECK}".split())
    assert (status, "each is full" in capsys.readouterr().err) == (2, True)


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_full_standard_streams():
    with open("/dev/full", "w") as full:
        done = subprocess.run([*COMMAND, "list"], stdout=full, stderr=subprocess.PIPE, text=True)
        assert (done.returncode, len(done.stderr.splitlines())) == (2, 1)
        assert "standard output: No space left" in done.stderr
        assert subprocess.run([*COMMAND, "--help"], stdout=full, stderr=full).returncode == 2


def test_a_closed_pipe_is_no_error():
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([*COMMAND, "list"], stdout=writer, stderr=subprocess.PIPE, text=True)
    os.close(writer)
    assert (done.returncode, done.stderr) == (0, "")


def test_a_plot_that_does_not_fit_leaves_the_old_one(tmp_path):
    pytest.importorskip("matplotlib.figure")
    curve = LengthCurve(label="a", function="ctr", unit="", basis="", lengths=(8,), cycles=(80,))
    path = tmp_path / "cost.svg"
    plot_lengths([curve], path)
    before = path.read_bytes()
    with room_for(1000), pytest.raises(InputError, match="free some space"):
        plot_lengths([curve], path)
    assert (list(tmp_path.iterdir()), path.read_bytes()) == ([path], before)


def test_traces_that_do_not_fit_leave_no_folder(tmp_path, capsys):
    with room_for(300_000):
        status = main(f"leakage {SPECK} --traces 1024 --export {tmp_path}/t".split())
    assert (status, list(tmp_path.iterdir())) == (2, [])
    assert "cannot export" in (err := capsys.readouterr().err)
    assert "free some space" in err
