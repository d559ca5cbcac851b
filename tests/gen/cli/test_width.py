"""Whatever a command prints for a reader fits a terminal of 80 columns."""

import shutil
from pathlib import Path

import pytest

from roundsmith.gen.cli.columns import align_prose
from roundsmith.gen.cli.main import _COMMANDS, main
from support.building import DESCRIPTIONS

TOY = "a_cipher_with_a_long_name.py"
LINES = [
    "--help",
    *(f"{command} --help" for command in _COMMANDS),
    "list",
    f"emit {TOY} --target cortex-m3 --variant small --prefix toy --no-verify",
    f"verify {TOY} --target cortex-m3 --variant small --vectors answers.json",
    "prove crax-s-10 --target rv32i --variant small --only encrypt",
    f"bench {TOY} --target aarch64 --variant small --length 64",
    f"faults {TOY} --target cortex-m3 --variant small --only encrypt --model skip",
    f"leakage {TOY} --target cortex-m3 --variant small --only encrypt --traces 256",
    "gadget a^b a&b",
]
ANSWER = '"key": "1918111009080100", "input": "6574694c", "output": "a86842f2"'


def test_every_command_is_tried_here():
    assert {line.split()[0] for line in LINES if "--help" not in line} == set(_COMMANDS)


@pytest.mark.parametrize("line", LINES)
def test_a_command_fits_80_columns(line, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COLUMNS", "80")
    shutil.copy(DESCRIPTIONS / "speck_32_64.py", TOY)
    vectors = ", ".join(f'{{"mode": "{mode}", {ANSWER}}}' for mode in ("ecb", "xts"))
    Path("answers.json").write_text(f'{{"vectors": [{vectors}]}}')
    assert main(line.split()) in (0, 1)  # unprotected code leaks, and lets faults through
    printed = capsys.readouterr().out.splitlines()
    assert printed
    assert [each for each in printed if len(each) > 80] == []


def test_the_help_cuts_no_summary_short(monkeypatch, capsys):
    monkeypatch.setenv("COLUMNS", "80")
    assert main(["--help"]) == 0
    printed = capsys.readouterr().out
    assert [name for name, command in _COMMANDS.items() if command.__doc__ not in printed] == []


def test_prose_that_runs_on_keeps_every_word():
    words = [f"word-{number}" for number in range(60)]
    lines = align_prose([("ok", "first", "short"), ("ok", "second", " ".join(words))])
    assert lines[0] == "ok  first   short"
    assert " ".join(lines[1:]).split() == ["ok", "second", *words]
    assert all(line.startswith(" " * 12) and len(line) <= 80 for line in lines[2:])
