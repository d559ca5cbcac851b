"""The same command gives the same bytes, whatever the hash seed and whatever ran before it."""

import os
import subprocess
import sys

import pytest

from support.matrix import cells, compiled, covering, sampled


def duties(cell):
    if cell.is_protected:
        return [cell.variant.split("-")[0]]
    generic = ("fast", "small", "t-table", "constant-time")
    return [cell.instruction_set, *[cell.variant] * (cell.variant in generic)]


def is_quick(cell):
    """No compile is shared with the other process. test_out.py covers more of fast and small."""
    if cell.is_protected:
        return cell.cipher == "crax-s-10"
    if cell.variant in ("t-table", "constant-time"):
        return (cell.cipher, cell.target) == ("simpira-128", "rv32i")
    return cell.variant == "small" or cell.target == "cortex-m3"


QUICK = list(filter(is_quick, cells()))


@pytest.mark.parametrize("cell", sampled(cells(), covering(QUICK, duties)))
def test_another_process_writes_the_same_bytes(cell, tmp_path):
    command = [sys.executable, "-m", "roundsmith.gen.cli.main", "emit", cell.cipher]
    command += ["--target", cell.target, "--variant", cell.variant, "--no-verify"]
    seed = "2" if os.environ.get("PYTHONHASHSEED") == "1" else "1"
    subprocess.run(command, cwd=tmp_path, env=os.environ | {"PYTHONHASHSEED": seed}, check=True)
    for name, text in compiled(cell).files.items():
        assert (tmp_path / name).read_bytes().split(b"\n") == text.encode().split(b"\n")
