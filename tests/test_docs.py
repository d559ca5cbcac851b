"""The dumps in the documentation are what the compiler prints."""

import re
from pathlib import Path

import pytest

import roundsmith

ROOT = Path(__file__).parents[1]
PAGE = (ROOT / "docs" / "architecture.md").read_text()
DUMPS = re.findall(r"```text\n(# [^\n]*, after ([\w-]+)\n.*?)\n```", PAGE, re.DOTALL)


def is_printed(shown, name, directory):
    """A line of three dots stands for any lines."""
    options = roundsmith.Options(unroll=2, only=("encrypt",))
    settings = {"target": "cortex-m3", "options": options, "dump_after": name, "verify": False}
    printed = roundsmith.emit(ROOT / "examples" / "tiny.py", **settings, directory=directory).dump
    return bool(re.search(".*".join(map(re.escape, shown.split("  ...\n"))), printed, re.DOTALL))


@pytest.mark.parametrize(("shown", "name"), DUMPS, ids=[name for _, name in DUMPS])
def test_each_dump_is_current(shown, name, tmp_path):
    assert is_printed(shown, name, tmp_path)


def test_a_stale_dump_is_noticed(tmp_path):
    assert len(DUMPS) == PAGE.count("```text") > 0
    shown, name = DUMPS[0]
    assert not is_printed(shown.replace("add", "sub"), name, tmp_path)
